/* syncing.h - the syncs that a command line asks for, once or on a schedule, for `sync` and for `run`. */
#pragma once

#include "schedule/scheduler.h"

/* --label, --jobs and the like. A command also declares those for schedules, reloads and feeds. */
extern const cli_option cli_sync_options[];

/* Checks the options, before any work is done. */
odp_status cli_syncing_check(const cli_call *call, cli_schedule *schedule, odp_error *err);
/* Syncs the tables that the arguments after the file name, or all. The sequel, unless NULL, follows each round that
 * leaves no table failed, and sets any label itself. A schedule that is asked to stop ends well. */
odp_status cli_syncing_run(const cli_call *call, const cli_schedule *schedule, odp_mirror *mirror, cli_sequel *sequel,
                           odp_error *err);
/* Does nothing without --label. */
odp_status cli_syncing_label(const cli_call *call, odp_mirror *mirror, const cli_tasks *tasks, odp_error *err);
