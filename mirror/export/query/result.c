#include "export/query/result.h"

#include "export/clean_names.h"
#include "export/query/block_cells.h"
#include "export/spell.h"
#include "store/tables/table.h"

typedef struct result {
    odp_stream stream;
    odp_schema schema;
    const odp_query *query;
    sqlite3_stmt *statement;
    export_narrow narrow;        /* its statement, if it has one, runs in the place of that one */
    export_block_cells **tables; /* for each of its tables */
    odp_batch *batch;
    int64_t is_utf8; /* the file's encoding */
    bool has_begun, has_ended;
    int64_t rounded_count;
} result;

/* Under --as-of a temporary table stands for the mirrored one, with the types of that time. Lengths do not count. */
static odp_status has_changed_type(sqlite3_stmt *statement, int column, const odp_field *field, bool *has_changed,
                                   odp_error *err)
{
    const char *then = sqlite3_column_decltype(statement, column);
    odp_buf declared = {0};
    odp_field_declare(field, &declared);
    const char *now = odp_buf_text(&declared);
    *has_changed = sqlite3_stricmp(sqlite3_column_database_name(statement, column), "temp") == 0 &&
                   sqlite3_strnicmp(then, now, (int)strcspn(now, "(")) != 0;
    odp_status rc = odp_buf_check(&declared, err);
    odp_buf_free(&declared);
    return rc;
}

/* Leaves *field as it is if the column is no mirrored field. *table keeps the last table for the next column. */
static odp_status find_origin(sqlite3_stmt *statement, int column, odp_table **table, odp_field *field, odp_error *err)
{
    const char *table_name = sqlite3_column_table_name(statement, column);
    const char *field_name = sqlite3_column_origin_name(statement, column);
    if (!table_name || !field_name) return ODP_OK;
    if (!*table || sqlite3_stricmp((*table)->name, table_name) != 0) {
        odp_table_free(*table);
        *table = NULL;
        odp_status rc = odp_table_load(sqlite3_db_handle(statement), "main", table_name, table, err);
        if (rc != ODP_OK) return rc == ODP_USAGE ? ODP_OK : rc; /* one of the user's own tables */
    }
    int index = odp_schema_find(&(*table)->schema, field_name);
    if (index < 0) return ODP_OK;
    bool has_changed;
    ODP_TRY(has_changed_type(statement, column, &(*table)->schema.fields[index], &has_changed, err));
    if (has_changed) return ODP_OK;
    *field = (*table)->schema.fields[index];
    if (field->type != ODP_TYPE_DECIMAL) return ODP_OK;
    /* SQL has only 15 digits of a longer amount. Written out at the field's scale, it would pass for exact. */
    int64_t has_longer;
    ODP_TRY(odp_db_int((*table)->db, &has_longer, err,
                       "SELECT 1 FROM main.odp_raw WHERE table_name = %Q AND field = %Q", (*table)->name, field->name));
    if (has_longer) field->type = ODP_TYPE_FLOAT;
    return ODP_OK;
}

static odp_status find_compound(sqlite3_stmt *statement, bool *is_compound, odp_error *err)
{
    odp_names plan = {0};
    odp_status rc =
        odp_names_select(sqlite3_db_handle(statement), &plan, err, "EXPLAIN QUERY PLAN %s", sqlite3_sql(statement));
    *is_compound = false;
    for (int i = 0; i < plan.count; i++)
        *is_compound |= strcmp(plan.items[i], "COMPOUND QUERY") == 0 || strcmp(plan.items[i], "RECURSIVE STEP") == 0 ||
                        sqlite3_strglob("MERGE (*", plan.items[i]) == 0;
    odp_names_free(&plan);
    return rc;
}

static bool has_type(const odp_schema *schema, odp_type type)
{
    for (int i = 0; i < schema->count; i++)
        if (schema->fields[i].type == type) return true;
    return false;
}

/* SQLite names the origin of only one arm of a UNION. Another arm's count of 1 must not become `true`, nor its long
 * amount pass for exact. */
