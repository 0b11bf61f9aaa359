/* query.h - speeds up a SELECT. The parts of it that scan, join and group compressed tables are computed here, as
 * summaries, and SQLite runs the rest of the statement on their rows. What is not fully understood is left to SQLite.
 */
#pragma once

#include "core/error.h"
#include "core/memory.h"
#include "core/value.h"

enum {
    ODP_QUERY_MOST_BYTES = 1 << 20, /* of a statement or a view */
    ODP_QUERY_MOST_NESTING = 200,
};

typedef struct odp_query_options {
    const char *database; /* the only one in which a table's bare name is looked up, or NULL for all */
    odp_cancel cancel;    /* besides sqlite3_interrupt */
    void (*progress)(void *context, const char *table, int64_t rows_read); /* may be NULL */
    void *context;
    /* The values of the statement's parameters: [0] is for the one that SQLite numbers 1, whether it is written :NAME
     * or ?. They are borrowed until the query closes, and are bound, never pasted. The caller binds them to its own
     * statement too, which runs where odp_query_statement is NULL. */
    const odp_value *parameters;
    int parameter_count;
} odp_query_options;

typedef struct odp_query odp_query;

/* Prepares SQL as it is, and refuses all but one SELECT with no parameters. On failure *statement is NULL. */
odp_status odp_query_prepare(sqlite3 *db, const char *sql, sqlite3_stmt **statement, odp_error *err);
/* The same for one that may have parameters. */
odp_status odp_query_prepare_unbound(sqlite3 *db, const char *sql, sqlite3_stmt **statement, odp_error *err);

/* Computes the summaries of a statement that SQLite has accepted. On failure *query is NULL. */
odp_status odp_query_open(sqlite3 *db, const char *sql, const odp_query_options *options, odp_query **query,
                          odp_error *err);
/* The statement that yields the rows, which the query owns. NULL if the one that was given should run instead.
 * Its column names and declared types may differ from that one's. */
sqlite3_stmt *odp_query_statement(const odp_query *query);
/* Binds the parameters and the summaries to another statement, which holds the text of the one that yields the rows,
 * with no parameter of its own before that text. */
odp_status odp_query_bind(const odp_query *query, sqlite3_stmt *statement, odp_error *err);
/* A line for each SELECT that reads a table: what was sped up, or what stood in the way. */
const char *odp_query_explanation(odp_query *query);
void odp_query_close(odp_query *query); /* accepts NULL */

/* Tells how each of a statement's `count` columns compares, as far as that is known: with the declared type that gives
 * its affinity, and its collation. Either may be NULL. The texts are in the arena. */
odp_status odp_query_describe(sqlite3 *db, const char *sql, int count, const char **types, const char **collations,
                              odp_arena *arena, odp_error *err);

/* What keeps a virtual table from judging a comparison by the value that it is given. */
typedef struct odp_query_hazards {
    bool has_row_lookup;          /* SQLite may look up the parts of (A, B) IN (...) */
    bool compares_text_as_number; /* a text column meets a text of numeric affinity */
} odp_query_hazards;

/* Clears the hazards that the statement proves not to have. One that is not understood keeps them all. */
odp_status odp_query_rule_out(sqlite3 *db, const char *sql, odp_query_hazards *hazards, odp_error *err);

/* For a statement that is stored in `database`, and so may come from anyone. Fails unless it reads only that file's
 * tables and calls only harmless functions. The caller frees *qualified, which names the database of each table. */
odp_status odp_query_vet(sqlite3 *db, const char *database, const char *sql, char **qualified, odp_error *err);
