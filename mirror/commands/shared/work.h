/* work.h - sets up a job on one table for a command, and tells the person how it goes. */
#pragma once

#include "commands/command.h"
#include "sync/job.h"
#include "ui/progress.h"

/* --reload and what goes with it. */
extern const cli_option cli_reload_options[];

typedef struct cli_work {
    sync_job job;
    cli_progress progress;
    char label[160];
    const char *activity;
    int64_t started_ms;
} cli_work;

/* Loads the table and numbers the sync. cli_work_close is due even if this fails. */
odp_status cli_work_open(cli_work *work, odp_mirror *mirror, const char *table, odp_error *err);
void cli_work_take_reload_options(cli_work *work, const cli_call *call);
/* Whether the job has stored a first load or changed rows, even if it failed later. */
bool cli_work_has_changed(const cli_work *work);
/* Prints one line on what the job has done. */
void cli_work_report(const cli_work *work);
/* Puts the table's name before an error, and returns `rc`. The job's client is not closed. */
odp_status cli_work_close(cli_work *work, odp_status rc, odp_error *err);

/* The tables that the arguments after the file name, each once and spelled as stored; or all of the mirror's. */
odp_status cli_chosen_tables(const cli_call *call, const odp_mirror *mirror, odp_names *names, odp_error *err);