static odp_status doubt_origins(sqlite3_stmt *statement, odp_schema *schema, odp_error *err)
{
    bool is_compound = false;
    int64_t has_longer = 0;
    bool has_decimal = has_type(schema, ODP_TYPE_DECIMAL);
    if (has_decimal || has_type(schema, ODP_TYPE_BOOLEAN)) ODP_TRY(find_compound(statement, &is_compound, err));
    if (!is_compound) return ODP_OK;
    if (has_decimal)
        ODP_TRY(odp_db_int(sqlite3_db_handle(statement), &has_longer, err,
                           "SELECT 1 FROM main.odp_raw r JOIN main.odp_fields f ON f.table_name = r.table_name AND "
                           "f.name = r.field WHERE sap_type = 'Edm.Decimal' AND text NOT GLOB '*[^-.0-9]*'"));
    for (odp_field *field = schema->fields; field < schema->fields + schema->count; field++) {
        if (field->type == ODP_TYPE_BOOLEAN) field->type = ODP_TYPE_INTEGER;
        if (field->type == ODP_TYPE_DECIMAL && has_longer) field->type = ODP_TYPE_FLOAT;
    }
    return ODP_OK;
}

/* Most readers of JSON keep only one of two members with the same name. */
static odp_status add_with_unique_name(odp_schema *schema, odp_field field, const char *name, odp_error *err)
{
    odp_buf numbered = {0};
    odp_buf_puts(&numbered, name);
    export_make_unique(schema, &numbered);
    field.name = odp_buf_text(&numbered);
    field.key = 0;
    odp_status rc = odp_buf_check(&numbered, err);
    if (rc == ODP_OK) rc = odp_schema_add(schema, &field, err);
    odp_buf_free(&numbered);
    return rc;
}

static odp_status describe_columns(result *self, int decimals, odp_error *err)
{
    odp_table *table = NULL;
    odp_status rc = ODP_OK;
    for (int i = 0; rc == ODP_OK && i < self->batch->column_count; i++) {
        odp_field field = {.type = ODP_TYPE_ANY, .scale = decimals};
        const char *name = sqlite3_column_name(self->statement, i);
        rc = name ? find_origin(self->statement, i, &table, &field, err) : odp_fail_memory(err);
        if (rc == ODP_OK && field.name && sqlite3_stricmp(field.name, name) != 0) field.label = "";
        if (rc == ODP_OK) rc = add_with_unique_name(&self->schema, field, name, err);
    }
    odp_table_free(table);
    return rc == ODP_OK ? doubt_origins(self->statement, &self->schema, err) : rc;
}

static odp_status start_narrow(result *self, odp_error *err)
{
    ODP_TRY(export_narrow_prepare(&self->narrow, self->statement, err));
    if (!self->narrow.statement) return ODP_OK;
    ODP_TRY(odp_query_bind(self->query, self->narrow.statement, err));
    self->tables = odp_alloc((size_t)self->narrow.table_count * sizeof(export_block_cells *));
    for (int i = 0; i < self->narrow.table_count; i++)
        if (!self->tables || !(self->tables[i] = export_block_cells_new(self->batch, &self->narrow, i)))
            return odp_fail_memory(err);
    return ODP_OK;
}

static void end_narrow(result *self)
{
    for (int i = 0; self->tables && i < self->narrow.table_count; i++) export_block_cells_free(self->tables[i]);
    odp_free(self->tables);
    self->tables = NULL;
    export_narrow_free(&self->narrow);
}

/* Leaves the narrow statement on its first row, or else gives it up. */
static odp_status step_first(result *self, bool *has_row, odp_error *err)
{
    self->has_begun = true;
    ODP_TRY(odp_db_int(sqlite3_db_handle(self->statement), &self->is_utf8, err, "SELECT CAST('a' AS BLOB) = x'61'"));
    ODP_TRY(start_narrow(self, err));
    bool is_of_use = self->narrow.statement;
    if (is_of_use) ODP_TRY(odp_db_step(self->narrow.statement, has_row, err));
    for (int i = 0; is_of_use && *has_row && i < self->narrow.table_count; i++)
        is_of_use = export_block_cells_has_row(self->tables[i]);
    if (is_of_use) return ODP_OK;
    end_narrow(self);
    return odp_db_step(self->statement, has_row, err);
}

