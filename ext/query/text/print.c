/* print.c - turns a tree back into SQL. Any SELECT that is not correlated can run by itself in this form: tables are
 * named with their database, and each CTE, and each view whose text has changed, moves to one WITH at the very start.
 */
#include "query/text/tree.h"

static void print(odp_query *query, const odp_node *node);

/* Prints the node's text from `at` on, with its children from number `first` on. */
static void print_rest(odp_query *query, const odp_node *node, const char *at, int first)
{
    odp_buf *out = &query->text;
    for (int i = first; i < node->children.count; i++) {
        const odp_node *child = odp_child(node, i);
        if (!child->start) continue;
        odp_buf_add(out, at, (size_t)(child->start - at));
        if (child->is_bare_table) odp_buf_byte(out, '(');
        print(query, child);
        if (child->is_bare_table) odp_buf_byte(out, ')');
        at = child->end;
    }
    odp_buf_add(out, at, (size_t)(node->end - at));
}

static bool has_changed(const odp_node *node)
{
    if (node->replacement || odp_is_row_lookup(node)) return true;
    if (node->kind == ODP_NODE_SELECT) node = odp_standing_for((odp_node *)node);
    for (int i = 0; i < node->children.count; i++)
        if (has_changed(odp_child(node, i))) return true;
    return node->replacement != NULL;
}

static void print_item(odp_query *query, const odp_node *node)
{
    const odp_item *item = node->from;
    odp_buf *out = &query->text;
    if (item->definition && (!node->database || has_changed(item->select))) {
        odp_buf_sql(out, " odp_with_%d ", odp_list_include(query, &query->definitions, item->definition));
        if (!node->alias) odp_buf_sql(out, "AS \"%w\" ", node->name);
    } else if (node->database) {
        odp_buf_sql(out, " \"%w\".\"%w\" ", node->database, node->name);
    } else {
        odp_buf_sql(out, " \"%w\" ", node->name);
    }
    print_rest(query, node, item->name_end, item->select != NULL);
}

static void print(odp_query *query, const odp_node *node)
{
    odp_buf *out = &query->text;
    if (node->kind == ODP_NODE_SELECT) node = odp_standing_for((odp_node *)node);
    if (node->replacement) {
        odp_buf_sql(out, " %s ", node->replacement);
    } else if (node->kind == ODP_NODE_SELECT) {
        if (node->is_bare_table && !odp_child(node, 0)->replacement) odp_buf_puts(out, "SELECT * FROM");
        print_rest(query, node, node->start + node->select->start_offset, 0);
    } else if (node->kind == ODP_NODE_ITEM && node->from->name_end) {
        print_item(query, node);
    } else if (node->kind == ODP_NODE_NAME && node->database && node->item && node->item->from->definition) {
        odp_buf_sql(out, " \"%w\".\"%w\" ", node->qualifier, node->name);
    } else if (odp_is_row_lookup(node)) {
        odp_buf_puts(out, " +(");
        print_rest(query, node, node->start, 0);
        odp_buf_puts(out, ") ");
    } else {
        print_rest(query, node, node->start, 0);
    }
    /* A column with no alias is named after its text, which may just have changed. */
    if (node->kind == ODP_NODE_RESULT && node->name && !node->alias && odp_child(node, 0)->kind != ODP_NODE_NAME)
        odp_buf_sql(out, " AS \"%w\" ", node->name);
}

static const char *printed(odp_query *query)
{
    const char *text = odp_buf_text(&query->text);
    odp_require(query, odp_buf_check(&query->text, &query->failure));
    query->steps += (int)(query->text.size / 100);
    odp_count_step(query);
    return odp_make_text(query, "%s", text);
}

const char *odp_print(odp_query *query, const odp_node *node)
{
    query->text.size = 0;
    print(query, node);
    return printed(query);
}

const char *odp_print_statement(odp_query *query, const char *select)
{
    odp_buf *out = &query->text;
    out->size = 0;
    for (int i = 0; i < query->definitions.count; i++) {
        const odp_definition *definition = query->definitions.items[i];
        odp_buf_sql(out, "%s odp_with_%d", i ? "," : "WITH", i);
        for (int at = 0; at < definition->column_names.count; at++)
            odp_buf_sql(out, "%s\"%w\"", at ? ", " : " (", (const char *)definition->column_names.items[at]);
        odp_buf_sql(out, "%s AS %s (", definition->column_names.count ? ")" : "",
                    definition->hint ? definition->hint : "");
        print(query, definition->select);
        odp_buf_puts(out, ") ");
    }
    odp_buf_puts(out, select);
    return printed(query);
}
