#include "export/query/result.h"

#include "export/clean_names.h"
#include "export/spell.h"
#include "store/tables/table.h"

typedef struct result {
    odp_stream stream;
    odp_schema schema;
    sqlite3_stmt *statement;
    odp_batch *batch;
    bool has_ended;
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

static odp_status next_rows(odp_stream *stream, const odp_batch **batch, odp_error *err)
{
    result *self = (result *)stream;
    *batch = NULL;
    odp_batch_clear(self->batch);
    while (!self->has_ended && !odp_batch_is_full(self->batch)) {
        bool has_row;
        ODP_TRY(odp_db_step(self->statement, &has_row, err));
        self->has_ended = !has_row;
        if (!has_row) break;
        for (int i = 0; i < self->schema.count; i++) {
            odp_value value;
            ODP_TRY(odp_db_column(self->statement, i, &value, err));
            self->rounded_count += export_may_be_rounded(&self->schema.fields[i], &value);
            odp_batch_set(self->batch, i, &value);
        }
        odp_batch_end_row(self->batch, 0);
    }
    ODP_TRY(odp_batch_seal(self->batch, err));
    if (self->batch->row_count) *batch = self->batch;
    return ODP_OK;
}

static void close_result(odp_stream *stream)
{
    result *self = (result *)stream;
    odp_batch_free(self->batch);
    odp_schema_free(&self->schema);
    odp_free(self);
}

odp_status export_result_open(sqlite3_stmt *statement, sqlite3_stmt *rows, int decimals, odp_stream **stream,
                              odp_error *err)
{
    *stream = NULL;
    result *self = odp_alloc(sizeof *self);
    if (!self) return odp_fail_memory(err);
    self->stream = (odp_stream){&self->schema, next_rows, close_result};
    self->statement = statement;
    self->batch = odp_batch_new(sqlite3_column_count(statement));
    odp_status rc = self->batch ? describe_columns(self, decimals, err) : odp_fail_memory(err);
    if (rows) self->statement = rows;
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
