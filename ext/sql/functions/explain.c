/* explain.c - odp_explain(): says what odp_query would speed up in a statement. */
#include "query/query.h"
#include "sql/functions/functions.h"

static void explain(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    sqlite3 *db = sqlite3_context_db_handle(context);
    const char *sql = (const char *)sqlite3_value_text(argv[0]);
    sqlite3_stmt *statement;
    odp_query *query = NULL;
    odp_error err;
    (void)argc;
    odp_status rc = odp_query_prepare(db, sql ? sql : "", &statement, &err);
    sqlite3_finalize(statement);
    if (rc == ODP_OK) rc = odp_query_open(db, sql, &(odp_query_options){0}, &query, &err);
    odp_value lines = odp_text(rc == ODP_OK ? odp_query_explanation(query) : "");
    odp_function_return(context, rc, &lines, &err);
    odp_query_close(query);
}

int odp_explain_register(sqlite3 *db)
{
    return sqlite3_create_function(db, "odp_explain", 1, SQLITE_UTF8 | SQLITE_DIRECTONLY, NULL, explain, NULL, NULL);
}
