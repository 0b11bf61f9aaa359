/* walk.h - walks the mirror's rows beside SAP's, key by key. */
#pragma once

#include "sync/verify/verify.h"

typedef struct sync_walk {
    const sync_job *job;
    const sync_plan *plan;           /* an upsert or a sum */
    odp_stream *records[SYNC_SIDES]; /* with the plan's fields, in key order */
    bool allows_duplicates;
} sync_walk;

/* Fills in the diagnosis's rows, findings, examples and totals. */
odp_status sync_walk_compare(const sync_walk *walk, sync_diagnosis *diagnosis, odp_error *err);

/* Whether a load would have read this row. */
bool sync_inside_load_filter(const sync_plan *plan, odp_row row);
