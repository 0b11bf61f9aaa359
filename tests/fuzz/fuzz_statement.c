/* Any text is read or declined. Where SQLite accepts it too, the rewritten statement has as many columns. */
#include "harness.h"
#include "query/query.h"
#include "sql/offline.h"

enum { MOST_POLLS = 50, OPERATIONS_PER_POLL = 2000, MOST_VALUE_BYTES = 100000 };

static int polls;

static bool is_out_of_time(void *unused)
{
    (void)unused;
    return ++polls > MOST_POLLS;
}

static int interrupt_in_time(void *unused)
{
    return is_out_of_time(unused);
}

static sqlite3 *open_mirror(void)
{
    sqlite3 *db;
    REQUIRE(sqlite3_open_v2("file:tests/fixtures/format-1-compressed.db?immutable=1", &db,
                            SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, NULL) == SQLITE_OK);
    REQUIRE(odp_offline_register(db) == SQLITE_OK);
    REQUIRE(sqlite3_exec(db,
                         "CREATE TEMP TABLE p (a INTEGER, b TEXT COLLATE NOCASE, c);"
                         "INSERT INTO p VALUES (1, 'x', 1.0), (NULL, 'X', '1'), (2, NULL, x'00');"
                         "CREATE TEMP VIEW v (k, n) AS SELECT KIND, sum(NET) FROM t GROUP BY 1",
                         NULL, NULL, NULL) == SQLITE_OK);
    sqlite3_limit(db, SQLITE_LIMIT_LENGTH, MOST_VALUE_BYTES);
    sqlite3_progress_handler(db, OPERATIONS_PER_POLL, interrupt_in_time, NULL);
    return db;
}

static void speed_up(sqlite3 *db, const char *sql, sqlite3_stmt *given)
{
    odp_error err;
    odp_query *query;
    odp_status rc = odp_query_open(db, sql, &(odp_query_options){.cancel = {is_out_of_time, NULL}}, &query, &err);
    REQUIRE(rc == ODP_OK || rc == ODP_INTERRUPTED);
    sqlite3_stmt *rewritten = query ? odp_query_statement(query) : NULL;
    REQUIRE(!rewritten || sqlite3_column_count(rewritten) == sqlite3_column_count(given));
    while (rewritten && sqlite3_step(rewritten) == SQLITE_ROW) continue;
    odp_query_close(query);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static sqlite3 *db;
    odp_error err;
    char *qualified;
    sqlite3_stmt *given;
    char *sql = fuzz_text(data, size);
    if (!db) db = open_mirror();
    polls = 0;
    /* A stored statement is read before SQLite has seen it. */
    fuzz_check_outcome(odp_query_vet(db, "main", sql, &qualified, &err), &err);
    sqlite3_free(qualified);
    fuzz_check_outcome(odp_query_rule_out(db, sql, &(odp_query_hazards){true, true}, &err), &err);
    if (odp_query_prepare(db, sql, &given, &err) == ODP_OK) speed_up(db, sql, given);
    sqlite3_finalize(given);
    free(sql);
    return 0;
}
