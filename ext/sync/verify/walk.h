/* walk.h - walks the mirror's rows beside SAP's, key by key. */
#pragma once

#include "sync/job.h"

typedef struct odp_walk {
    const odp_job *job;
    const odp_plan *plan;           /* an upsert or a sum */
    odp_stream *records[ODP_SIDES]; /* with the plan's fields, in key order */
    bool allows_duplicates;
    bool copies_may_add_up; /* equal records for one key are either repeats of a row or its parts */
    bool totals_are_rows;   /* where SAP has one row for a group, its other fields are compared too */
} odp_walk;

/* Fills in the diagnosis's rows, findings, examples and totals. */
odp_status odp_walk_compare(const odp_walk *walk, odp_diagnosis *diagnosis, odp_error *err);
