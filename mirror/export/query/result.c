#include "export/query/result.h"

#include "core/decimal.h"
#include "export/clean_names.h"
#include "export/query/block_cells.h"
#include "export/query/digits.h"
#include "export/query/sorting.h"

typedef struct result {
    odp_stream stream;
    odp_schema schema;
    const odp_query *query;
    sqlite3_stmt *statement;
    export_narrow narrow;        /* its statement, if it has one, runs in the place of that one */
    export_block_cells **tables; /* for each of its tables */
    export_sorting *sorting;     /* unless NULL, it takes the rows from `unsorted` */
    odp_stream unsorted;
    odp_batch *batch;
    int64_t is_utf8; /* the file's encoding */
    bool has_begun, has_ended;
    export_origins origins;
    export_digits *digits; /* for each column */
    odp_arena arena;
} result;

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

/* SQLite names the origin of only one arm of a UNION. Another arm's count of 1 must not become `true`. */
static odp_status doubt_booleans(sqlite3_stmt *statement, odp_schema *schema, odp_error *err)
{
    bool is_compound = false;
    if (has_type(schema, ODP_TYPE_BOOLEAN)) ODP_TRY(find_compound(statement, &is_compound, err));
    for (odp_field *field = schema->fields; is_compound && field < schema->fields + schema->count; field++)
        if (field->type == ODP_TYPE_BOOLEAN) field->type = ODP_TYPE_INTEGER;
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

/* For a table that is not mirrored, such as a copy that export wrote. */
static odp_type declared_type(const char *declared)
{
    odp_type type = ODP_TYPE_ANY;
    if (declared && strcmp(declared, "DATE TEXT") == 0) type = ODP_TYPE_DATE;
    if (declared && strcmp(declared, "TIMESTAMP TEXT") == 0) type = ODP_TYPE_TIMESTAMP;
    return type;
}

static odp_status describe_computed(result *self, int column, int decimals, odp_field *field, odp_error *err)
{
    export_digits *digits = &self->digits[column];
    bool has_long = false;
    field->scale = decimals == EXPORT_USUAL_DECIMALS ? digits->lineage.usual_scale : decimals;
    field->type = digits->lineage.type;
    if (field->type == ODP_TYPE_ANY) field->type = declared_type(sqlite3_column_decltype(self->statement, column));
    if (digits->lineage.work == EXPORT_KEPT) ODP_TRY(export_digits_has_long(digits, &has_long, err));
    bool is_shown_as_amount = decimals == EXPORT_USUAL_DECIMALS && field->scale >= 0 && digits->lineage.scale >= 0;
    if (has_long || is_shown_as_amount)
        *field = (odp_field){
            .type = ODP_TYPE_DECIMAL, .edm = ODP_EDM_DECIMAL, .scale = has_long ? digits->lineage.scale : field->scale};
    return ODP_OK;
}

static odp_status describe_column(result *self, int column, export_lineage lineage, int decimals, odp_error *err)
{
    sqlite3_stmt *statement = self->statement;
    export_origin *origin = odp_arena_alloc(&self->arena, sizeof *origin);
    const char *name = odp_arena_text(&self->arena, sqlite3_column_name(statement, column));
    if (!origin || !name) return odp_fail_memory(err);
    ODP_TRY(export_origins_find(&self->origins, sqlite3_column_database_name(statement, column),
                                sqlite3_column_table_name(statement, column),
                                sqlite3_column_origin_name(statement, column), origin, err));
    odp_field field = origin->field ? *origin->field : (odp_field){0};
    if (field.type == ODP_TYPE_DECIMAL && !lineage.amount_count)
        lineage = (export_lineage){
            .scale = field.scale > ODP_DOUBLE_DIGITS ? -1 : field.scale, .amounts = origin, .amount_count = 1};
    self->digits[column] = (export_digits){.lineage = lineage, .name = name};
    if (!origin->field) ODP_TRY(describe_computed(self, column, decimals, &field, err));
    if (field.name && sqlite3_stricmp(field.name, name) != 0) field.label = "";
    return add_with_unique_name(&self->schema, field, name, err);
}

static odp_status describe_columns(result *self, int decimals, odp_error *err)
{
    size_t count = (size_t)self->batch->column_count;
    export_lineage *lineages = odp_arena_alloc(&self->arena, count * sizeof *lineages);
    if (!lineages || !(self->digits = odp_alloc(count * sizeof *self->digits))) return odp_fail_memory(err);
    ODP_TRY(export_lineage_trace(self->statement, &self->origins, lineages, &self->arena, err));
    for (int i = 0; i < self->batch->column_count; i++) ODP_TRY(describe_column(self, i, lineages[i], decimals, err));
    return doubt_booleans(self->statement, &self->schema, err);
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

static odp_status next_unsorted(odp_stream *stream, const odp_batch **batch, odp_error *err)
{
    result *self = (result *)((char *)stream - offsetof(result, unsorted));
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
        if (self->schema.fields[i].type == ODP_TYPE_DECIMAL || self->schema.fields[i].type == ODP_TYPE_ANY)
            ODP_TRY(export_digits_mend(&self->digits[i], &self->batch->columns[i], self->batch->row_count, err));
    if (self->batch->row_count) *batch = self->batch;
    return ODP_OK;
}

static odp_status next_rows(odp_stream *stream, const odp_batch **batch, odp_error *err)
{
    result *self = (result *)stream;
    return self->sorting ? export_sorting_next(self->sorting, &self->unsorted, batch, err)
                         : next_unsorted(&self->unsorted, batch, err);
}

static void close_result(odp_stream *stream)
{
    result *self = (result *)stream;
    end_narrow(self);
    export_sorting_close(self->sorting);
    for (int i = 0; self->digits && i < self->batch->column_count; i++) export_digits_free(&self->digits[i]);
    odp_free(self->digits);
    export_origins_free(&self->origins);
    odp_arena_free(&self->arena);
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
    self->unsorted = (odp_stream){.schema = &self->schema, .next = next_unsorted};
    self->statement = statement;
    self->query = query;
    self->origins.db = sqlite3_db_handle(statement);
    self->batch = odp_batch_new(sqlite3_column_count(statement));
    odp_status rc = self->batch ? describe_columns(self, decimals, err) : odp_fail_memory(err);
    if (rc == ODP_OK) rc = export_sorting_open(statement, query, &self->sorting, err);
    if (self->sorting) self->statement = export_sorting_statement(self->sorting);
    if (odp_query_statement(query)) self->statement = odp_query_statement(query);
    if (rc == ODP_OK)
        *stream = &self->stream;
    else
        close_result(&self->stream);
    return rc;
}

int64_t export_result_rounded(const odp_stream *stream)
{
    const result *self = (const result *)stream;
    int64_t count = 0;
    for (int i = 0; i < self->schema.count; i++) count += self->digits[i].doubtful_count;
    return count;
}
