#include "schedule/schedule.h"

#include "core/calendar.h"

enum {
    FIRST_BACK_OFF_MS = 30 * 1000,
    LONGEST_WAIT_FOR_SAP_MS = 5 * 60 * 1000,
    LONGEST_BACK_OFF_MS = 60 * 60 * 1000, /* other failures seldom pass soon, and each attempt may be a whole load */
};

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t inside_window(const cli_schedule *schedule, int64_t ms)
{
    if (!schedule->window_ms) return ms;
    int64_t opening = cli_cron_next(&schedule->cron, ms - least(schedule->window_ms, ms));
    return opening > ms ? opening : ms;
}

static void plan(cli_turn *turn, int64_t due_ms, int64_t now_ms)
{
    turn->due_ms = inside_window(turn->schedule, due_ms > now_ms ? due_ms : now_ms);
    turn->planned_ms = now_ms;
}

static int64_t time_after(const cli_turn *turn, int64_t ms)
{
    return turn->every_ms ? ms + turn->every_ms : cli_cron_next(&turn->schedule->cron, ms);
}

cli_turn cli_turn_first(const cli_schedule *schedule, int64_t own_every_ms, int64_t synced_ms, int64_t now_ms)
{
    cli_turn turn = {.schedule = schedule, .every_ms = own_every_ms ? own_every_ms : schedule->every_ms};
    bool starts_at_once = synced_ms <= 0 || synced_ms > now_ms || (schedule->every_ms && !own_every_ms);
    plan(&turn, starts_at_once ? now_ms : time_after(&turn, synced_ms), now_ms);
    return turn;
}

bool cli_turn_is_due(cli_turn *turn, int64_t now_ms)
{
    bool clock_was_set_back = now_ms < turn->planned_ms;
    if (clock_was_set_back)
        plan(turn, turn->every_ms ? now_ms + turn->due_ms - turn->planned_ms : time_after(turn, now_ms), now_ms);
    if (now_ms >= turn->due_ms && inside_window(turn->schedule, now_ms) > now_ms) plan(turn, now_ms, now_ms);
    return now_ms >= turn->due_ms;
}

void cli_turn_succeeded(cli_turn *turn, int64_t started_ms, int64_t now_ms)
{
    /* Counting from the due time keeps small delays from adding up. After a long one the rhythm starts anew. */
    bool keeps_rhythm = started_ms - turn->due_ms < turn->every_ms / 2;
    turn->failures = 0;
    plan(turn, time_after(turn, keeps_rhythm && turn->every_ms ? turn->due_ms : started_ms), now_ms);
}

void cli_turn_failed(cli_turn *turn, const odp_error *failure, int64_t now_ms)
{
    int64_t longest = failure->status == ODP_LATER ? LONGEST_WAIT_FOR_SAP_MS : LONGEST_BACK_OFF_MS;
    int64_t wait_ms = turn->every_ms ? least(turn->every_ms, FIRST_BACK_OFF_MS) : FIRST_BACK_OFF_MS;
    for (int i = 0; i < turn->failures && wait_ms < longest; i++) wait_ms *= 2;
    turn->failures++;
    int64_t due_ms = now_ms + least(wait_ms, longest);
    /* Or backing off could step over a whole window. */
    if (!turn->schedule->every_ms) due_ms = least(due_ms, cli_cron_next(&turn->schedule->cron, now_ms));
    int64_t allowed_ms = now_ms + least(failure->retry_after_ms, ODP_DAY_MS);
    plan(turn, due_ms > allowed_ms ? due_ms : allowed_ms, now_ms);
}
