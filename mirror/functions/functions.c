#include "functions/functions.h"

#include "sql/offline.h"

int cli_functions_register(sqlite3 *db)
{
    int code = odp_offline_register(db);
    if (code == SQLITE_OK) code = cli_statistics_register(db);
    if (code == SQLITE_OK) code = cli_regexp_register(db);
    return code == SQLITE_OK ? cli_series_register(db) : code;
}
