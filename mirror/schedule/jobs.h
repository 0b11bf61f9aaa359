/* jobs.h - the jobs of `sync --jobs`: threads that share the tasks of a round, one service to a thread at a time. */
#pragma once

#include "schedule/task.h"

typedef struct cli_jobs cli_jobs;

/* The mirror is open for writing. It and the tasks outlive the pool. On failure *pool is NULL. */
odp_status cli_jobs_open(const cli_call *call, odp_mirror *mirror, cli_tasks *tasks, cli_jobs **pool, odp_error *err);
void cli_jobs_close(cli_jobs *pool); /* accepts NULL */

/* Runs the waiting tasks under one sync number, and each keeps its own status. Fails only for what has stopped all
 * jobs, such as a refused logon. */
odp_status cli_jobs_run_round(cli_jobs *pool, odp_error *err);
