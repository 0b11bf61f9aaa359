#include "schedule/syncing.h"

#include "commands/shared/feeding.h"
#include "store/history/labels.h"
#include "ui/print.h"

const cli_option cli_sync_options[] = {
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

odp_status cli_syncing_check(const cli_call *call, cli_schedule *schedule, odp_error *err)
{
    ODP_TRY(cli_schedule_read(call, schedule, err));
    return cli_feed_check(call, cli_text(call, "feed"), err);
}

odp_status cli_syncing_label(const cli_call *call, odp_mirror *mirror, const cli_tasks *tasks, odp_error *err)
{
    const char *label = cli_text(call, "label");
    int64_t sync;
    if (!label) return ODP_OK;
    for (const cli_task *task = tasks->items; task < tasks->items + tasks->count; task++)
        ODP_TRY(odp_round_check_labelled(task->name, task->has_old_rows, task->has_paused, err));
    ODP_TRY(odp_round_label(mirror, label, &sync, err));
    (cli_given(call, "json") ? cli_note : cli_print)("%s names sync %lld", label, (long long)sync);
    return ODP_OK;
}

/* One table's failure leaves the others to go on. */
static odp_status run_once(const cli_call *call, odp_mirror *mirror, cli_jobs *pool, cli_tasks *tasks,
                           cli_sequel *sequel, odp_error *err)
{
    const char *label = cli_text(call, "label");
    if (label) ODP_TRY(odp_label_check(mirror->db, label, err));
    if (tasks->count == 0) cli_note("the mirror has no tables; odp-mirror add gives it one");
    for (int i = 0; i < tasks->count; i++) tasks->items[i].is_waiting = true;
    ODP_TRY(cli_jobs_run_round(pool, err));
    odp_status worst = cli_tasks_worst(tasks);
    if (worst != ODP_OK) return cli_reported(worst, err);
    return sequel ? sequel->follow(sequel, tasks, err) : cli_syncing_label(call, mirror, tasks, err);
}

odp_status cli_syncing_run(const cli_call *call, const cli_schedule *schedule, odp_mirror *mirror, cli_sequel *sequel,
                           odp_error *err)
{
    cli_tasks tasks = {0};
    cli_jobs *pool = NULL;
    odp_status rc = cli_tasks_read(call, mirror, &tasks, err);
    for (int i = 0; sequel && i < tasks.count; i++) tasks.items[i].reloads_only_if_needed = true;
    if (rc == ODP_OK) rc = cli_jobs_open(call, mirror, &tasks, &pool, err);
    if (rc == ODP_OK)
        rc = cli_has_schedule(call) ? cli_scheduler_run(call, schedule, pool, &tasks, sequel, err)
                                    : run_once(call, mirror, pool, &tasks, sequel, err);
    cli_jobs_close(pool);
    odp_arena_free(&tasks.arena);
    if (rc != ODP_INTERRUPTED || !cli_has_schedule(call)) return rc;
    cli_note("the schedule has stopped, as asked");
    return ODP_OK;
}
