/* work.h - lends the engine what it needs for one table, and tells the person how it goes. */
#pragma once

#include "commands/shared/systems.h"
#include "sync/round.h"
#include "ui/progress.h"

/* --reload and what goes with it. */
extern const cli_option cli_reload_options[];

typedef struct cli_work {
    odp_engine engine;
    odp_outcome outcome;
    cli_progress progress;
    char label[160];
    const char *activity;
    int64_t started_ms;
    bool prints_progress; /* as JSON lines, in place of the redrawn one */
    int64_t printed_ms;
} cli_work;

/* The engine takes its clients from `systems`, unless the caller then sets another way. */
void cli_work_open(cli_work *work, odp_mirror *mirror, cli_systems *systems);
odp_sync_options cli_reload_options_read(const cli_call *call);
/* Prints one line on what was done. */
void cli_work_report(const cli_work *work);
/* Puts the table's name before an error, and returns `rc`. */
odp_status cli_work_close(cli_work *work, odp_status rc, odp_error *err);

/* The tables that the arguments after the file name, each once and spelled as stored; or all of the mirror's. */
odp_status cli_chosen_tables(const cli_call *call, const odp_mirror *mirror, odp_names *names, odp_error *err);
