/* context.h - what the stages of one query share. Reading and planning allocate from one arena and register what else
 * they hold, so that odp_decline can leave from any depth of their recursion. It never leaves through a frame of SQLite
 * or of a worker thread: all code in run/ returns a status instead. */
#pragma once

#include <setjmp.h>

#include "core/db.h"
#include "query/query.h"
#include "query/run/budget.h"

/* Pointers, in the arena. Starts zeroed. */
typedef struct odp_list {
    void **items;
    int count, capacity;
} odp_list;

typedef struct odp_cleanup {
    void (*release)(void *resource);
    void *resource;
    struct odp_cleanup *older;
} odp_cleanup;

struct odp_query {
    sqlite3 *db;
    odp_query_options options;
    odp_arena arena;
    odp_budget budget;
    jmp_buf *way_out;
    odp_error failure; /* why that was taken; ODP_DECISION for a plain refusal */
    int steps;         /* bounds the work on views and aliases that multiply */
    struct odp_node *tree;
    bool only_inspects;   /* nothing will be rewritten, so all that matters is what each name stands for */
    long parameter_count; /* the highest number among those of the statement */
    int rewritings;       /* above 0 while the tree is half rewritten */
    int depth;            /* of the planner's recursion */
    odp_cleanup *lasting; /* released when the query closes */
    odp_cleanup *passing; /* released when the summary in hand has been made or declined */
    odp_list relations, functions, held_databases;
    odp_list definitions; /* odp_definition, which printed text names by their place here */
    odp_list summaries;   /* odp_rows, which the rewritten text names by their place here */
    sqlite3 *calculator;
    sqlite3_stmt *pulse; /* fails once the host wants to stop */
    int64_t pulse_due_ms;
    sqlite3_stmt *statement;
    odp_buf text; /* for printing */
    odp_buf explanation;
};

/* Whether a failure ends the query. Any other is left for SQLite to meet by itself, and to put into its own words. */
static inline bool odp_ends_query(odp_status rc)
{
    return rc == ODP_NOMEM || rc == ODP_INTERRUPTED;
}

/* Runs `work`, and returns the status with which it was left. */
odp_status odp_attempt(odp_query *query, void (*work)(odp_query *query, void *argument), void *argument);
/* Leaves the innermost attempt. The reason completes "left to SQLite: ". */
_Noreturn void odp_decline(odp_query *query, const char *format, ...) ODP_PRINTF(2, 3);
/* Leaves it with query->failure as it stands. */
_Noreturn void odp_abandon(odp_query *query);

/* For a call that was given &query->failure. */
static inline void odp_require(odp_query *query, odp_status rc)
{
    if (rc != ODP_OK) odp_abandon(query);
}

/* These never return NULL. The memory is zeroed, and the formats are SQLite's. */
void *odp_make(odp_query *query, size_t bytes) __attribute__((returns_nonnull));
char *odp_make_text(odp_query *query, const char *format, ...) __attribute__((returns_nonnull));
/* The list with a comma and the item after it; for an empty list, the item. */
char *odp_make_listed(odp_query *query, const char *list, const char *item);
/* A copy of what query->text holds. */
odp_value odp_make_blob(odp_query *query);
/* A copy of a text column, with "" for NULL. */
char *odp_make_column_text(odp_query *query, sqlite3_stmt *statement, int column);

/* Returns the item's place. */
int odp_list_add(odp_query *query, odp_list *list, void *item);
/* The same, unless the list has the item already. */
int odp_list_include(odp_query *query, odp_list *list, void *item);
int odp_list_find(const odp_list *list, const void *item); /* -1 if it is not there */

void odp_count_step(odp_query *query);
/* Returns zeroed memory, which will be passed to `release`. */
void *odp_make_resource(odp_query *query, odp_cleanup **owner, size_t bytes, void (*release)(void *resource));
/* Releases, newest first, what was registered after `mark`. */
void odp_release_since(odp_cleanup **owner, const odp_cleanup *mark);
/* The statement is finalized with the rest of what `owner` holds. */
sqlite3_stmt *odp_make_statement(odp_query *query, odp_cleanup **owner, sqlite3 *db, const char *sql);
bool odp_next_row(odp_query *query, sqlite3_stmt *statement);

/* Fails once the user has asked to stop. Only for the connection's thread. */
odp_status odp_query_check_interrupt(odp_query *query, odp_error *err);
