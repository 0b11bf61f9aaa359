#include "store/checksum.h"

#include <stdarg.h>

#include "store/names.h"

/* Each with the column that finds a row. */
static const struct {
    const char *name, *key;
} tables[] = {{"odp_mirror", "rowid"}, {"odp_tables", "id"}, {"odp_layouts", "id"},     {"odp_syncs", "sync"},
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

/* odp_row_checksum(checksum, name, value, ...) is the checksum of the named values, XOR the first argument. */
static void row_checksum(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    uint64_t state = 0;
    for (int i = 1; i + 1 < count; i += 2) {
        if (add_cell(&state, (const char *)sqlite3_value_text(arguments[i]), arguments[i + 1])) continue;
        sqlite3_result_error_nomem(context);
        return;
    }
    sqlite3_result_int64(context, (int64_t)state ^ (count ? sqlite3_value_int64(arguments[0]) : 0));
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
    int code = sqlite3_create_function(db, "odp_row_checksum", -1, flags, NULL, row_checksum, NULL, NULL);
    if (code == SQLITE_OK)
        code = sqlite3_create_function(db, "odp_place_checksum", 4, flags, NULL, place_checksum, NULL, NULL);
    return code == SQLITE_OK ? ODP_OK : odp_db_fail(db, code, err);
}

/* Ends a call of odp_row_checksum with the columns of `row`. */
static void add_arguments(const odp_names *columns, const char *row, odp_buf *sql)
{
    for (int i = 0; i < columns->count; i++)
        odp_buf_sql(sql, ", %Q, %s.\"%w\"", columns->items[i], row, columns->items[i]);
    odp_buf_byte(sql, ')');
}

static void write_update(const char *table, const char *key, const odp_names *columns, odp_buf *sql)
{
    (void)key;
    odp_buf_sql(sql, "UPDATE %s SET checksum = odp_row_checksum(0", table);
    add_arguments(columns, table, sql);
    odp_buf_byte(sql, ';');
}

static void write_triggers(const char *table, const char *key, const odp_names *columns, odp_buf *sql)
{
    odp_buf_sql(sql,
                "CREATE TEMP TRIGGER %s_inserted AFTER INSERT ON main.%s BEGIN "
                "UPDATE %s SET checksum = odp_row_checksum(0",
                table, table, table);
    add_arguments(columns, "new", sql);
    odp_buf_sql(sql, " WHERE %s = new.%s; END; CREATE TEMP TRIGGER %s_updated AFTER UPDATE OF", key, key, table);
    for (int i = 0; i < columns->count; i++) odp_buf_sql(sql, "%s \"%w\"", i ? "," : "", columns->items[i]);
    odp_buf_sql(sql, " ON main.%s BEGIN UPDATE %s SET checksum = odp_row_checksum(odp_row_checksum(old.checksum", table,
                table);
    add_arguments(columns, "old", sql);
    add_arguments(columns, "new", sql);
    odp_buf_sql(sql, " WHERE %s = new.%s; END;", key, key);
}

typedef void sql_writer(const char *table, const char *key, const odp_names *columns, odp_buf *sql);

static odp_status run_for_each_table(sqlite3 *db, sql_writer *write, odp_error *err)
{
    odp_buf sql = {0};
    odp_status rc = ODP_OK;
    for (int i = 0; rc == ODP_OK && i < ODP_COUNT(tables); i++) {
        odp_names columns = {0};
        rc = odp_names_select(db, &columns, err, "SELECT name FROM pragma_table_info(%Q) WHERE name <> 'checksum'",
                              tables[i].name);
        write(tables[i].name, tables[i].key, &columns, &sql);
        odp_names_free(&columns);
    }
    if (rc == ODP_OK) rc = odp_buf_check(&sql, err);
    if (rc == ODP_OK) rc = odp_db_exec(db, err, "%s", odp_buf_text(&sql));
    odp_buf_free(&sql);
    return rc;
}

odp_status odp_checksum_all_rows(sqlite3 *db, odp_error *err)
{
    return run_for_each_table(db, write_update, err);
}

odp_status odp_checksum_keep_rows(sqlite3 *db, odp_error *err)
{
    return run_for_each_table(db, write_triggers, err);
}

odp_status odp_checksum_check_row(sqlite3_stmt *row, odp_error *err)
{
    int stored = odp_names_find_column(row, "checksum");
    uint64_t state = 0;
    for (int i = 0; i < sqlite3_column_count(row); i++)
        if (!add_cell(&state, sqlite3_column_name(row, i), sqlite3_column_value(row, i))) return odp_fail_memory(err);
    if (stored < 0 || sqlite3_column_int64(row, stored) == (int64_t)state) return ODP_OK;
    return odp_fail_damaged(err, "the mirror's own tables are damaged: a row does not match its checksum");
}

odp_status odp_checksum_select(sqlite3 *db, const char *column, int64_t *value, odp_error *err, const char *format, ...)
{
    sqlite3_stmt *select;
    bool has_row;
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    if (value) *value = 0;
    if (!sql) return odp_fail_memory(err);
    odp_status rc = odp_db_prepare(db, &select, err, "%s", sql);
    sqlite3_free(sql);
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
