/* hazards.c - finds the comparisons of a statement that a virtual table cannot judge by the values that it is given. */
#include "query/handles.h"
#include "query/text/tokens.h"
#include "query/text/tree.h"

/* What an expression may be. No column of an ordinary table is both, since its affinity converts what is stored. */
enum { OF_NUMERIC_AFFINITY = 1, SPELLS_NUMBER = 2, BOTH = 3 };

static int nature_of(odp_query *query, odp_node *node, odp_list *seen);

static int nature_of_result(odp_query *query, const odp_node *select, int column, odp_list *seen)
{
    int nature = 0;
    for (int i = 0; i < select->select->cores.count; i++) {
        const odp_node *node = odp_node_at(&select->select->cores, i);
        const odp_core *core = node->core;
        if (core->results.count <= column) return BOTH;
        for (int at = column; core->is_values && at < node->children.count; at += core->results.count)
            nature |= nature_of(query, odp_child(node, at), seen);
        if (!core->is_values) nature |= nature_of(query, odp_result_at(core, column), seen);
    }
    return nature;
}

static int nature_of_column(odp_query *query, const odp_node *name, odp_list *seen)
{
    const odp_item *item = name->item->from;
    const odp_relation *relation = item->relation;
    if (!relation)
        return nature_of_result(query, item->select ? item->select : item->definition->select, name->column, seen);
    odp_affinity affinity = ((odp_named_column *)item->columns.items[name->column])->typing.affinity;
    if (affinity < ODP_AFFINITY_NUMERIC) return SPELLS_NUMBER;
    bool keeps_to_types = relation->kind <= ODP_RELATION_COMPRESSED ||
                          odp_is_one_of(relation->module ? relation->module : relation->name, "odp " ODP_SUMMARY_TABLE);
    return keeps_to_types && affinity != ODP_AFFINITY_UNKNOWN ? OF_NUMERIC_AFFINITY : BOTH;
}

static bool is_wrapper(const odp_node *node)
{
    return node->kind == ODP_NODE_COLLATE ||
           (node->kind == ODP_NODE_CALL && odp_is_one_of(node->name, "likely unlikely likelihood"));
}

static odp_node *unwrapped(odp_node *node)
{
    for (node = odp_meant(node); is_wrapper(node) && node->children.count;) node = odp_meant(odp_child(node, 0));
    return node;
}

static int nature_of(odp_query *query, odp_node *node, odp_list *seen)
{
    node = unwrapped(node);
    query->steps += seen->count / 16;
    odp_count_step(query);
    switch (node->kind) {
    case ODP_NODE_NAME:
        /* A recursive CTE leads back to itself. */
        if (odp_list_find(seen, node) >= 0) return 0;
        if (odp_list_add(query, seen, node) > ODP_QUERY_MOST_NESTING) return BOTH;
        return nature_of_column(query, node, seen);
    case ODP_NODE_SUBQUERY: return nature_of_result(query, odp_child(node, 0), 0, seen);
    case ODP_NODE_CAST:
        return odp_affinity_of_type(node->name) < ODP_AFFINITY_NUMERIC ? SPELLS_NUMBER : OF_NUMERIC_AFFINITY;
    case ODP_NODE_LITERAL:
        if (odp_is_one_of(node->name, "rowid oid _rowid_")) return OF_NUMERIC_AFFINITY;
        return strchr("':", *node->name) ? SPELLS_NUMBER : 0;
    case ODP_NODE_OPERATOR:
        return odp_is_one_of(node->name, "|| -> ->>") || odp_is_operator(node, "+", 1) ? SPELLS_NUMBER : 0;
    default: return SPELLS_NUMBER;
    }
}

/* Counts the operands of one comparison. */
typedef struct operands {
    int mixed, text_columns;
} operands;

static void count_operand(odp_query *query, odp_node *node, operands *all)
{
    node = unwrapped(node);
    if (node->kind == ODP_NODE_ROW) {
        for (int i = 0; i < node->children.count; i++) count_operand(query, odp_child(node, i), all);
    } else if (node->kind == ODP_NODE_SUBQUERY) {
        for (int i = 0; i < odp_core_at(odp_child(node, 0), 0)->results.count; i++)
            all->mixed += nature_of_result(query, odp_child(node, 0), i, &(odp_list){0}) == BOTH;
    } else if (node->kind == ODP_NODE_NAME) {
        int nature = nature_of(query, node, &(odp_list){0});
        all->mixed += nature == BOTH;
        all->text_columns += nature == SPELLS_NUMBER;
    }
}

/* A mixed operand may have one of our text columns among its own parts. */
static bool mixes(odp_query *query, void *const *nodes, int count)
{
    operands all = {0};
    for (int i = 0; i < count; i++) count_operand(query, nodes[i], &all);
    return all.mixed && all.mixed + all.text_columns > 1;
}

bool odp_may_compare_text_as_number(odp_query *query, const odp_node *node)
{
    if (node->kind == ODP_NODE_OPERATOR && odp_is_one_of(node->name, "= IS < <= > >= BETWEEN") &&
        mixes(query, node->children.items, node->children.count))
        return true;
    for (int i = 0; node->kind == ODP_NODE_ITEM && i < node->from->using_pairs.count; i += 2)
        if (mixes(query, node->from->using_pairs.items + i, 2)) return true;
    for (int i = 0; i < node->children.count; i++)
        if (odp_may_compare_text_as_number(query, odp_child(node, i))) return true;
    return false;
}

bool odp_has_row_lookup(const odp_node *node)
{
    bool hides = odp_is_operator(node, "+", 1) || odp_is_operator(node, "IS", 2);
    for (int i = 0; i < node->children.count; i++) {
        const odp_node *child = odp_child(node, i);
        if (odp_has_row_lookup(hides && odp_is_row_lookup(child) ? &(odp_node){.children = child->children} : child))
            return true;
    }
    return odp_is_row_lookup(node);
}
