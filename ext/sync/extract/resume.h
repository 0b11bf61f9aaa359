/* resume.h - makes the rows that a pending load has staged fit the job's settings and today's structure. */
#pragma once

#include "sync/job.h"

/* If they can, it sets *fits, and the job's plan is the one to go on under. Else the load has to start over. */
odp_status odp_resume_plan(odp_job *job, bool *fits, odp_error *err);
/* A load from format 1 has only its settings to show what its rows mean. Call this before those change. */
odp_status odp_checkpoint_settle_contract(odp_job *job, odp_error *err);
/* Notes in the checkpoint, in memory only, that its rows are under the job's plan. */
odp_status odp_checkpoint_take_contract(odp_job *job, odp_error *err);
/* The same for their fields alone. */
odp_status odp_checkpoint_take_fields(odp_job *job, const odp_schema *schema, odp_error *err);
/* As odp_contract_read, for the rows of a pending load. */
odp_status odp_checkpoint_read_contract(const odp_checkpoint *load, const odp_source *source, odp_contract *staged,
                                        odp_error *err);
