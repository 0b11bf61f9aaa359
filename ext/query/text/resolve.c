/* resolve.c - ties each name to a column or an alias, in SQLite's order: the tables of the SELECT in which it stands,
 * that SELECT's aliases, and then the same for each SELECT around it. */
#include <stdlib.h>

#include "query/text/tokens.h"
#include "query/text/tree.h"

typedef struct scope {
    odp_query *query;
    odp_node *select;
    odp_core *core; /* NULL where its names are out of sight, as for a subquery in FROM */
    struct scope *outer;
    bool sees_aliases;
    int own_names, outer_names; /* found so far */
} scope;

static void resolve_select(odp_query *query, odp_node *select, scope *outer);

static const odp_named_column *column_at(const odp_node *item, int index)
{
    return item->from->columns.items[index];
}

static int find_column(const odp_node *item, const char *name)
{
    for (int i = 0; i < item->from->columns.count; i++)
        if (odp_same_name(column_at(item, i)->name, name)) return i;
    return -1;
}

static bool is_called(const odp_node *item, const char *name)
{
    return odp_same_name(item->alias ? item->alias : item->name, name);
}

static bool is_in_using(const odp_node *item, const char *name)
{
    for (int i = 0; i < item->from->using_names.count; i++)
        if (odp_same_name(item->from->using_names.items[i], name)) return true;
    return false;
}

/* Looks in the first `count` items. SQLite has refused a name that is ambiguous, so the first to have it is meant. */
static bool find_in_items(const odp_core *core, int count, odp_node *name)
{
    for (int i = 0; i < count; i++) {
        odp_node *item = odp_node_at(&core->items, i);
        if (name->qualifier && !is_called(item, name->qualifier)) continue;
        if (name->database && !odp_same_name(item->database, name->database)) continue;
        name->column = find_column(item, name->name);
        if (name->column < 0) continue;
        name->item = item;
        return true;
    }
    return false;
}

static int find_alias(const odp_core *core, const odp_node *name)
{
    for (int i = 0; name->kind == ODP_NODE_NAME && !name->qualifier && i < core->results.count; i++)
        if (odp_same_name(odp_node_at(&core->results, i)->alias, name->name)) return i;
    return -1;
}

static bool has_doubtful_names(const odp_core *core)
{
    for (int i = 0; i < core->items.count; i++)
        if (odp_node_at(&core->items, i)->from->has_doubtful_names) return true;
    return false;
}

static void resolve_name(scope *in, odp_node *name)
{
    bool is_sure = !name->qualifier && !odp_is_one_of(name->name, "rowid oid _rowid_");
    for (scope *at = in; at; at = at->outer) {
        bool is_column = at->core && find_in_items(at->core, at->core->items.count, name);
        int alias = at->core && !is_column && at->sees_aliases ? find_alias(at->core, name) : -1;
        if (!is_column && odp_is_one_of(name->name, "rowid oid _rowid_")) break;
        if (!is_column && at->core && has_doubtful_names(at->core) && strpbrk(name->name, ":( ")) break;
        if (alias >= 0 && at != in && !in->query->only_inspects)
            odp_decline(in->query, "a subquery uses the outer alias %s", name->name);
        if (alias >= 0) name->meant = odp_result_at(at->core, alias);
        is_sure &= !at->core || !has_doubtful_names(at->core);
        if (!is_column && alias < 0) continue;
        at->own_names++;
        for (scope *passed = in; passed != at; passed = passed->outer) {
            passed->select->select->is_correlated = true;
            passed->outer_names++;
        }
        return;
    }
    name->kind = ODP_NODE_LITERAL;
    if (!name->qualifier && !strchr("\"[`", *name->start) && odp_is_one_of(name->name, "true false")) return;
    if (in->query->only_inspects && odp_is_one_of(name->name, "rowid oid _rowid_")) return;
    if (!is_sure || *name->start != '"' || strpbrk(name->name, ":("))
        odp_decline(in->query, "%s is no ordinary column", name->name);
    name->name = name->replacement = odp_make_text(in->query, "%Q", name->name);
}

static void resolve_expression(scope *in, odp_node *node)
{
    if (!node) return;
    if (node->kind == ODP_NODE_SELECT) {
        resolve_select(in->query, node, in);
        return;
    }
    if (node->kind == ODP_NODE_NAME) resolve_name(in, node);
    scope before = *in;
    for (int i = 0; i < node->children.count; i++) resolve_expression(in, odp_child(node, i));
    if (node->kind != ODP_NODE_CALL || in->query->only_inspects) return;
    /* Such a function could tell how often, and for which rows, it is called. */
    if (!node->function || !(node->function->is_deterministic || node->function->is_aggregate))
        odp_decline(in->query, "%s() is not deterministic", node->name);
    if (!node->function->is_aggregate) return;
    if (!in->core || (!node->window && in->own_names == before.own_names && in->outer_names > before.outer_names))
        odp_decline(in->query, "%s() belongs to an outer SELECT", node->name);
    *(node->window ? &in->core->has_window : &in->core->has_aggregate) = true;
}

