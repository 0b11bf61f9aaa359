#include "sql/live/table.h"

#include "core/db.h"
#include "core/layout.h"
#include "sql/errors.h"

enum { FIRST_ARGUMENT = 3 }; /* after the names of the module, the database and the table */

odp_status odp_live_table_reach(odp_live_table *table, odp_client **client, odp_error *err)
{
    const odp_live_arguments *arguments = &table->arguments;
    if (table->damage.status != ODP_OK)
        return odp_fail_hint(err, ODP_ERROR, "drop the table and create it again", "%s", table->damage.message);
    if (!odp_connection_allows(table->connection, table->database, arguments->system, arguments->request)) {
        odp_error_set(err, ODP_ERROR, "this table reads %s from the system '%s', and this connection did not create it",
                      arguments->source, arguments->system);
        odp_hint(err, "if you trust the file, run SELECT odp_allow('%s')", table->database);
        return ODP_ERROR;
    }
    ODP_TRY(odp_connection_client(table->connection, arguments->system, client, err));
    if (table->source) return ODP_OK;
    /* Path and set come from SAP and never from the file, which could name a function that ends a subscription. */
    ODP_TRY(odp_source_open(*client, arguments->source, arguments->inputs, &table->source, err));
    table->takes_select = table->source->key_form != ODP_KEY_GENERATED;
    return ODP_OK;
}

static odp_status fetch_columns(odp_live_table *table, odp_error *err)
{
    odp_client *client;
    ODP_TRY(odp_connection_client(table->connection, table->arguments.system, &client, err));
    ODP_TRY(odp_source_open(client, table->arguments.source, table->arguments.inputs, &table->source, err));
    table->takes_select = table->source->key_form != ODP_KEY_GENERATED;
    const odp_schema *all = &table->source->schema;
    for (int i = 0; i < all->count; i++) {
        odp_field field = all->fields[i];
        field.slot = table->schema.count;
        if (field.role == ODP_ROLE_DATA) ODP_TRY(odp_schema_add(&table->schema, &field, err));
    }
    if (table->schema.count == 0) return odp_fail(err, ODP_ERROR, "%s has no fields", table->source->name);
    return odp_schema_index_keys(&table->schema, err);
}

static odp_status store_columns(odp_live_table *table, odp_error *err)
{
    odp_buf layout = {0};
    odp_layout_write(&table->schema, &layout);
    odp_status rc = odp_buf_check(&layout, err);
    if (rc == ODP_OK)
        rc = odp_db_exec(table->db, err,
                         "CREATE TABLE \"%w\".\"%w_layout\" (layout TEXT NOT NULL, takes_select INTEGER NOT NULL);"
                         "INSERT INTO \"%w\".\"%w_layout\" VALUES (%Q, %d)",
                         table->database, table->name, table->database, table->name, odp_buf_text(&layout),
                         table->takes_select);
    odp_buf_free(&layout);
    return rc;
}

static odp_status load_columns(odp_live_table *table, odp_error *err)
{
    sqlite3_stmt *select;
    ODP_TRY(odp_db_prepare(table->db, &select, err, "SELECT layout, takes_select FROM \"%w\".\"%w_layout\"",
                           table->database, table->name));
    bool has_row;
    odp_arena scratch = {0};
    odp_status rc = odp_db_step(select, &has_row, err);
    const char *layout = has_row ? odp_db_column_copy(select, 0, &scratch) : NULL;
    table->takes_select = has_row && sqlite3_column_int(select, 1);
    sqlite3_finalize(select);
    if (rc == ODP_OK)
        rc = scratch.failed ? odp_fail_memory(err) : odp_layout_read(layout ? layout : "", &table->schema, err);
    odp_arena_free(&scratch);
    return rc;
}

/* A rowid that counts a scan's rows would not name the same row in the next scan, which SQLite relies on. */
static odp_status declare(odp_live_table *table, odp_error *err)
{
    odp_buf identity = {0};
    odp_buf sql = {0};
    odp_buf_puts(&identity, "odp_row");
    while (!identity.failed && odp_schema_find(&table->schema, odp_buf_text(&identity)) >= 0)
        odp_buf_byte(&identity, '_');
    odp_buf_printf(&sql, "CREATE TABLE x(%s BLOB HIDDEN PRIMARY KEY, ", odp_buf_text(&identity));
    odp_schema_declare(&table->schema, &sql);
    odp_buf_printf(&sql, "%s) WITHOUT ROWID", table->schema.count ? "" : "damaged");
    int code = sql.failed || identity.failed ? SQLITE_NOMEM : sqlite3_declare_vtab(table->db, odp_buf_text(&sql));
    odp_buf_free(&identity);
    odp_buf_free(&sql);
    if (code == SQLITE_OK) code = sqlite3_vtab_config(table->db, SQLITE_VTAB_DIRECTONLY);
    return code == SQLITE_OK ? ODP_OK : odp_db_fail(table->db, code, err);
}

