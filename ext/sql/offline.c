#include "sql/offline.h"

#include "query/handles.h"
#include "sql/functions/functions.h"
#include "sql/modules/modules.h"
#include "store/scan/allowance.h"

int odp_offline_register(sqlite3 *db)
{
    odp_allowance *allowance = odp_allowance_new(1);
    if (!allowance) return SQLITE_NOMEM;
    /* SQLite calls the destructor also when registering fails. */
    int code = sqlite3_create_module_v2(db, "odp_store", &odp_store_module, allowance, odp_allowance_release);
    if (code == SQLITE_OK)
        code = sqlite3_create_module_v2(db, "odp_asof", &odp_asof_module, odp_allowance_hold(allowance),
                                        odp_allowance_release);
    if (code == SQLITE_OK) code = sqlite3_create_module(db, "odp_changes", &odp_changes_module, NULL);
    if (code == SQLITE_OK) code = sqlite3_create_module(db, "odp_query", &odp_query_module, NULL);
    if (code == SQLITE_OK) code = sqlite3_create_module(db, ODP_SUMMARY_TABLE, &odp_summary_module, NULL);
    if (code == SQLITE_OK) code = sqlite3_overload_function(db, ODP_TABLE_FUNCTION, 1);
    if (code == SQLITE_OK) code = odp_explain_register(db);
    if (code == SQLITE_OK) code = odp_text_functions_register(db);
    if (code == SQLITE_OK) code = odp_money_functions_register(db, false);
    return code == SQLITE_OK ? odp_sum_register(db) : code;
}
