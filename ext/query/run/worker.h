/* worker.h - takes a task's rows through a plan's filters and joins, into groups or a result. One thread uses it at a
 * time, and it never touches the connection. */
#pragma once

#include "query/run/tally.h"

/* Blocks whose bytes have been fetched. */
typedef struct odp_fetched {
    odp_block *blocks;
    int count;
} odp_fetched;

typedef struct odp_work {
    odp_fetched fetched[ODP_MOST_SOURCES]; /* by source */
    uint32_t first_row, row_count;         /* where the scanned source is in memory */
    odp_value after, up_to;                /* under a group prefix, the prefixes that it takes; NULL for an open end */
    odp_rows *result;
} odp_work;

typedef struct odp_worker odp_worker;

/* `stop` is asked between chunks. On failure *worker is NULL. */
odp_status odp_worker_open(const odp_plan *plan, odp_cancel stop, odp_worker **worker, odp_error *err);
void odp_worker_close(odp_worker *worker); /* accepts NULL */

/* A worker's tasks must come in the order of the rows. */
odp_status odp_worker_run(odp_worker *worker, odp_work *work, odp_error *err);
/* Makes it fail each later task at once. */
void odp_worker_fail(odp_worker *worker, const odp_error *err);
/* After all tasks: sends on the rows that a join has not marked. */
odp_status odp_worker_run_unmarked(odp_worker *worker, odp_rows *result, odp_error *err);
/* The groups that its tasks have left unfinished. */
odp_tally *odp_worker_groups(odp_worker *worker);
/* Adds to `result` what the plan wants of the groups. */
odp_status odp_worker_emit(odp_worker *worker, odp_tally *groups, odp_rows *result, odp_error *err);
