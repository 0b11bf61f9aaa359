#include "query/context.h"

#include <stdarg.h>
#include <stdio.h>

#include "core/os/clock.h"

enum { MOST_STEPS = 500000, PULSE_MS = 10 };

odp_status odp_attempt(odp_query *query, void (*work)(odp_query *query, void *argument), void *argument)
{
    jmp_buf way_out;
    jmp_buf *outer = query->way_out;
    int depth = query->depth;
    query->way_out = &way_out;
    if (setjmp(way_out) == 0) {
        work(query, argument);
        query->failure.status = ODP_OK;
    }
    query->way_out = outer;
    query->depth = depth;
    return query->failure.status;
}

void odp_abandon(odp_query *query)
{
    longjmp(*query->way_out, 1);
}

void odp_decline(odp_query *query, const char *format, ...)
{
    char reason[300];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    odp_error_set(&query->failure, ODP_DECISION, "%s", reason);
    odp_abandon(query);
}

void *odp_make(odp_query *query, size_t bytes)
{
    void *memory = odp_arena_alloc(&query->arena, bytes);
    if (memory) return memset(memory, 0, bytes);
    (void)odp_fail_memory(&query->failure);
    odp_abandon(query);
}

char *odp_make_text(odp_query *query, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    char *copy = odp_arena_text(&query->arena, text);
    sqlite3_free(text);
    if (copy) return copy;
    (void)odp_fail_memory(&query->failure);
    odp_abandon(query);
}

char *odp_make_listed(odp_query *query, const char *list, const char *item)
{
    query->steps += (int)(strlen(list) / 100);
    return odp_make_text(query, "%s%s%s", list, *list ? ", " : "", item);
}

odp_value odp_make_blob(odp_query *query)
{
    const char *bytes = odp_buf_text(&query->text);
    size_t size = query->text.size;
    odp_require(query, odp_buf_check(&query->text, &query->failure));
    return odp_bytes(ODP_BLOB, memcpy(odp_make(query, size), bytes, size), size);
}

char *odp_make_column_text(odp_query *query, sqlite3_stmt *statement, int column)
{
    odp_value value;
    odp_require(query, odp_db_column(statement, column, &value, &query->failure));
    return odp_make_text(query, "%s", value.kind == ODP_TEXT ? value.bytes : "");
}

int odp_list_add(odp_query *query, odp_list *list, void *item)
{
    if (list->count == list->capacity) {
        int capacity = 2 * list->capacity + 2;
        void **items = odp_make(query, (size_t)capacity * sizeof *items);
        if (list->count) memcpy(items, list->items, (size_t)list->count * sizeof *items);
        list->items = items;
        list->capacity = capacity;
    }
    list->items[list->count] = item;
    return list->count++;
}

int odp_list_find(const odp_list *list, const void *item)
{
    for (int i = 0; i < list->count; i++)
        if (list->items[i] == item) return i;
    return -1;
}

int odp_list_include(odp_query *query, odp_list *list, void *item)
{
    int place = odp_list_find(list, item);
    return place >= 0 ? place : odp_list_add(query, list, item);
}

void odp_count_step(odp_query *query)
{
    if (++query->steps > MOST_STEPS) odp_decline(query, "the statement is too large, with its views written out");
}

void *odp_make_resource(odp_query *query, odp_cleanup **owner, size_t bytes, void (*release)(void *resource))
{
    odp_cleanup *cleanup = odp_make(query, sizeof *cleanup);
    *cleanup = (odp_cleanup){release, odp_make(query, bytes), *owner};
    *owner = cleanup;
    return cleanup->resource;
}

void odp_release_since(odp_cleanup **owner, const odp_cleanup *mark)
{
    for (; *owner != mark; *owner = (*owner)->older) (*owner)->release((*owner)->resource);
}

static void finalize(void *resource)
{
    sqlite3_finalize(*(sqlite3_stmt **)resource);
}

sqlite3_stmt *odp_make_statement(odp_query *query, odp_cleanup **owner, sqlite3 *db, const char *sql)
{
    sqlite3_stmt **statement = odp_make_resource(query, owner, sizeof *statement, finalize);
    odp_require(query, odp_db_prepare(db, statement, &query->failure, "%s", sql));
    return *statement;
}

bool odp_next_row(odp_query *query, sqlite3_stmt *statement)
{
    bool has_row;
    odp_require(query, odp_db_step(statement, &has_row, &query->failure));
    return has_row;
}

odp_status odp_query_check_interrupt(odp_query *query, odp_error *err)
{
    ODP_TRY(odp_cancel_check(&query->options.cancel, err));
    int64_t now_ms = odp_clock_steady_ms();
    if (now_ms < query->pulse_due_ms) return ODP_OK;
    bool is_first = query->pulse_due_ms == 0;
    query->pulse_due_ms = now_ms + PULSE_MS;
    if (is_first) return ODP_OK;
    /* A host's progress handler is called by the count of SQLite's steps, so this takes some thousands. */
    if (!query->pulse)
        ODP_TRY(odp_db_prepare(
            query->db, &query->pulse, err,
            "WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200) SELECT max(i) FROM n"));
    return odp_db_run(query->pulse, err);
}
