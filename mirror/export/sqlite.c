/* sqlite.c - a plain database. It is built from streams of rows, so nothing else of a mirror can get into it. */
#include "core/decimal.h"
#include "export/clean_names.h"
#include "export/files/staged.h"
#include "export/sources.h"
#include "sql.h"
#include "store/tables/raw.h"

static const int64_t largest_exact_integer = INT64_C(1) << 53; /* in a double */

static odp_status describe_fields(const odp_table *table, odp_error *err)
{
    for (int i = 0; i < table->schema.count; i++) {
        const odp_field *field = &table->schema.fields[i];
        ODP_TRY(odp_db_exec(table->db, err,
                            "INSERT INTO odp_fields VALUES (%Q, %d, %Q, %Q, nullif(%d, -1), %Q, %d, nullif(%Q, ''))",
                            table->name, i + 1, field->name, odp_type_name(field->type), field->scale, field->label,
                            field->key != 0, odp_schema_find(&table->schema, field->unit) >= 0 ? field->unit : ""));
    }
    return ODP_OK;
}

static odp_status create_table(const odp_table *table, sqlite3_stmt **insert, odp_error *err)
{
    const odp_schema *schema = &table->schema;
    odp_buf sql = {0};
    odp_buf_sql(&sql, "CREATE TABLE \"%w\" (", table->name);
    odp_schema_declare(schema, &sql);
    if (schema->key_count)
        odp_buf_sql(&sql, "); CREATE UNIQUE INDEX \"odp_key_%w\" ON \"%w\" (", table->name, table->name);
    for (int i = 0; i < schema->key_count; i++)
        odp_buf_sql(&sql, "%s\"%w\"", i ? ", " : "", schema->fields[schema->keys[i]].name);
    odp_status rc = sql.failed ? odp_fail_memory(err) : odp_db_exec(table->db, err, "%s)", odp_buf_text(&sql));
    sql.size = 0;
    for (int i = 0; i < schema->count; i++) odp_buf_puts(&sql, i ? ", ?" : "?");
    if (rc == ODP_OK) rc = odp_buf_check(&sql, err);
    if (rc == ODP_OK)
        rc = odp_db_prepare(table->db, insert, err, "INSERT INTO \"%w\" VALUES (%s)", table->name, odp_buf_text(&sql));
    odp_buf_free(&sql);
    return rc == ODP_OK ? describe_fields(table, err) : rc;
}

/* A UNION can put a key such as 0000004711 in a column of amounts, which would turn it into a number. */
static bool would_change(const odp_field *field, const odp_value *value)
{
    odp_decimal number;
    bool is_double = field->type == ODP_TYPE_DECIMAL || field->type == ODP_TYPE_FLOAT;
    if (value->kind == ODP_INT)
        return is_double && (value->integer > largest_exact_integer || value->integer < -largest_exact_integer);
    return value->kind == ODP_TEXT &&
           (is_double || field->type == ODP_TYPE_INTEGER || field->type == ODP_TYPE_BOOLEAN) &&
           odp_decimal_from_value(value, &number);
}

static odp_status bind_cell(const odp_schema *schema, int column, odp_value value, sqlite3_stmt *insert, odp_error *err)
{
    /* With no key, odp_raw could not name the row. */
    if (!schema->key_count && value.kind == ODP_BIG_DECIMAL) value = odp_value_raw(&value);
    if (would_change(&schema->fields[column], &value))
        return odp_fail_hint(err, ODP_ERROR, "select it with CAST(... AS TEXT)",
                             "the column %s mixes types, and a value would change", schema->fields[column].name);
    int code = odp_value_bind(&value, insert, column + 1);
    return code == SQLITE_OK ? ODP_OK : odp_db_fail(sqlite3_db_handle(insert), code, err);
}

static odp_status insert_rows(odp_stream *rows, sqlite3_stmt *insert, odp_raw *raw, odp_error *err)
{
    const odp_schema *schema = &raw->table->schema;
    for (;;) {
        const odp_batch *batch;
        ODP_TRY(rows->next(rows, &batch, err));
        if (!batch) return ODP_OK;
        for (int row = 0; row < batch->row_count; row++) {
            for (int i = 0; i < schema->count; i++) {
                const uint16_t *codes = batch->columns[i].codes;
                if (row && codes[row] == codes[row - 1]) continue;
                ODP_TRY(bind_cell(schema, i, *odp_batch_cell(batch, i, row), insert, err));
            }
            ODP_TRY(odp_db_run(insert, err));
        }
        if (schema->key_count) ODP_TRY(odp_raw_append(raw, batch, err));
    }
}

