/* typing.c - the affinity and the collation of expressions, by the rules of SQLite's "Datatypes" page. */
#include "query/text/tokens.h"
#include "query/text/tree.h"

static odp_typing typing_of_operands(odp_query *query, const odp_node *node)
{
    for (int i = 0; i < node->children.count; i++) {
        odp_node *child = odp_child(node, i);
        if (child == node->filter || child->kind <= ODP_NODE_WINDOW) continue;
        odp_typing typing = odp_typing_of(query, child);
        if (!typing.is_explicit) continue;
        /* Whether a COLLATE reaches out of an alias depends on when SQLite writes the alias out. */
        return (odp_typing){ODP_AFFINITY_NONE, child->meant ? "unknown" : typing.collation, true};
    }
    return (odp_typing){ODP_AFFINITY_NONE, NULL, false};
}

odp_typing odp_typing_of(odp_query *query, odp_node *expression)
{
    odp_count_step(query);
    const odp_node *node = odp_meant(expression);
    odp_typing typing;
    switch (node->kind) {
    case ODP_NODE_NAME:
        typing = ((odp_named_column *)node->item->from->columns.items[node->column])->typing;
        if (node->item->from->core->core->obstacle) typing.affinity = ODP_AFFINITY_UNKNOWN;
        return typing;
    case ODP_NODE_CAST:
        typing = odp_typing_of(query, odp_child(node, 0));
        typing.affinity = odp_affinity_of_type(node->name);
        return typing;
    case ODP_NODE_COLLATE: return (odp_typing){odp_typing_of(query, odp_child(node, 0)).affinity, node->name, true};
    case ODP_NODE_SUBQUERY:
        return (odp_typing){odp_typing_of_result(query, odp_child(node, 0), 0).affinity, NULL, false};
    case ODP_NODE_ROW: return (odp_typing){ODP_AFFINITY_UNKNOWN, "unknown", true};
    default:
        if (node->kind == ODP_NODE_CALL && odp_is_one_of(node->name, "likely unlikely likelihood"))
            return (odp_typing){ODP_AFFINITY_UNKNOWN, "unknown", true};
        if (!odp_is_operator(node, "+", 1)) return typing_of_operands(query, node);
        typing = odp_typing_of(query, odp_child(node, 0));
        typing.affinity = ODP_AFFINITY_NONE;
        return typing;
    }
}

static bool is_binary(const odp_typing *typing)
{
    return !typing->collation || odp_same_name(typing->collation, "BINARY");
}

odp_typing odp_typing_of_result(odp_query *query, const odp_node *select, int column)
{
    odp_typing first = odp_typing_of(query, odp_result_at(odp_core_at(select, 0), column));
    for (int i = 0; i < select->select->cores.count; i++) {
        const odp_node *node = odp_node_at(&select->select->cores, i);
        const odp_core *core = node->core;
        if (core->results.count <= column) odp_decline(query, "the parts of a compound differ in their columns");
        int end = core->is_values ? node->children.count : column + 1;
        for (int at = i ? column : column + core->results.count; at < end; at += core->results.count) {
            odp_typing other = odp_typing_of(query, core->is_values ? odp_child(node, at) : odp_result_at(core, at));
            if (other.affinity != first.affinity) first.affinity = ODP_AFFINITY_UNKNOWN;
            if (!is_binary(&other) || !is_binary(&first)) first.collation = "unknown";
        }
    }
    return first;
}

bool odp_nodes_match(odp_query *query, odp_node *a, odp_node *b)
{
    odp_count_step(query);
    a = odp_meant(a);
    b = odp_meant(b);
    if (a == b) return true;
    if (a->kind != b->kind || a->kind <= ODP_NODE_WINDOW || a->children.count != b->children.count) return false;
    if (a->kind == ODP_NODE_NAME) return a->item == b->item && a->column == b->column;
    if (a->kind == ODP_NODE_LITERAL) return strcmp(a->name, b->name) == 0;
    if ((a->name && !odp_same_name(a->name, b->name)) || a->is_negated != b->is_negated ||
        a->is_distinct != b->is_distinct || a->is_infix != b->is_infix || a->has_base != b->has_base ||
        !a->filter != !b->filter)
        return false;
    for (int i = 0; i < a->children.count; i++)
        if (!odp_nodes_match(query, odp_child(a, i), odp_child(b, i))) return false;
    return true;
}
