/* apply.h - the one path by which staged records reach a table, whatever its storage. */
#pragma once

#include "store/sort/sorter.h"
#include "store/tables/table.h"
#include "sync/apply/fold.h"
#include "sync/watcher.h"

typedef struct sync_counts {
    int64_t loaded, inserted, updated, deleted;
} sync_counts;

typedef struct sync_application {
    odp_table *table; /* with the plan's fields, unless it has no rows yet */
    const sync_plan *plan;
    sync_folding how; /* a load also deletes the rows that it lacks */
    int first_new_slot;
    int64_t sync;
    const odp_cancel *cancel;
    const sync_watcher *watcher;
    sync_counts *counts; /* added to */
} sync_application;

/* Within the caller's transaction. Records the history; saving the table is up to the caller. */
odp_status sync_apply_records(const sync_application *application, odp_sorter *records, odp_error *err);