static odp_status copy_table(sqlite3 *db, const export_job *job, odp_error *err)
{
    odp_stream *rows = job->rows;
    odp_table table = {.db = db, .database = "main", .name = job->part.title ? job->part.title : "result"};
    odp_raw raw = {.table = &table};
    sqlite3_stmt *insert = NULL;
    odp_status rc = job->clean_names ? export_clean_schema(rows->schema, &table.schema, err)
                                     : odp_schema_copy(&table.schema, rows->schema, err);
    if (rc == ODP_OK) rc = create_table(&table, &insert, err);
    if (rc == ODP_OK) rc = insert_rows(rows, insert, &raw, err);
    sqlite3_finalize(insert);
    odp_raw_close(&raw);
    odp_schema_free(&table.schema);
    return rc;
}

/* A view that needs the extension, or a table that is not there, can be created but not read. */
static odp_status try_view(sqlite3 *db, const export_part *view, bool *works, odp_error *err)
{
    sqlite3_stmt *statement;
    ODP_TRY(odp_db_prepare(db, &statement, err, "%s", view->definition));
    ODP_TRY(odp_db_finish(statement, err));
    odp_status rc = odp_db_prepare(db, &statement, err, "SELECT * FROM \"%w\"", view->title);
    sqlite3_finalize(statement);
    *works = rc == ODP_OK;
    return *works || rc == ODP_NOMEM ? rc : odp_db_exec(db, err, "DROP VIEW \"%w\"", view->title);
}

/* A table made from a result lacks its source's affinities and collations, so a view of it could give other rows. */
static bool reads_a_result(export_sources *results, const char *sql)
{
    export_sources_unmark(results);
    export_sources_mark(results, sql);
    for (int i = 0; i < results->count; i++)
        if (results->items[i].is_read) return true;
    return false;
}

static odp_status copy_part(sqlite3 *db, export_job *job, export_sources *results, odp_error *err)
{
    const export_part *part = &job->part;
    bool is_view = false;
    if (part->definition && !job->clean_names && !reads_a_result(results, part->definition))
        ODP_TRY(try_view(db, part, &is_view, err));
    if (is_view) return ODP_OK;
    job->views_as_tables += part->definition != NULL;
    if (part->sql && part->title) ODP_TRY(export_sources_add(results, (export_source){.name = part->title}, err));
    return copy_table(db, job, err);
}

static odp_status copy_tables(sqlite3 *db, export_job *job, export_sources *results, odp_error *err)
{
    /* The copy's own tables of these names are not the mirror's. */
    ODP_TRY(export_sources_add(results, (export_source){.name = "odp_fields"}, err));
    ODP_TRY(export_sources_add(results, (export_source){.name = "odp_raw"}, err));
    /* No journal: a file that fails is thrown away, and a whole one is flushed by its owner. */
    ODP_TRY(
        odp_db_exec(db, err, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN; %s", odp_sql_copy_schema));
    while (job->rows) {
        ODP_TRY(copy_part(db, job, results, err));
        ODP_TRY(export_next_part(job, err));
    }
    return odp_db_exec(db, err, "COMMIT");
}

static odp_status build_database(export_job *job, const char *path, odp_error *err)
{
    sqlite3 *db = NULL;
    export_sources results = {0};
    char *plain_path = sqlite3_mprintf("%s%s", strncmp(path, "file:", 5) == 0 ? "./" : "", path); /* not a URI */
    int code =
        plain_path ? sqlite3_open_v2(plain_path, &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) : SQLITE_NOMEM;
    sqlite3_free(plain_path);
    odp_status rc = code == SQLITE_OK ? copy_tables(db, job, &results, err) : odp_db_fail(db, code, err);
    export_sources_free(&results);
    sqlite3_close(db);
    return rc;
}

odp_status export_sqlite(export_job *job, odp_error *err)
{
    return export_staged(build_database, job, err);
}
