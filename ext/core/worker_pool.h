/* worker_pool.h - threads that run tasks in the order in which they were submitted. */
#pragma once

#include "core/error.h"

/* The submitter owns it and sets the first two members. It may be submitted again once it has been waited for. */
typedef struct odp_task {
    odp_status (*run)(void *context, odp_error *err);
    void *context;

    struct odp_task *queued_next;
    bool is_pending;
    odp_status outcome;
    odp_error failure;
} odp_task;

typedef struct odp_worker_pool odp_worker_pool;

/* On failure *pool is NULL. */
odp_status odp_worker_pool_open(int thread_count, odp_worker_pool **pool, odp_error *err);
/* Until the task has been waited for, what it uses is the task's alone. */
void odp_worker_pool_submit(odp_worker_pool *pool, odp_task *task);
/* Returns what the task's last run returned; ODP_OK if it was never submitted. */
odp_status odp_worker_pool_wait(odp_worker_pool *pool, odp_task *task, odp_error *err);
/* Whether a wait for the task would return at once. Gives it up to `most_ms` to get there. */
bool odp_worker_pool_is_done(odp_worker_pool *pool, const odp_task *task, int most_ms);
/* Lets all submitted tasks finish first. Accepts NULL. */
void odp_worker_pool_close(odp_worker_pool *pool);