static odp_status create(odp_live_table *table, int count, const char *const *texts, odp_error *err)
{
    odp_live_arguments *arguments = &table->arguments;
    ODP_TRY(odp_live_arguments_parse(count, texts, &table->arena, arguments, err));
    ODP_TRY(fetch_columns(table, err));
    ODP_TRY(declare(table, err));
    ODP_TRY(store_columns(table, err));
    return odp_connection_allow(table->connection, table->database, arguments->system, arguments->request, err);
}

/* A table that cannot connect cannot be dropped either, so damage is reported only when it is read. */
static odp_status reconnect(odp_live_table *table, int count, const char *const *texts, odp_error *err)
{
    odp_status rc = odp_live_arguments_parse(count, texts, &table->arena, &table->arguments, err);
    if (rc == ODP_OK) rc = load_columns(table, err);
    if (rc == ODP_OK) rc = declare(table, err);
    if (rc != ODP_ERROR && rc != ODP_USAGE && rc != ODP_CORRUPT) return rc;
    odp_context(err, "the stored definition is damaged");
    table->damage = *err;
    odp_schema_free(&table->schema);
    return declare(table, err);
}

typedef odp_status table_filler(odp_live_table *table, int count, const char *const *texts, odp_error *err);

static int construct(table_filler *fill, sqlite3 *db, odp_connection *connection, int count, const char *const *texts,
                     sqlite3_vtab **out, char **message)
{
    odp_live_table *table = odp_alloc(sizeof *table);
    if (!table) return SQLITE_NOMEM;
    table->db = db;
    table->connection = odp_connection_hold(connection);
    table->database = odp_arena_text(&table->arena, texts[1]);
    table->name = odp_arena_text(&table->arena, texts[2]);
    odp_error err;
    odp_status rc =
        table->arena.failed ? odp_fail_memory(&err) : fill(table, count - FIRST_ARGUMENT, texts + FIRST_ARGUMENT, &err);
    if (rc == ODP_OK) {
        *out = &table->base;
        return SQLITE_OK;
    }
    odp_live_disconnect(&table->base);
    return odp_error_to_sqlite(&err, message);
}

int odp_live_create(sqlite3 *db, void *connection, int count, const char *const *texts, sqlite3_vtab **out,
                    char **message)
{
    return construct(create, db, connection, count, texts, out, message);
}

int odp_live_connect(sqlite3 *db, void *connection, int count, const char *const *texts, sqlite3_vtab **out,
                     char **message)
{
    return construct(reconnect, db, connection, count, texts, out, message);
}

int odp_live_disconnect(sqlite3_vtab *base)
{
    odp_live_table *table = (odp_live_table *)base;
    odp_source_free(table->source);
    odp_schema_free(&table->schema);
    odp_arena_free(&table->arena);
    odp_connection_release(table->connection);
    sqlite3_free(base->zErrMsg);
    odp_free(table);
    return SQLITE_OK;
}

int odp_live_destroy(sqlite3_vtab *base)
{
    odp_live_table *table = (odp_live_table *)base;
    odp_error err;
    if (odp_db_exec(table->db, &err, "DROP TABLE IF EXISTS \"%w\".\"%w_layout\"", table->database, table->name) !=
        ODP_OK)
        return odp_error_to_sqlite(&err, &base->zErrMsg);
    return odp_live_disconnect(base);
}

/* SQLite connects the table anew afterwards, so this object keeps its old name. */
int odp_live_rename(sqlite3_vtab *base, const char *name)
{
    odp_live_table *table = (odp_live_table *)base;
    odp_error err;
    odp_status rc = odp_db_exec(table->db, &err, "ALTER TABLE \"%w\".\"%w_layout\" RENAME TO \"%w_layout\"",
                                table->database, table->name, name);
    return rc == ODP_OK ? SQLITE_OK : odp_error_to_sqlite(&err, &base->zErrMsg);
}

int odp_live_is_shadow_name(const char *suffix)
{
    return sqlite3_stricmp(suffix, "layout") == 0;
}
