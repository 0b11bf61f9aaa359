/* plan.h - how a query will scan a live table. A plan's text says what is sent, for EXPLAIN QUERY PLAN, and after a #
 * holds the columns and terms. Its number is how many arguments, a LIMIT and perhaps an OFFSET, add up to $top. */
#pragma once

#include "sql/live/columns.h"
#include "store/scan/terms.h"

/* Starts zeroed. */
typedef struct odp_live_plan {
    odp_live_columns columns;
    odp_terms terms;               /* on the chosen columns, by their places */
    int arguments[ODP_MOST_TERMS]; /* for each term, which of xFilter's arguments is its own */
} odp_live_plan;

int odp_live_best_index(sqlite3_vtab *base, sqlite3_index_info *info);

odp_status odp_live_plan_read(odp_live_plan *plan, const odp_live_table *table, const char *text, odp_error *err);
/* Binds the terms to xFilter's arguments, and lists their own in `taken`. */
odp_status odp_live_plan_bind(odp_live_plan *plan, const odp_live_table *table, sqlite3_value **arguments,
                              sqlite3_value **taken, odp_error *err);
void odp_live_plan_free(odp_live_plan *plan);

/* The $top for these values of LIMIT and OFFSET, or 0 for none. */
int64_t odp_live_top(const odp_live_table *table, sqlite3_value **values, int count);
