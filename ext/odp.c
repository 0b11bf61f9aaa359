/* odp.c - the extension's entry point. */
#include "odp.h"

#include "core/sqlite.h"
#include "embed/functions.h"
#include "sql/live/register.h"
#include "sql/modules/modules.h"
#include "sql/offline.h"

SQLITE_EXTENSION_INIT1

enum { OLDEST_SQLITE = 3040000 };

int odp_register(sqlite3 *db)
{
    odp_connection *connection = odp_connection_new(db);
    if (!connection) return SQLITE_NOMEM;
    int code = odp_live_register(db, connection);
    if (code == SQLITE_OK) code = odp_command_functions_register(db, connection);
    odp_connection_release(connection);
    if (code == SQLITE_OK) code = odp_speed_up_register(db);
    return code == SQLITE_OK ? odp_offline_register(db) : code;
}

__attribute__((visibility("default"))) int sqlite3_odp_init(sqlite3 *db, char **message,
                                                            const sqlite3_api_routines *api);

int sqlite3_odp_init(sqlite3 *db, char **message, const sqlite3_api_routines *api)
{
    SQLITE_EXTENSION_INIT2(api)
    if (sqlite3_libversion_number() < OLDEST_SQLITE) {
        *message = sqlite3_mprintf("odp needs SQLite 3.40 or newer, and this is %s", sqlite3_libversion());
        return SQLITE_ERROR;
    }
    int code = odp_register(db);
    /* libcurl's resolver threads can outlive the connection, and would crash in unloaded code. */
    return code == SQLITE_OK ? SQLITE_OK_LOAD_PERMANENTLY : code;
}