static odp_node *new_column(odp_query *query, odp_node *item, int column)
{
    odp_node *name = odp_node_new(query, ODP_NODE_NAME, NULL);
    name->name = column_at(item, column)->name;
    name->item = item;
    name->column = column;
    return name;
}

static void name_columns(odp_query *query, odp_node *node, const odp_node *select)
{
    odp_item *item = node->from;
    const odp_definition *named = item->definition ? item->definition : &(odp_definition){0};
    const odp_core *first = odp_core_at(select, 0);
    if (!first->is_resolved || (named->column_names.count && named->column_names.count != first->results.count))
        odp_decline(query, "the columns of %s are not known", node->name ? node->name : "a subquery");
    for (int i = 0; i < first->results.count; i++) {
        const odp_node *result = odp_node_at(&first->results, i);
        odp_named_column *column = odp_make(query, sizeof *column);
        column->name = named->column_names.count ? named->column_names.items[i] : result->name;
        item->has_doubtful_names |= !named->column_names.count && !result->alias &&
                                    odp_without_collate(odp_child(result, 0))->kind != ODP_NODE_NAME;
        if (odp_is_one_of(column->name, "true false")) odp_decline(query, "a column is called %s", column->name);
        if (find_column(node, column->name) >= 0) {
            column->name = odp_make_text(query, "%s:?", column->name);
            item->has_doubtful_names = true;
        }
        column->typing = named->is_recursive ? (odp_typing){ODP_AFFINITY_UNKNOWN, "unknown", false}
                                             : odp_typing_of_result(query, select, i);
        column->typing.is_explicit = false;
        if (!column->typing.collation) column->typing.collation = "BINARY";
        odp_list_add(query, &item->columns, column);
    }
}

static void pair_using_columns(odp_query *query, odp_core *core, int place)
{
    odp_node *node = odp_node_at(&core->items, place);
    odp_item *item = node->from;
    if (core->nested_joins.count && (item->is_natural || item->using_names.count))
        odp_decline(query, "it has both USING and a join in parentheses");
    for (int i = 0; (item->is_natural || item->using_names.count) && i < item->columns.count; i++) {
        odp_node left = {.name = column_at(node, i)->name};
        if (item->is_natural ? column_at(node, i)->is_hidden : !is_in_using(node, left.name)) continue;
        if (item->is_natural && item->has_doubtful_names) odp_decline(query, "a NATURAL JOIN has unnamed columns");
        if (!find_in_items(core, place, &left)) continue;
        if (item->is_natural) odp_list_add(query, &item->using_names, (void *)left.name);
        odp_list_add(query, &item->using_pairs, new_column(query, left.item, left.column));
        odp_list_add(query, &item->using_pairs, new_column(query, node, i));
    }
    if (item->using_pairs.count < 2 * item->using_names.count) core->obstacle = "USING names an unusual column";
}

static void resolve_items(const scope *in)
{
    scope blind = {in->query, in->select, NULL, in->outer, false, 0, 0};
    for (int i = 0; i < in->core->items.count; i++) {
        odp_node *node = odp_node_at(&in->core->items, i);
        odp_item *item = node->from;
        if (item->relation) {
            odp_catalog_describe(in->query, (odp_relation *)item->relation);
            item->columns = item->relation->columns;
            if (item->relation->kind > ODP_RELATION_COMPRESSED)
                in->core->obstacle = odp_make_text(in->query, "%s is neither compressed nor plain", node->name);
        } else if (!item->select) {
            in->core->obstacle = "it reads a recursive CTE";
            name_columns(in->query, node, in->select);
        } else {
            resolve_select(in->query, item->select, &blind);
            name_columns(in->query, node, item->select);
            if (item->select->select->is_correlated && item->definition && item->definition->use_count > 1 &&
                !in->query->only_inspects)
                odp_decline(in->query, "%s is used twice, and names a column outside it", node->name);
        }
        if (item->is_right) in->core->obstacle = "it has a RIGHT or FULL JOIN";
        pair_using_columns(in->query, in->core, i);
    }
}

static void write_out_star(const scope *in, const odp_node *star, odp_list *results)
{
    for (int i = 0; i < in->core->items.count; i++) {
        odp_node *item = odp_node_at(&in->core->items, i);
        if (star->qualifier && !is_called(item, star->qualifier)) continue;
        for (int at = 0; at < item->from->columns.count; at++) {
            const odp_named_column *column = column_at(item, at);
            if (column->is_hidden || (!star->qualifier && is_in_using(item, column->name))) continue;
            odp_node *result = odp_node_new(in->query, ODP_NODE_RESULT, NULL);
            result->name = result->alias = column->name;
            odp_node_adopt(in->query, result, new_column(in->query, item, at));
            odp_list_add(in->query, results, result);
        }
    }
}

