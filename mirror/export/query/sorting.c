#include "export/query/sorting.h"

#include "core/key.h"
#include "export/query/study.h"
#include "query/text/tokens.h"
#include "store/names.h"
#include "store/sort/sorter.h"

enum { FEWEST_COLUMNS = 40, MOST_TERMS = 16 };

typedef struct term {
    int column;
    bool is_descending, has_nulls_first;
} term;

struct export_sorting {
    sqlite3_stmt *statement;
    term terms[MOST_TERMS];
    int term_count;
    odp_schema schema; /* the result's columns, and then the terms of a row as one key */
    odp_sorter *sorter;
    odp_stream *sorted;
    odp_buf keys;
    odp_value key_values[ODP_BATCH_ROWS];
    uint16_t key_codes[ODP_BATCH_ROWS];
    odp_column *columns;
    odp_batch view; /* of another batch, with a column more or less */
};

/* Only a field of a compressed table is sure to have no collation, and no INTEGER beside a REAL. */
static bool is_stored_field(const odp_node *node)
{
    if (node->kind != ODP_NODE_NAME) return false;
    const odp_item *item = node->item->from;
    if (item->relation) return item->relation->kind == ODP_RELATION_COMPRESSED && !item->core->core->obstacle;
    return item->select && item->select->select->cores.count == 1 && !item->core->core->obstacle &&
           !odp_core_at(item->select, 0)->is_values &&
           is_stored_field(odp_result_at(odp_core_at(item->select, 0), node->column));
}

static void find_terms(odp_query *query, void *argument)
{
    export_sorting *self = argument;
    const odp_select *select = query->tree->select;
    const odp_core *core = odp_core_at(query->tree, 0);
    if (select->cores.count > 1 || select->limit || select->order.count > MOST_TERMS || core->groups.count ||
        core->has_aggregate || core->has_window || core->is_distinct)
        return;
    for (int i = 0; i < select->order.count; i++) {
        const odp_node *written = odp_node_at(&select->order, i);
        odp_node *field = odp_meant(odp_child(written, 0));
        int column = 0;
        while (column < core->results.count && !odp_nodes_match(query, field, odp_result_at(core, column))) column++;
        if (column == core->results.count || !is_stored_field(field)) return;
        self->terms[i] = (term){column, written->is_descending, written->has_nulls_first};
    }
    self->term_count = select->order.count;
}

/* Where the ORDER BY of the outermost SELECT starts, or NULL. */
static const char *find_order(const char *sql)
{
    int depth = 0;
    for (odp_token at = odp_token_read(sql); at.kind != ODP_TOKEN_END; at = odp_token_read(at.end)) {
        depth += odp_token_is(at, "(") - odp_token_is(at, ")");
        if (!depth && odp_token_is(at, "ORDER")) return at.start;
    }
    return NULL;
}

static odp_status find_sorter(sqlite3_stmt *statement, bool *has_sorter, odp_error *err)
{
    odp_names plan = {0};
    odp_status rc =
        odp_names_select(sqlite3_db_handle(statement), &plan, err, "EXPLAIN QUERY PLAN %s", sqlite3_sql(statement));
    *has_sorter = false;
    for (int i = 0; i < plan.count; i++)
        *has_sorter |= sqlite3_strglob("USE TEMP B-TREE FOR *ORDER BY", plan.items[i]) == 0;
    odp_names_free(&plan);
    return rc;
}

static odp_status take_order(export_sorting *self, sqlite3_stmt *statement, const char *order, const odp_query *query,
                             odp_error *err)
{
    sqlite3 *db = sqlite3_db_handle(statement);
    const char *sql = sqlite3_sql(statement);
    bool has_sorter;
    ODP_TRY(find_sorter(statement, &has_sorter, err));
    if (has_sorter) ODP_TRY(export_study(db, sql, &query->options, true, find_terms, self, err));
    if (!self->term_count) return ODP_OK;
    ODP_TRY(odp_db_prepare(db, &self->statement, err, "%.*s", (int)(order - sql), sql));
    return odp_query_bind(query, self->statement, err);
}

