/* sync.h - brings one table up to date, by a load, by deltas, or by both. */
#pragma once

#include "sync/job.h"

/* For a job that is connected. */
odp_status odp_job_sync(odp_job *job, odp_error *err);
/* The same, but only as far as it stores what a stop for amounts has left: a whole load, or a delta. */
odp_status odp_job_store_stopped(odp_job *job, odp_error *err);
/* Notes a failure in the stored table, and clears what a delta had staged. Failing to is harmless. */
void odp_job_note_failure(const odp_job *job, const odp_error *failure);