/* Text is asked for as bytes, which spares SQLite a reallocation to end it with a NUL. */
static inline odp_status take_cell(result *self, sqlite3_stmt *statement, int from, int column, odp_error *err)
{
    sqlite3_value *cell = sqlite3_column_value(statement, from);
    odp_value value;
    if (self->is_utf8 && sqlite3_value_type(cell) == SQLITE_TEXT) {
        size_t size = (size_t)sqlite3_value_bytes(cell);
        value = odp_bytes(ODP_TEXT, size ? sqlite3_value_blob(cell) : NULL, size);
    } else if (!odp_value_from_sqlite(cell, &value)) {
        return odp_fail_memory(err);
    }
    odp_batch_set(self->batch, column, &value);
    return ODP_OK;
}

static odp_status take_row(result *self, odp_error *err)
{
    for (int i = 0; i < self->schema.count; i++) ODP_TRY(take_cell(self, self->statement, i, i, err));
    return ODP_OK;
}

static odp_status take_narrow_row(result *self, odp_error *err)
{
    const export_narrow *narrow = &self->narrow;
    for (int i = 0; i < narrow->table_count; i++) ODP_TRY(export_block_cells_take(self->tables[i], err));
    for (int i = 0; i < narrow->value_count; i++)
        ODP_TRY(take_cell(self, narrow->statement, narrow->table_count + i, narrow->value_columns[i], err));
    return ODP_OK;
}

static int count_rounded(const odp_field *field, const odp_column *cells, int row_count)
{
    int count = 0;
    if (field->type != ODP_TYPE_DECIMAL && field->type != ODP_TYPE_FLOAT) return 0;
    for (int code = 0; code < cells->value_count; code++) count += export_may_be_rounded(field, &cells->values[code]);
    if (!count) return 0;
    count = 0;
    for (int row = 0; row < row_count; row++) count += export_may_be_rounded(field, &cells->values[cells->codes[row]]);
    return count;
}

static odp_status next_rows(odp_stream *stream, const odp_batch **batch, odp_error *err)
{
    result *self = (result *)stream;
    *batch = NULL;
    odp_batch_clear(self->batch);
    while (!self->has_ended && !odp_batch_is_full(self->batch)) {
        bool has_row = false;
        sqlite3_stmt *running = self->narrow.statement ? self->narrow.statement : self->statement;
        ODP_TRY(self->has_begun ? odp_db_step(running, &has_row, err) : step_first(self, &has_row, err));
        self->has_ended = !has_row;
        if (!has_row) break;
        ODP_TRY(self->narrow.statement ? take_narrow_row(self, err) : take_row(self, err));
        odp_batch_end_row(self->batch, 0);
    }
    for (int i = 0; i < self->narrow.table_count; i++) export_block_cells_finish(self->tables[i]);
    ODP_TRY(odp_batch_seal(self->batch, err));
    for (int i = 0; i < self->schema.count; i++)
        self->rounded_count += count_rounded(&self->schema.fields[i], &self->batch->columns[i], self->batch->row_count);
    if (self->batch->row_count) *batch = self->batch;
    return ODP_OK;
}

static void close_result(odp_stream *stream)
{
    result *self = (result *)stream;
    end_narrow(self);
    odp_batch_free(self->batch);
    odp_schema_free(&self->schema);
    odp_free(self);
}

odp_status export_result_open(sqlite3_stmt *statement, const odp_query *query, int decimals, odp_stream **stream,
                              odp_error *err)
{
    *stream = NULL;
    result *self = odp_alloc(sizeof *self);
    if (!self) return odp_fail_memory(err);
    self->stream = (odp_stream){&self->schema, next_rows, close_result};
    self->statement = statement;
    self->query = query;
    self->batch = odp_batch_new(sqlite3_column_count(statement));
    odp_status rc = self->batch ? describe_columns(self, decimals, err) : odp_fail_memory(err);
    if (odp_query_statement(query)) self->statement = odp_query_statement(query);
    if (rc == ODP_OK)
        *stream = &self->stream;
    else
        close_result(&self->stream);
    return rc;
}

int64_t export_result_rounded(const odp_stream *stream)
{
    return ((const result *)stream)->rounded_count;
}
