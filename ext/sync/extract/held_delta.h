/* held_delta.h - a delta that was read whole and waits for an answer about its amounts. SAP may not serve it twice, so
 * its records stay in odp_stage, and the rest in the member `held` of the table's contract. Whatever stores the
 * contract anew lets go of it, and the delta is then asked for again. */
#pragma once

#include "sync/job.h"

/* What applying a delta takes beside its extraction. */
typedef struct odp_served_delta {
    const char *next_token;
    const char *asked_at; /* by our clock */
    bool is_exact;        /* a delta from that token brings none of these records again */
    bool is_repeat;       /* SAP listed a newer token than ours just before the request */
} odp_served_delta;

/* Stores the evidence of the plan's terms with the table, and unless `extraction` is NULL, its records, which are under
 * `form`. A transaction of its own. */
odp_status odp_delta_hold(odp_job *job, odp_extraction *extraction, odp_form form, const odp_served_delta *served,
                          odp_error *err);
odp_status odp_delta_is_held(const odp_table *table, bool *is_held, odp_error *err);
/* Opens the extraction on the held records, if there are some that fit the plan. *rule is what they are under. */
odp_status odp_delta_take_held(odp_job *job, odp_extraction *extraction, odp_amount_rule *rule,
                               odp_served_delta *served, bool *is_taken, odp_error *err);
/* Deletes the records, within the caller's transaction. */
odp_status odp_delta_drop_held(const odp_table *table, odp_error *err);
/* The records' owner in odp_stage. Its negative owns the keys that the delta has touched. */
int64_t odp_delta_held_owner(const odp_table *table);
