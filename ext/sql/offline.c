#include "sql/offline.h"

#include "sql/modules/modules.h"

int odp_offline_register(sqlite3 *db)
{
    int code = sqlite3_create_module(db, "odp_store", &odp_store_module, NULL);
    if (code == SQLITE_OK) code = sqlite3_create_module(db, "odp_asof", &odp_asof_module, NULL);
    if (code == SQLITE_OK) code = sqlite3_create_module(db, "odp_changes", &odp_changes_module, NULL);
    return code == SQLITE_OK ? odp_sum_register(db) : code;
}
