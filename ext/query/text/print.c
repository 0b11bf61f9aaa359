/* print.c - turns a tree back into SQL. Any SELECT that is not correlated can run by itself in this form: views and
 * CTEs are written out, and tables are named with their database. */
#include "query/text/tree.h"

static void print(odp_buf *out, const odp_node *node);

/* Prints the node's text from `at` on, with its children from number `first` on. */
static void print_rest(odp_buf *out, const odp_node *node, const char *at, int first)
{
    for (int i = first; i < node->children.count; i++) {
        const odp_node *child = odp_child(node, i);
        if (!child->start) continue;
        bool needs_parentheses = child->kind == ODP_NODE_SELECT && child->is_odd;
        odp_buf_add(out, at, (size_t)(child->start - at));
        if (needs_parentheses) odp_buf_byte(out, '(');
        print(out, child);
        if (needs_parentheses) odp_buf_byte(out, ')');
        at = child->end;
    }
    odp_buf_add(out, at, (size_t)(node->end - at));
}

static void print_named_select(odp_buf *out, const odp_node *node)
{
    const odp_item *item = node->from;
    bool needs_with = item->column_names.count || item->is_recursive || item->hint;
    odp_buf_byte(out, '(');
    if (needs_with) {
        odp_buf_sql(out, "WITH \"%w\"", node->name);
        for (int i = 0; i < item->column_names.count; i++)
            odp_buf_sql(out, "%s\"%w\"", i ? ", " : " (", (const char *)item->column_names.items[i]);
        odp_buf_sql(out, "%s AS %s (", item->column_names.count ? ")" : "", item->hint ? item->hint : "");
    }
    print(out, item->select);
    if (needs_with) odp_buf_sql(out, ") SELECT * FROM \"%w\"", node->name);
    odp_buf_puts(out, ") ");
    if (!node->alias) odp_buf_sql(out, "AS \"%w\" ", node->name);
}

static void print_item(odp_buf *out, const odp_node *node)
{
    const odp_item *item = node->from;
    if (item->select)
        print_named_select(out, node);
    else if (node->database)
        odp_buf_sql(out, " \"%w\".\"%w\" ", node->database, node->name);
    else
        odp_buf_sql(out, " \"%w\" ", node->name);
    print_rest(out, node, item->name_end, item->select != NULL);
}

static void print(odp_buf *out, const odp_node *node)
{
    if (node->replacement) {
        odp_buf_sql(out, " %s ", node->replacement);
    } else if (node->kind == ODP_NODE_SELECT) {
        if (node->is_odd && !odp_child(node, 0)->replacement) odp_buf_puts(out, "SELECT * FROM");
        print_rest(out, node, node->start + node->select->start_offset, 0);
    } else if (node->kind == ODP_NODE_ITEM && node->from->name_end) {
        print_item(out, node);
    } else if (odp_is_row_lookup(node)) {
        odp_buf_puts(out, " +(");
        print_rest(out, node, node->start, 0);
        odp_buf_puts(out, ") ");
    } else {
        print_rest(out, node, node->start, 0);
    }
    /* A column with no alias is named after its text, which may just have changed. */
    if (node->kind == ODP_NODE_RESULT && node->name && !node->alias && odp_child(node, 0)->kind != ODP_NODE_NAME)
        odp_buf_sql(out, " AS \"%w\" ", node->name);
}

const char *odp_print(odp_query *query, const odp_node *node)
{
    query->text.size = 0;
    print(&query->text, node);
    const char *text = odp_buf_text(&query->text);
    odp_require(query, odp_buf_check(&query->text, &query->failure));
    query->steps += (int)(query->text.size / 100);
    odp_count_step(query);
    return odp_make_text(query, "%s", text);
}
