/* apply.h - the one path by which staged records reach a table, whatever its storage and apply mode. */
#pragma once

#include "store/sort/sorter.h"
#include "sync/apply/fold.h"
#include "sync/watcher.h"

typedef struct odp_counts {
    int64_t loaded, inserted, updated, deleted;
} odp_counts;

typedef struct odp_application {
    odp_table *table; /* with the plan's fields, unless it has no rows yet */
    const odp_plan *plan;
    odp_folding how;       /* a load also deletes the rows that it lacks */
    const bool *is_new;    /* per column: the stored rows have no values for it. NULL if there are no rows yet. */
    bool is_snapshot;      /* a load that no delta will follow */
    odp_classifier *delta; /* that has read the records, if they are a delta */
    odp_delta_facts facts;
    int64_t sync;
    const odp_cancel *cancel;
    const odp_watcher *watcher;
    odp_counts *counts; /* added to */
} odp_application;

/* Within the caller's transaction. Records the history; saving the table is up to the caller. */
odp_status odp_apply_records(const odp_application *application, odp_sorter *records, odp_error *err);
