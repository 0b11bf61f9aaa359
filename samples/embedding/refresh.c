/* Refreshes a mirror on a worker thread, with a progress line, while the main thread goes on querying it.
 *
 *     cc refresh.c $(pkg-config --cflags --libs odp) -o refresh && ./refresh sap.db "SELECT count(*) FROM orders"
 *
 * It prints the query's first value whenever that changes. Ctrl-C stops the refresh, and leaves each table whole. */
#include <odp.h>
#include <pthread.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

/* A sync locks the file for a moment as it starts and ends. */
enum { LOCK_WAIT_MS = 30000, QUERY_EVERY_MS = 100, ANSWER_BYTES = 256 };

typedef struct refresh {
    odp_handle *mirror;
    odp_code code;
    atomic_bool has_ended;
} refresh;

static atomic_bool is_cancelled;

static void on_interrupt(int number)
{
    (void)number;
    is_cancelled = 1;
}

/* These three run on the worker thread. An app would post to its window from here. */
static int must_stop(void *context)
{
    (void)context;
    return is_cancelled;
}

static void show_progress(void *context, const char *table, const char *activity, int64_t rows, int64_t elapsed_ms)
{
    (void)context;
    fprintf(stderr, "%s: %s, %lld rows, %.1fs    \r", table ? table : "mirror", activity, (long long)rows,
            (double)elapsed_ms / 1000);
}

static void show_notice(void *context, const char *table, const char *text)
{
    (void)context;
    fprintf(stderr, "%s: %s\n", table ? table : "mirror", text);
}

static void *run_refresh(void *context)
{
    refresh *job = context;
    job->code = odp_sync(job->mirror, NULL, NULL);
    job->has_ended = 1;
    return NULL;
}

/* Each statement ends before the next begins, since a sync cannot start while a read is open. */
static void show_answer(sqlite3 *db, const char *sql, char *shown)
{
    sqlite3_stmt *select;
    char answer[ANSWER_BYTES];
    int rc = sqlite3_prepare_v2(db, sql, -1, &select, NULL);
    if (rc == SQLITE_OK) rc = sqlite3_step(select);
    const char *value = rc == SQLITE_ROW ? (const char *)sqlite3_column_text(select, 0) : sqlite3_errmsg(db);
    snprintf(answer, sizeof answer, "%s", value ? value : "NULL");
    sqlite3_finalize(select);
    if (strcmp(answer, shown) == 0) return;
    memcpy(shown, answer, sizeof answer);
    printf("%s\n", answer);
    fflush(stdout);
}

static void show_outcome(const refresh *job)
{
    odp_table_result table = {.size = sizeof table};
    fputc('\n', stderr);
    for (size_t i = 0; odp_table_result_at(job->mirror, i, &table); i++)
        fprintf(stderr, "%s: %s; %lld loaded, %lld inserted, %lld updated, %lld deleted\n", table.table, table.result,
                (long long)table.loaded, (long long)table.inserted, (long long)table.updated, (long long)table.deleted);
    if (job->code != ODP_DONE) fprintf(stderr, "%s\n%s\n", odp_message(job->mirror), odp_remedy_text(job->mirror));
}

static int query_while_refreshing(sqlite3 *db, const char *sql, refresh *job)
{
    pthread_t worker;
    char shown[ANSWER_BYTES] = "";
    show_answer(db, sql, shown);
    if (pthread_create(&worker, NULL, run_refresh, job) != 0) return ODP_FAILED;
    for (; !job->has_ended; sqlite3_sleep(QUERY_EVERY_MS)) show_answer(db, sql, shown);
    pthread_join(worker, NULL);
    show_answer(db, sql, shown);
    show_outcome(job);
    return (int)job->code;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("Usage: refresh MIRROR SQL\n", stderr);
        return ODP_WRONG_USE;
    }
    odp_handle_options options = {
        .size = sizeof options, .cancel = must_stop, .progress = show_progress, .notice = show_notice};
    refresh job = {.mirror = odp_open(argv[1], &options)};
    sqlite3 *db = NULL;
    int code = ODP_FAILED;
    signal(SIGINT, on_interrupt);
    /* Opened for writing, so that it can tidy SQLite's log away if it is the last to close. */
    int rc = sqlite3_open_v2(argv[1], &db, SQLITE_OPEN_READWRITE, NULL);
    if (rc == SQLITE_OK) rc = sqlite3_busy_timeout(db, LOCK_WAIT_MS);
    if (rc == SQLITE_OK) rc = odp_register(db);
    if (rc == SQLITE_OK)
        code = query_while_refreshing(db, argv[2], &job);
    else
        fprintf(stderr, "%s: %s\n", argv[1], sqlite3_errstr(rc));
    sqlite3_close(db);
    odp_close(job.mirror);
    return code;
}
