/* schedule.h - when each table is synced next. The time is passed in: milliseconds since 1970 by the clock of the day,
 * which, unlike a steady one, goes on while the computer sleeps. */
#pragma once

#include "schedule/cron.h"

typedef struct cli_schedule {
    int64_t every_ms; /* or 0, and then `cron` counts */
    cli_cron cron;
    int64_t window_ms; /* or 0 */
} cli_schedule;

/* One table's place in a schedule. */
typedef struct cli_turn {
    const cli_schedule *schedule;
    int64_t every_ms; /* its own or the schedule's; 0 for the cron times */
    int64_t due_ms;
    int64_t planned_ms; /* when due_ms was set */
    int failures;       /* in a row */
} cli_turn;

/* `own_every_ms` and `synced_ms` are 0 for a table that has none. */
cli_turn cli_turn_first(const cli_schedule *schedule, int64_t own_every_ms, int64_t synced_ms, int64_t now_ms);
/* Whether a sync may start now. A turn that has missed its window moves to the next one. */
bool cli_turn_is_due(cli_turn *turn, int64_t now_ms);
/* However many times were missed since `started_ms`, one sync makes up for them. */
void cli_turn_succeeded(cli_turn *turn, int64_t started_ms, int64_t now_ms);
void cli_turn_failed(cli_turn *turn, const odp_error *failure, int64_t now_ms);
