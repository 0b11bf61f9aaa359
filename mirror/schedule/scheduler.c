#include "schedule/scheduler.h"

#include "core/os/clock.h"
#include "ui/print.h"

/* A wait stands still while the computer sleeps, so the clock of the day is read again this often. */
enum { LONGEST_WAIT_MS = 1000, SHORTEST_ANNOUNCED_WAIT_MS = 60000 };

const cli_option cli_schedule_options[] = {
    {.name = "every",
     .kind = CLI_DURATION,
     .placeholder = "TIME",
     .help = "Keep running, and sync at this interval, such as 15m or 5s"},
    {.name = "cron",
     .kind = CLI_TEXT,
     .placeholder = "EXPR",
     .help = "Keep running, and sync at these local times: minute, hour, day, month and weekday"},
    {.name = "window",
     .kind = CLI_DURATION,
     .placeholder = "TIME",
     .help = "Start no extraction later than this after a --cron time"},
    {0},
};

bool cli_has_schedule(const cli_call *call)
{
    return cli_given(call, "every") || cli_given(call, "cron");
}

static odp_status refuse_on_schedule(const cli_call *call, const char *option, odp_error *err)
{
    if (!cli_given(call, option)) return ODP_OK;
    return odp_fail_hint(err, ODP_USAGE, "run one sync with it, and then start the schedule without it",
                         "--%s is for a single sync, and does not go with --every or --cron", option);
}

odp_status cli_schedule_read(const cli_call *call, cli_schedule *schedule, odp_error *err)
{
    const char *cron = cli_text(call, "cron");
    *schedule = (cli_schedule){.every_ms = cli_number(call, "every", 0), .window_ms = cli_number(call, "window", 0)};
    if (cron && schedule->every_ms)
        return odp_fail_hint(err, ODP_USAGE, "odp-mirror set FILE TABLE --every gives one table its own interval",
                             "give --every or --cron, not both");
    if (schedule->window_ms && !cron)
        return odp_fail_hint(err, ODP_USAGE, "for example: --cron \"0 2 * * *\" --window 2h", "--window needs --cron");
    if (cli_given(call, "progress") && !cli_given(call, "json"))
        return odp_fail_hint(err, ODP_USAGE, "a terminal shows progress by itself", "--progress needs --json");
    if (!cli_has_schedule(call)) return ODP_OK;
    /* A service manager would repeat them at each start. */
    for (const cli_option *option = cli_reload_options; option->name; option++)
        ODP_TRY(refuse_on_schedule(call, option->name, err));
    ODP_TRY(refuse_on_schedule(call, "label", err));
    return cron ? cli_cron_parse(cron, &schedule->cron, err) : ODP_OK;
}

/* Makes the tasks that are due wait for a job. Returns how long it is until the first one, or -1 if none is left. */
static int64_t call_due_tasks(cli_tasks *tasks)
{
    int64_t now_ms = odp_clock_now_ms();
    int64_t shortest_ms = -1;
    for (cli_task *task = tasks->items; task < tasks->items + tasks->count; task++) {
        if (task->is_set_aside) continue;
        task->is_waiting = cli_turn_is_due(&task->turn, now_ms);
        int64_t wait_ms = task->is_waiting ? 0 : task->turn.due_ms - now_ms;
        if (shortest_ms < 0 || wait_ms < shortest_ms) shortest_ms = wait_ms;
    }
    return shortest_ms;
}

static odp_status follow(cli_sequel *sequel, const cli_tasks *tasks, odp_error *err)
{
    odp_status rc = cli_tasks_worst(tasks) == ODP_OK ? sequel->follow(sequel, tasks, err) : ODP_OK;
    if (rc == ODP_INTERRUPTED) return rc;
    if (rc != ODP_OK) cli_report(err);
    return ODP_OK;
}

static odp_status run_until_stopped(const cli_call *call, cli_jobs *pool, cli_tasks *tasks, cli_sequel *sequel,
                                    odp_error *err)
{
    for (bool has_news = true;;) {
        int64_t wait_ms = call_due_tasks(tasks);
        if (wait_ms < 0)
            return odp_fail_hint(err, cli_tasks_worst(tasks), "mend them as the hints above say, and start it again",
                                 "every table is set aside, so the schedule ends");
        if (has_news && wait_ms >= SHORTEST_ANNOUNCED_WAIT_MS) cli_note("next sync in %s", cli_elapsed(wait_ms).text);
        has_news = wait_ms == 0;
        ODP_TRY(odp_clock_wait(wait_ms < LONGEST_WAIT_MS ? wait_ms : LONGEST_WAIT_MS, call->cancel, err));
        ODP_TRY(cli_jobs_run_round(pool, err));
        if (sequel && wait_ms == 0) ODP_TRY(follow(sequel, tasks, err));
        ODP_TRY(cli_check_output(err));
    }
}

odp_status cli_scheduler_run(const cli_call *call, const cli_schedule *schedule, cli_jobs *pool, cli_tasks *tasks,
                             cli_sequel *sequel, odp_error *err)
{
    if (tasks->count == 0)
        return odp_fail_hint(err, ODP_USAGE, "odp-mirror add gives it one", "the mirror has no table to keep fresh");
    int64_t now_ms = odp_clock_now_ms();
    for (cli_task *task = tasks->items; task < tasks->items + tasks->count; task++)
        task->turn = cli_turn_first(schedule, task->own_every_ms, task->synced_ms, now_ms);
    cli_time_lines(!cli_given(call, "json"));
    return run_until_stopped(call, pool, tasks, sequel, err);
}
