#include "sql/live/register.h"

#include "sql/errors.h"
#include "sql/live/cursor.h"
#include "sql/live/explore.h"
#include "sql/live/plan.h"
#include "sql/live/table.h"

static const sqlite3_module live_module = {
    .iVersion = 3,
    .xCreate = odp_live_create,
    .xConnect = odp_live_connect,
    .xBestIndex = odp_live_best_index,
    .xDisconnect = odp_live_disconnect,
    .xDestroy = odp_live_destroy,
    .xOpen = odp_live_open,
    .xClose = odp_live_close,
    .xFilter = odp_live_filter,
    .xNext = odp_live_next,
    .xEof = odp_live_eof,
    .xColumn = odp_live_column,
    .xRename = odp_live_rename,
    .xShadowName = odp_live_is_shadow_name,
};

static odp_status grant(sqlite3 *db, odp_connection *connection, const char *database, odp_error *err)
{
    if (!database || sqlite3_txn_state(db, database) < 0)
        return odp_fail(err, ODP_USAGE, "odp_allow takes the name of an attached database, such as 'main'");
    const char *caller;
    ODP_TRY(odp_connection_find_caller(connection, "odp_allow", &caller, err));
    if (caller)
        return odp_fail_hint(err, ODP_ERROR, "do not trust that file, or drop the table",
                             "a virtual table stored in '%s' refers to odp_allow, which only you may call", caller);
    return odp_connection_allow(connection, database, NULL, NULL, err);
}

static void allow(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    const char *database = (const char *)sqlite3_value_text(values[0]);
    odp_error err;
    if (grant(sqlite3_context_db_handle(context), sqlite3_user_data(context), database, &err) == ODP_OK) {
        sqlite3_result_int(context, 1);
        return;
    }
    char *message = NULL;
    int code = odp_error_to_sqlite(&err, &message);
    if (message) sqlite3_result_error(context, message, -1);
    sqlite3_result_error_code(context, code);
    sqlite3_free(message);
}

/* SQLite calls the destructors also when registering fails. */
int odp_live_register(sqlite3 *db, odp_connection *connection)
{
    int code = sqlite3_create_function_v2(db, "odp_allow", 1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                          odp_connection_hold(connection), allow, NULL, NULL, odp_connection_release);
    if (code == SQLITE_OK)
        code =
            sqlite3_create_module_v2(db, "odp", &live_module, odp_connection_hold(connection), odp_connection_release);
    return code == SQLITE_OK ? odp_explore_register(db, connection) : code;
}
