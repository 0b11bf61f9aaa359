#include "store/checksum.h"

#include <stdarg.h>

#include "store/names.h"

/* Each with the column that finds a row. */
static const struct {
    const char *name, *key;
} tables[] = {{"odp_mirror", "id"},    {"odp_tables", "id"}, {"odp_layouts", "id"},     {"odp_syncs", "sync"},
              {"odp_labels", "label"}, {"odp_steps", "id"},  {"odp_loads", "table_id"}, {"odp_feeds", "id"}};

/* The other two only report on the last sync, and decide nothing about rows. */
static bool is_covered(const char *column)
{
    return strcmp(column, "checksum") != 0 && strcmp(column, "error") != 0 && strcmp(column, "synced_at") != 0;
}

static uint64_t add_value(uint64_t state, const odp_value *value)
{
    return odp_value_hash(odp_hash_word(state, value->kind), value);
}

/* With its name, since a column whose name is damaged would read as one that an older format lacks. */
static bool add_cell(uint64_t *state, const char *column, sqlite3_value *cell)
{
    odp_value value;
    if (!column || !odp_value_from_sqlite(cell, &value)) return false;
    if (value.kind != ODP_NULL && is_covered(column))
        *state = add_value(odp_hash_bytes(*state, column, strlen(column)), &value);
    return true;
}

static odp_status checksum_of(sqlite3_stmt *row, int first_column, int64_t *checksum, odp_error *err)
{
    uint64_t state = 0;
    for (int i = first_column; i < sqlite3_column_count(row); i++)
        if (!add_cell(&state, sqlite3_column_name(row, i), sqlite3_column_value(row, i))) return odp_fail_memory(err);
    *checksum = (int64_t)state;
    return ODP_OK;
}

int64_t odp_checksum_place(const odp_value *position, int64_t detail, const odp_value *ops, uint32_t head)
{
    uint64_t state = odp_hash_word(add_value(head, position), (uint64_t)detail);
    if (ops && ops->kind != ODP_NULL) state = add_value(state, ops);
    return (int64_t)(state << 32 | head);
}

uint32_t odp_checksum_head(const odp_value *block)
{
    uint32_t head = 0;
    if (block->kind == ODP_BLOB && block->size >= sizeof head) memcpy(&head, block->bytes, sizeof head);
    return head;
}

/* odp_place_checksum(position, detail, ops, block) */
static void place_checksum(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    odp_value position;
    odp_value ops;
    odp_value block;
    (void)count;
    if (odp_value_from_sqlite(arguments[0], &position) && odp_value_from_sqlite(arguments[2], &ops) &&
        odp_value_from_sqlite(arguments[3], &block))
        sqlite3_result_int64(
            context, odp_checksum_place(&position, sqlite3_value_int64(arguments[1]), &ops, odp_checksum_head(&block)));
    else
        sqlite3_result_error_nomem(context);
}

odp_status odp_checksum_register(sqlite3 *db, odp_error *err)
{
    int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS;
    int code = sqlite3_create_function(db, "odp_place_checksum", 4, flags, NULL, place_checksum, NULL, NULL);
    return code == SQLITE_OK ? ODP_OK : odp_db_fail(db, code, err);
}

/* The row's first column names its table. */
static odp_status seal_row(sqlite3_stmt *row, sqlite3_stmt **update, odp_error *err)
{
    const char *name = (const char *)sqlite3_column_text(row, 0);
    int table = 0;
    int64_t checksum;
    odp_value key;
    if (!name) return odp_fail_memory(err);
    while (table < ODP_COUNT(tables) - 1 && strcmp(tables[table].name, name) != 0) table++;
    if (!*update)
        ODP_TRY(odp_db_prepare(sqlite3_db_handle(row), update, err,
                               "UPDATE %s SET checksum = :checksum WHERE %s = :key", name, tables[table].key));
    ODP_TRY(checksum_of(row, 1, &checksum, err));
    ODP_TRY(odp_db_column(row, odp_names_find_column(row, tables[table].key), &key, err));
    odp_db_bind_int(*update, ":checksum", checksum);
    odp_db_bind(*update, ":key", key);
    return odp_db_run(*update, err);
}

odp_status odp_checksum_finish(sqlite3_stmt *statement, odp_error *err)
{
    sqlite3_stmt *update = NULL;
    bool has_row;
    odp_status rc;
    while ((rc = odp_db_step(statement, &has_row, err)) == ODP_OK && has_row &&
           (rc = seal_row(statement, &update, err)) == ODP_OK)
        continue;
    sqlite3_finalize(update);
    sqlite3_finalize(statement);
    return rc;
}

static odp_status prepare(sqlite3 *db, sqlite3_stmt **statement, const char *format, va_list arguments, odp_error *err)
{
    char *sql = sqlite3_vmprintf(format, arguments);
    *statement = NULL;
    odp_status rc = sql ? odp_db_prepare(db, statement, err, "%s", sql) : odp_fail_memory(err);
    sqlite3_free(sql);
    return rc;
}

odp_status odp_checksum_write(sqlite3 *db, odp_error *err, const char *format, ...)
{
    sqlite3_stmt *statement;
    va_list arguments;
    va_start(arguments, format);
    odp_status rc = prepare(db, &statement, format, arguments, err);
    va_end(arguments);
    return rc == ODP_OK ? odp_checksum_finish(statement, err) : rc;
}

odp_status odp_checksum_all_rows(sqlite3 *db, odp_error *err)
{
    for (int i = 0; i < ODP_COUNT(tables); i++)
        ODP_TRY(odp_checksum_write(db, err, "SELECT %Q, * FROM %s", tables[i].name, tables[i].name));
    return ODP_OK;
}

odp_status odp_checksum_check_row(sqlite3_stmt *row, odp_error *err)
{
    int stored = odp_names_find_column(row, "checksum");
    int64_t checksum;
    ODP_TRY(checksum_of(row, 0, &checksum, err));
    if (stored < 0 || sqlite3_column_int64(row, stored) == checksum) return ODP_OK;
    return odp_fail_damaged(err, "the mirror's own tables are damaged: a row does not match its checksum");
}

odp_status odp_checksum_select(sqlite3 *db, const char *column, int64_t *value, odp_error *err, const char *format, ...)
{
    sqlite3_stmt *select;
    bool has_row;
    va_list arguments;
    va_start(arguments, format);
    odp_status rc = prepare(db, &select, format, arguments, err);
    va_end(arguments);
    if (value) *value = 0;
    while (rc == ODP_OK && (rc = odp_db_step(select, &has_row, err)) == ODP_OK && has_row) {
        rc = odp_checksum_check_row(select, err);
        int at = value ? odp_names_find_column(select, column) : -1;
        if (at >= 0) *value = sqlite3_column_int64(select, at);
    }
    sqlite3_finalize(select);
    return rc;
}

odp_status odp_checksum_check_all(sqlite3 *db, odp_error *err)
{
    for (int i = 0; i < ODP_COUNT(tables); i++)
        if (odp_checksum_select(db, NULL, NULL, err, "SELECT * FROM %s", tables[i].name) != ODP_OK)
            return odp_context(err, "%s", tables[i].name);
    return ODP_OK;
}
