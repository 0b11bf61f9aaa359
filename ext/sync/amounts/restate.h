/* restate.h - takes rows whose amounts are under one rule to another: a table's, or those that wait to be applied. */
#pragma once

#include "sync/job.h"

/* Within the caller's transaction. Takes the table from the job's `stored_amounts` to `wanted`, and records that in the
 * history like any other change, so that feeds pass it on. Storing the terms is up to the caller. */
odp_status odp_restate_table(odp_job *job, odp_amount_terms *wanted, odp_error *err);

/* Within the caller's transaction. Replaces the extraction's sorter by one whose records are under the plan's rule, and
 * judges the filters on amounts again. */
odp_status odp_restate_staged(odp_extraction *extraction, const odp_amount_rule *held, odp_error *err);

/* Once the terms are stored: says what has changed about amounts, and makes them the job's `stored_amounts`. */
void odp_job_tell_of_amounts(odp_job *job, const odp_amount_terms *terms);
