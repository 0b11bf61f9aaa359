/* odp.c - the extension's entry point. */
#include "odp.h"

#include <curl/curl.h>

#include "core/sqlite.h"
#include "sql/live/register.h"
#include "sql/offline.h"

SQLITE_EXTENSION_INIT1

enum { OLDEST_SQLITE = 3040000 };

int odp_register(sqlite3 *db)
{
    /* Never undone: the host may use libcurl too. Calls after the first only count. */
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) return SQLITE_ERROR;
    int code = odp_live_register(db);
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
