#include "commands/shared/as_of.h"

#include "sql.h"
#include "store/history/past.h"
#include "store/history/sync_ref.h"
#include "store/shown_exchange.h"
#include "store/tables/reader.h"

const cli_option cli_as_of_options[] = {
    {.name = "as-of",
     .kind = CLI_TEXT,
     .placeholder = "WHEN",
     .help = "Show the state after an earlier sync: its number or label, a date or time, or yesterday"},
    {0},
};

odp_status cli_as_of_rows(const cli_call *call, const odp_table *table, odp_stream **rows, odp_error *err)
{
    int64_t sync;
    int64_t step;
    if (!cli_given(call, "as-of")) return odp_reader_open(table, rows, err);
    ODP_TRY(odp_sync_ref_resolve(table->db, table->database, cli_text(call, "as-of"), ODP_DAY_END, &sync, err));
    ODP_TRY(odp_past_step(table, sync, &step, err));
    return odp_past_open(table, step, rows, err);
}

/* A view in the file reads the file's tables, whatever hides them. Its temporary twin reads those that hide them. */
static odp_status copy_view(sqlite3 *db, const char *sql, odp_error *err)
{
    static const char start[] = "CREATE VIEW "; /* as SQLite stores every view */
    sqlite3_stmt *create;
    if (strncmp(sql, start, strlen(start)) != 0) return odp_fail(err, ODP_CORRUPT, "a view's definition is damaged");
    ODP_TRY(odp_db_prepare(db, &create, err, "CREATE TEMP VIEW %s", sql + strlen(start)));
    return odp_db_finish(create, err);
}

/* So does a stored odp_query. One that could not run at that time gets a twin that fails when it is read. */
static odp_status copy_query(sqlite3 *db, const char *name, const char *sql, odp_error *err)
{
    odp_status rc = odp_db_exec(db, err, "CREATE VIRTUAL TABLE temp.\"%w\" USING odp_query(%Q)", name, sql);
    if (rc != ODP_ERROR) return rc;
    return odp_db_exec(db, err, "CREATE TEMP VIEW \"%w\" AS SELECT * FROM \"%w at that time\"", name, name);
}

odp_status cli_as_of_connection(const cli_call *call, odp_mirror *mirror, odp_error *err)
{
    sqlite3 *db = mirror->db;
    odp_names tables = {0};
    odp_names views = {0};
    odp_names queries = {0};
    int64_t sync;
    if (!cli_given(call, "as-of")) return ODP_OK;
    ODP_TRY(odp_sync_ref_resolve(db, "main", cli_text(call, "as-of"), ODP_DAY_END, &sync, err));
    ODP_TRY(odp_sync_ref_require_kept(db, "main", sync, err));
    odp_status rc = odp_db_exec(db, err, "PRAGMA query_only = OFF");
    if (rc == ODP_OK) rc = odp_moment_set(db, ODP_MOMENT_SHOWN, sync, err);
    if (rc == ODP_OK) rc = odp_table_names(db, "main", &tables, err);
    for (int i = 0; rc == ODP_OK && i < tables.count; i++)
        rc = odp_db_exec(db, err, "CREATE VIRTUAL TABLE temp.\"%w\" USING odp_asof('main.%q', %lld)", tables.items[i],
                         tables.items[i], (long long)sync);
    if (rc == ODP_OK) rc = odp_names_select(db, &views, err, "SELECT sql FROM main.sqlite_schema WHERE type = 'view'");
    for (int i = 0; rc == ODP_OK && i < views.count; i++) rc = copy_view(db, views.items[i], err);
    /* Today's texts must not pass for those of that time. Reading this view fails, with its source as the message. */
    if (rc == ODP_OK)
        rc = odp_db_exec(db, err,
                         "CREATE TEMP VIEW odp_raw AS SELECT * FROM \"odp_raw for an earlier sync; export --as-of has "
                         "the exact values\"");
    if (rc == ODP_OK) rc = odp_names_select(db, &queries, err, "%s", odp_sql_stored_queries);
    for (int i = 0; rc == ODP_OK && i < queries.count; i += 2)
        rc = copy_query(db, queries.items[i], queries.items[i + 1], err);
    odp_names_free(&queries);
    odp_names_free(&tables);
    odp_names_free(&views);
    return rc == ODP_OK ? odp_db_exec(db, err, "PRAGMA query_only = ON") : rc;
}
