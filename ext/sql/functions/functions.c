#include "sql/functions/functions.h"

#include "sql/errors.h"

odp_status odp_function_arguments(int count, sqlite3_value **arguments, odp_value *values, odp_error *err)
{
    for (int i = 0; i < count; i++)
        if (!odp_value_from_sqlite(arguments[i], &values[i])) return odp_fail_memory(err);
    return ODP_OK;
}

void odp_function_return(sqlite3_context *context, odp_status rc, const odp_value *result, const odp_error *err)
{
    if (rc == ODP_OK) {
        odp_value_result(result, context);
        return;
    }
    char *message = NULL;
    int code = odp_error_to_sqlite(err, &message);
    if (message) sqlite3_result_error(context, message, -1);
    sqlite3_result_error_code(context, message ? code : SQLITE_NOMEM);
    sqlite3_free(message);
}
