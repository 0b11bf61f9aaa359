/* schedule.h - when each table is synced next. The time is passed in: milliseconds since 1970 by the clock of the day,
 * which, unlike a steady one, goes on while the computer sleeps. */
#pragma once

#include "schedule/cron.h"

typedef struct sync_schedule {
    int64_t every_ms; /* or 0, and then `cron` counts */
    sync_cron cron;
    int64_t window_ms; /* or 0 */
} sync_schedule;

/* One table's place in a schedule. */
typedef struct sync_turn {
    const sync_schedule *schedule;
    int64_t every_ms; /* its own or the schedule's; 0 for the cron times */
    int64_t due_ms;
    int64_t planned_ms; /* when due_ms was set */
    int failures;       /* in a row */
} sync_turn;

/* `own_every_ms` and `synced_ms` are 0 for a table that has none. */
sync_turn sync_turn_first(const sync_schedule *schedule, int64_t own_every_ms, int64_t synced_ms, int64_t now_ms);
/* Whether a sync may start now. A turn that has missed its window moves to the next one. */
bool sync_turn_is_due(sync_turn *turn, int64_t now_ms);
/* However many times were missed since `started_ms`, one sync makes up for them. */
void sync_turn_succeeded(sync_turn *turn, int64_t started_ms, int64_t now_ms);
void sync_turn_failed(sync_turn *turn, const odp_error *failure, int64_t now_ms);
