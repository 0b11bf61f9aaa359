#include "commands/shared/feeding.h"
#include "commands/shared/mirror.h"
#include "schedule/scheduler.h"
#include "store/history/labels.h"
#include "ui/print.h"

static odp_status add_label(const cli_call *call, odp_mirror *mirror, const cli_tasks *tasks, odp_error *err)
{
    const char *label = cli_text(call, "label");
    int64_t sync;
    for (const cli_task *task = tasks->items; task < tasks->items + tasks->count; task++)
        ODP_TRY(odp_round_check_labelled(task->name, task->has_old_rows, task->has_paused, err));
    ODP_TRY(odp_round_label(mirror, label, &sync, err));
    (cli_given(call, "json") ? cli_note : cli_print)("%s names sync %lld", label, (long long)sync);
    return ODP_OK;
}

/* One table's failure leaves the others to go on. */
static odp_status run_once(const cli_call *call, odp_mirror *mirror, cli_jobs *pool, cli_tasks *tasks, odp_error *err)
{
    const char *label = cli_text(call, "label");
    if (label) ODP_TRY(odp_label_check(mirror->db, label, err));
    if (tasks->count == 0) cli_note("the mirror has no tables; odp-mirror add gives it one");
    for (int i = 0; i < tasks->count; i++) tasks->items[i].is_waiting = true;
    ODP_TRY(cli_jobs_run_round(pool, err));
    odp_status worst = cli_tasks_worst(tasks);
    if (worst != ODP_OK) return cli_reported(worst, err);
    return label ? add_label(call, mirror, tasks, err) : ODP_OK;
}

static odp_status run(const cli_call *call, odp_error *err)
{
    cli_schedule schedule;
    odp_mirror *mirror;
    cli_tasks tasks = {0};
    cli_jobs *pool = NULL;
    ODP_TRY(cli_schedule_read(call, &schedule, err));
    ODP_TRY(cli_feed_check(call, cli_text(call, "feed"), err));
    odp_status rc = cli_mirror_open(call, ODP_ACCESS_WRITE, &mirror, err);
    if (rc == ODP_OK) rc = cli_tasks_read(call, mirror, &tasks, err);
    if (rc == ODP_OK) rc = cli_jobs_open(call, mirror, &tasks, &pool, err);
    if (rc == ODP_OK)
        rc = cli_has_schedule(call) ? cli_scheduler_run(call, &schedule, pool, &tasks, err)
                                    : run_once(call, mirror, pool, &tasks, err);
    cli_jobs_close(pool);
    odp_arena_free(&tasks.arena);
    odp_mirror_close(mirror);
    if (rc != ODP_INTERRUPTED || !cli_has_schedule(call)) return rc;
    cli_note("the schedule has stopped, as asked");
    return ODP_OK;
}

static const cli_option options[] = {
    {.name = "label",
     .kind = CLI_TEXT,
     .placeholder = "NAME",
     .help = "Name the state after this sync, for --as-of, if all tables succeed. A label covers every loaded table, "
             "so all of those are synced"},
    {.name = "max-rows",
     .kind = CLI_COUNT,
     .placeholder = "N",
     .help = "Pause a load at the end of the page that reaches N rows"},
    {.name = "jobs", .kind = CLI_COUNT, .placeholder = "N", .help = "Extract up to N different services at once"},
    {.name = "json", .kind = CLI_FLAG, .help = "Print one JSON object for each table and sync"},
    {.name = "progress", .kind = CLI_FLAG, .help = "With --json, also print objects that count the rows meanwhile"},
    {.name = "feed",
     .kind = CLI_TEXT,
     .placeholder = "TARGET",
     .help = "After each table's sync, send its changes there, as the feed command does"},
    {0},
};

const cli_command cli_sync = {
    .name = "sync",
    .synopsis = "FILE [TABLE...]",
    .summary = "Load tables, or bring them up to date",
    .description = "The first sync of a table loads it, and later ones apply what has changed in SAP. Whatever stops a "
                   "sync, each table stays whole, and the next sync goes on from there.\n\n"
                   "With --every or --cron it keeps running until Ctrl-C or SIGTERM. A table that fails is tried "
                   "again, one that needs a decision is set aside, and a refused logon ends the run.",
    .example = "odp-mirror sync sap.db\n"
               "odp-mirror sync sap.db orders --reload\n"
               "odp-mirror sync sap.db --every 15m --jobs 2\n"
               "odp-mirror sync sap.db --cron \"0 2 * * *\" --window 2h",
    .min_arguments = 1,
    .max_arguments = CLI_UNLIMITED,
    .options = {options, cli_schedule_options, cli_reload_options, cli_feed_options},
    .run = run,
};