static void resolve_results(scope *in)
{
    odp_list results = {0};
    for (int i = 0; i < in->core->results.count; i++) {
        odp_node *result = odp_node_at(&in->core->results, i);
        if (!result->children.count) {
            write_out_star(in, result, &results);
            continue;
        }
        if (!in->core->is_values) resolve_expression(in, odp_child(result, 0));
        odp_list_add(in->query, &results, result);
    }
    if (!results.count) odp_decline(in->query, "a * stands for no column");
    in->core->results = results;
    in->core->is_resolved = true;
}

/* The result that a term names by its number, or -1. */
static int find_ordinal(odp_query *query, const odp_core *core, const odp_node *node)
{
    bool is_odd = false;
    for (; odp_is_operator(node, "+", 1) || odp_is_operator(node, "-", 1); node = odp_child(node, 0)) is_odd = true;
    if (node->kind != ODP_NODE_LITERAL || *node->name < '0' || *node->name > '9') return -1;
    char *end;
    long number = strtol(node->name, &end, 10);
    if (is_odd || *end || number < 1 || number > core->results.count)
        odp_decline(query, "a number in GROUP BY or ORDER BY is no plain ordinal");
    return (int)number - 1;
}

static void resolve_terms(scope *in, const odp_list *terms, bool prefers_aliases)
{
    for (int i = 0; i < terms->count; i++) {
        odp_node *term = odp_node_at(terms, i);
        odp_node *bare = odp_without_collate(odp_child(term, 0));
        int result = prefers_aliases ? find_alias(in->core, bare) : -1;
        if (result < 0) result = find_ordinal(in->query, in->core, bare);
        int outer_names = in->outer_names;
        if (result >= 0)
            bare->meant = odp_result_at(in->core, result);
        else
            resolve_expression(in, term);
        if (in->outer_names > outer_names && !in->query->only_inspects)
            odp_decline(in->query, "a subquery is ordered by an outer column");
    }
}

static void resolve_core(scope *in, odp_node *node)
{
    odp_core *core = in->core;
    resolve_items(in);
    resolve_results(in);
    for (int i = 0; core->is_values && i < node->children.count; i++) resolve_expression(in, odp_child(node, i));
    resolve_expression(in, core->windows);
    in->sees_aliases = true;
    for (int i = 0; i < core->items.count; i++) {
        const odp_node *item = odp_node_at(&core->items, i);
        for (int at = item->from->select != NULL; at < item->children.count; at++)
            resolve_expression(in, odp_child(item, at));
    }
    for (int i = 0; i < core->nested_joins.count; i++) resolve_expression(in, odp_node_at(&core->nested_joins, i));
    resolve_expression(in, core->where);
    resolve_terms(in, &core->groups, false);
    resolve_expression(in, core->having);
    if (in->select->select->cores.count == 1) resolve_terms(in, &in->select->select->order, true);
}

/* A compound's terms are matched with its results by their text, so they become ordinals before that can change. */
static void resolve_compound_order(odp_query *query, odp_node *select)
{
    const odp_core *first = odp_core_at(select, 0);
    for (int i = 0; i < select->select->order.count; i++) {
        odp_node *bare = odp_without_collate(odp_child(odp_node_at(&select->select->order, i), 0));
        int result = find_alias(first, bare);
        if (result < 0) result = find_ordinal(query, first, bare);
        if (result < 0 && bare->kind == ODP_NODE_NAME && find_in_items(first, first->items.count, bare))
            for (int at = first->results.count; at-- > 0;)
                if (odp_nodes_match(query, bare, odp_without_collate(odp_result_at(first, at)))) result = at;
        if (result < 0 && !query->only_inspects) odp_decline(query, "a compound is ordered by an expression");
        *bare = (odp_node){.kind = ODP_NODE_LITERAL, .start = bare->start, .end = bare->end};
        bare->name = bare->replacement = odp_make_text(query, "%d", result + 1);
    }
}

static void resolve_select(odp_query *query, odp_node *select, scope *outer)
{
    const odp_list *cores = &select->select->cores;
    for (int i = 0; i < cores->count; i++) {
        scope in = {query, select, odp_core_at(select, i), outer, false, 0, 0};
        resolve_core(&in, odp_node_at(cores, i));
    }
    if (cores->count > 1) resolve_compound_order(query, select);
    scope nowhere = {query, select, NULL, NULL, false, 0, 0};
    resolve_expression(&nowhere, select->select->limit);
    resolve_expression(&nowhere, select->select->offset);
}

void odp_resolve(odp_query *query, odp_node *select)
{
    resolve_select(query, select, NULL);
}
