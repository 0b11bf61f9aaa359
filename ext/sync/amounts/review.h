/* review.h - works out the terms that rows are to be under, from those that they are under, the user's answer and the
 * decimals that the mirror knows by now. It needs no SAP and changes nothing. */
#pragma once

#include "sync/job.h"

/* The decimals for the job's table: those that the mirror has, or else its system's own in `known`, or the standard. */
odp_status odp_job_currencies(odp_job *job, const odp_currencies *known, odp_currencies *list, odp_error *err);

/* Rows that can be read once more, should their evidence be needed. */
typedef struct odp_reviewed {
    const odp_schema *schema;
    bool filters_amounts;
    int64_t stage_owner; /* 0 for the table's own rows */
    unsigned kept_ops;
} odp_reviewed;

/* Outside a transaction. Takes `terms` from those of the rows to the settled ones, or fails with ODP_DECISION and
 * leaves the evidence in them. */
odp_status odp_amounts_review(odp_job *job, const odp_reviewed *rows, odp_amount_terms *terms, odp_error *err);
/* The same for the table's own rows and terms. */
odp_status odp_amounts_review_table(odp_job *job, odp_amount_terms *stored, odp_amount_terms *wanted,
                                    bool *filters_amounts, odp_error *err);

/* Gives the job's plan its terms: for a load, for one that goes on under `staged`, or for the table's rows. */
odp_status odp_amounts_plan(odp_job *job, const odp_contract *staged, bool is_load, odp_error *err);
/* Whether the table holds amounts that the form matters for, in the fields to which the plan applies it. */
odp_status odp_amounts_find_stored(odp_job *job, bool *found, odp_error *err);
