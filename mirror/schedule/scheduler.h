/* scheduler.h - keeps `sync` running under --every or --cron. */
#pragma once

#include "schedule/jobs.h"

extern const cli_option cli_schedule_options[];

bool cli_has_schedule(const cli_call *call);
/* Also finds options that do not go together, with or without a schedule. */
odp_status cli_schedule_read(const cli_call *call, cli_schedule *schedule, odp_error *err);
/* Returns only with a failure, or with ODP_INTERRUPTED when asked to stop. */
odp_status cli_scheduler_run(const cli_call *call, const cli_schedule *schedule, cli_jobs *pool, cli_tasks *tasks,
                             odp_error *err);
