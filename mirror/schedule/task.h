/* task.h - one table's part in a round of `sync`: it is synced, fed and reported. */
#pragma once

#include "commands/shared/work.h"
#include "schedule/schedule.h"

typedef struct cli_task {
    const char *name;
    const char *service;
    int64_t own_every_ms; /* or 0 */
    int64_t synced_ms;    /* as stored when the command began, or 0 */
    cli_turn turn;        /* has no schedule in a single run */
    bool is_waiting;      /* for a job of this round */
    bool is_running;
    bool goes_first; /* the others' amounts depend on the decimals that it lists */
    bool is_set_aside;
    bool is_for_label;           /* not named, but a label covers it too */
    bool reloads_only_if_needed; /* --reload is a permission, and no order */
    bool has_paused;
    bool has_old_rows;
    bool has_succeeded; /* at its latest attempt */
    odp_status status;  /* of that attempt, or else of its feed */
} cli_task;

typedef struct cli_tasks {
    cli_task *items;
    int count;
    odp_arena arena; /* holds all of it */
} cli_tasks;

/* Fills a zeroed list with the tables that the command line chooses, and for a label all that are loaded. */
odp_status cli_tasks_read(const cli_call *call, const odp_mirror *mirror, cli_tasks *tasks, odp_error *err);
/* The status that most needs a person. */
odp_status cli_tasks_worst(const cli_tasks *tasks);

/* What one thread lends to a task. */
typedef struct cli_worker_context {
    const cli_call *call;
    odp_mirror *mirror;
    odp_status (*client_for)(void *context, const char *system, odp_client **client, odp_error *err);
    void *context;
} cli_worker_context;

/* Plans the task's next turn too. Fails only for what ends the whole run, and leaves it to the caller to print that. */
odp_status cli_task_run(cli_task *task, const cli_worker_context *worker, int64_t sync, odp_error *err);
