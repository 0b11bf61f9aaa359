/* scheduler.h - keeps `sync` running under --every or --cron. */
#pragma once

#include "schedule/jobs.h"

extern const cli_option cli_schedule_options[];

/* What a command does after a round. */
typedef struct cli_sequel cli_sequel;
struct cli_sequel {
    odp_status (*follow)(cli_sequel *sequel, const cli_tasks *tasks, odp_error *err);
};

bool cli_has_schedule(const cli_call *call);
/* Also finds options that do not go together, with or without a schedule. */
odp_status cli_schedule_read(const cli_call *call, cli_schedule *schedule, odp_error *err);
/* Returns only with a failure, or with ODP_INTERRUPTED when asked to stop. A sequel that fails is reported,
 * and the schedule goes on. */
odp_status cli_scheduler_run(const cli_call *call, const cli_schedule *schedule, cli_jobs *pool, cli_tasks *tasks,
                             cli_sequel *sequel, odp_error *err);
