#include "sql/offline.h"

#include "query/handles.h"
#include "sql/modules/modules.h"

int odp_offline_register(sqlite3 *db)
{
    int code = sqlite3_create_module(db, "odp_store", &odp_store_module, NULL);
    if (code == SQLITE_OK) code = sqlite3_create_module(db, "odp_asof", &odp_asof_module, NULL);
    if (code == SQLITE_OK) code = sqlite3_create_module(db, "odp_changes", &odp_changes_module, NULL);
    if (code == SQLITE_OK) code = sqlite3_create_module(db, "odp_query", &odp_query_module, NULL);
    if (code == SQLITE_OK) code = sqlite3_create_module(db, ODP_SUMMARY_TABLE, &odp_summary_module, NULL);
    if (code == SQLITE_OK) code = sqlite3_overload_function(db, ODP_TABLE_FUNCTION, 1);
    if (code == SQLITE_OK) code = odp_explain_register(db);
    return code == SQLITE_OK ? odp_sum_register(db) : code;
}