odp_status export_sorting_open(sqlite3_stmt *statement, const odp_query *query, export_sorting **sorting,
                               odp_error *err)
{
    const char *order = find_order(sqlite3_sql(statement));
    *sorting = NULL;
    if (!order || odp_query_statement(query) || sqlite3_column_count(statement) < FEWEST_COLUMNS) return ODP_OK;
    export_sorting *self = odp_alloc(sizeof *self);
    if (!self) return odp_fail_memory(err);
    odp_status rc = take_order(self, statement, order, query, err);
    if (rc == ODP_OK && self->statement)
        *sorting = self;
    else
        export_sorting_close(self);
    return rc;
}

sqlite3_stmt *export_sorting_statement(const export_sorting *sorting)
{
    return sorting->statement;
}

static odp_status start(export_sorting *self, int column_count, odp_error *err)
{
    for (int i = 0; i <= column_count; i++)
        ODP_TRY(odp_schema_add(
            &self->schema, &(odp_field){.name = "", .type = ODP_TYPE_ANY, .slot = i, .key = i == column_count}, err));
    ODP_TRY(odp_schema_index_keys(&self->schema, err));
    if (!(self->columns = odp_alloc((size_t)self->schema.count * sizeof *self->columns))) return odp_fail_memory(err);
    for (int row = 0; row < ODP_BATCH_ROWS; row++) self->key_codes[row] = (uint16_t)row;
    return odp_sorter_open(NULL, ODP_NO_LOAD, &self->schema, &self->sorter, err);
}

static void add_key(export_sorting *self, odp_row row)
{
    odp_buf *keys = &self->keys;
    for (const term *by = self->terms; by < self->terms + self->term_count; by++) {
        const odp_value *value = odp_row_cell(row, by->column);
        odp_buf_byte(keys, (value->kind == ODP_NULL) == by->has_nulls_first ? 'a' : 'z');
        size_t start = keys->size;
        odp_key_add_value(value, keys);
        for (size_t at = start; by->is_descending && at < keys->size; at++) keys->data[at] = (char)~keys->data[at];
    }
}

static odp_status add_rows(export_sorting *self, const odp_batch *batch, odp_error *err)
{
    size_t starts[ODP_BATCH_ROWS + 1] = {0};
    self->keys.size = 0;
    for (odp_row row = {batch, 0}; row.index < batch->row_count; starts[++row.index] = self->keys.size)
        add_key(self, row);
    ODP_TRY(odp_buf_check(&self->keys, err));
    for (int row = 0; row < batch->row_count; row++)
        self->key_values[row] = odp_bytes(ODP_BLOB, self->keys.data + starts[row], starts[row + 1] - starts[row]);
    memcpy(self->columns, batch->columns, (size_t)batch->column_count * sizeof *self->columns);
    self->columns[batch->column_count] =
        (odp_column){.values = self->key_values, .codes = self->key_codes, .value_count = batch->row_count};
    self->view = *batch;
    self->view.columns = self->columns;
    self->view.column_count++;
    return odp_sorter_copy(self->sorter, &self->view, err);
}

static odp_status sort(export_sorting *self, odp_stream *unsorted, odp_error *err)
{
    ODP_TRY(start(self, unsorted->schema->count, err));
    for (const odp_batch *batch;;) {
        ODP_TRY(unsorted->next(unsorted, &batch, err));
        if (!batch) return odp_sorter_finish(self->sorter, &self->sorted, NULL, err);
        ODP_TRY(add_rows(self, batch, err));
    }
}

odp_status export_sorting_next(export_sorting *self, odp_stream *unsorted, const odp_batch **batch, odp_error *err)
{
    *batch = NULL;
    if (!self->sorted) ODP_TRY(sort(self, unsorted, err));
    ODP_TRY(self->sorted->next(self->sorted, batch, err));
    if (!*batch) return ODP_OK;
    self->view = **batch;
    self->view.column_count--;
    self->view.encoded = (odp_value){0};
    *batch = &self->view;
    return ODP_OK;
}

void export_sorting_close(export_sorting *self)
{
    if (!self) return;
    odp_sorter_close(self->sorter);
    sqlite3_finalize(self->statement);
    odp_schema_free(&self->schema);
    odp_buf_free(&self->keys);
    odp_free(self->columns);
    odp_free(self);
}
