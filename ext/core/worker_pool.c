#include "core/worker_pool.h"

#include "core/memory.h"
#include "core/os/thread.h"

enum { WAIT_MS = 60000 };

struct odp_worker_pool {
    odp_monitor *monitor; /* for the queue, `is_closing`, and each task's `is_pending` */
    odp_task *first, *last;
    bool is_closing;
    int thread_count;
    odp_thread *threads[];
};

static void work(void *context)
{
    odp_worker_pool *pool = context;
    odp_monitor_enter(pool->monitor);
    while (pool->first || !pool->is_closing) {
        odp_task *task = pool->first;
        if (!task) {
            odp_monitor_wait(pool->monitor, WAIT_MS);
            continue;
        }
        pool->first = task->queued_next;
        odp_monitor_leave(pool->monitor);
        task->outcome = task->run(task->context, &task->failure);
        odp_monitor_enter(pool->monitor);
        task->is_pending = false;
        odp_monitor_wake_all(pool->monitor);
    }
    odp_monitor_leave(pool->monitor);
}

odp_status odp_worker_pool_open(int thread_count, odp_worker_pool **pool, odp_error *err)
{
    odp_worker_pool *opened = odp_alloc(sizeof *opened + (size_t)thread_count * sizeof(odp_thread *));
    *pool = NULL;
    if (!opened || !(opened->monitor = odp_monitor_new())) {
        odp_free(opened);
        return odp_fail_memory(err);
    }
    odp_status rc = ODP_OK;
    while (rc == ODP_OK && opened->thread_count < thread_count)
        rc = odp_thread_start(work, opened, &opened->threads[opened->thread_count++], err);
    if (rc == ODP_OK)
        *pool = opened;
    else
        odp_worker_pool_close(opened);
    return rc;
}

void odp_worker_pool_submit(odp_worker_pool *pool, odp_task *task)
{
    odp_monitor_enter(pool->monitor);
    task->queued_next = NULL;
    task->is_pending = true;
    *(pool->first ? &pool->last->queued_next : &pool->first) = task;
    pool->last = task;
    odp_monitor_wake_all(pool->monitor);
    odp_monitor_leave(pool->monitor);
}

odp_status odp_worker_pool_wait(odp_worker_pool *pool, odp_task *task, odp_error *err)
{
    odp_monitor_enter(pool->monitor);
    while (task->is_pending) odp_monitor_wait(pool->monitor, WAIT_MS);
    odp_monitor_leave(pool->monitor);
    if (task->outcome != ODP_OK) *err = task->failure;
    return task->outcome;
}

bool odp_worker_pool_is_done(odp_worker_pool *pool, const odp_task *task, int most_ms)
{
    odp_monitor_enter(pool->monitor);
    if (task->is_pending) odp_monitor_wait(pool->monitor, most_ms);
    bool is_done = !task->is_pending;
    odp_monitor_leave(pool->monitor);
    return is_done;
}

void odp_worker_pool_close(odp_worker_pool *pool)
{
    if (!pool) return;
    odp_monitor_enter(pool->monitor);
    pool->is_closing = true;
    odp_monitor_wake_all(pool->monitor);
    odp_monitor_leave(pool->monitor);
    for (int i = 0; i < pool->thread_count; i++) odp_thread_join(pool->threads[i]);
    odp_monitor_free(pool->monitor);
    odp_free(pool);
}
