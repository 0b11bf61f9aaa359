/* transition.h - takes a table's stored rows from its contract to the plan's, in the ways that the comparison allows.
 */
#pragma once

#include "sync/job.h"

/* Fails with ODP_DECISION if only a reload can do it. */
odp_status odp_transition_check(odp_job *job, odp_error *err);
odp_status odp_fail_unfit(const char *why, odp_error *err);
/* Once records have been read for the stored rows: sets the form in the plan's terms, or fails with ODP_DECISION. */
odp_status odp_transition_settle_amounts(odp_job *job, odp_error *err);
/* For a comparison that has passed. One transaction, which also gives the table the job's settings. */
odp_status odp_transition(odp_job *job, odp_error *err);
