#include "schedule/jobs.h"

#include <stdatomic.h>

#include "commands/shared/systems.h"
#include "core/os/clock.h"
#include "core/os/thread.h"
#include "core/worker_pool.h"

enum { MOST_JOBS = 32, LONGEST_WAIT_MS = 1000 };

/* Its connections to the mirror and to SAP last from round to round. */
typedef struct worker {
    cli_jobs *pool;
    cli_worker_context context;
    cli_systems systems;
    odp_task task;
} worker;

struct cli_jobs {
    const cli_call *call;
    odp_mirror *mirror;
    odp_cancel cancel;
    int64_t sync;
    atomic_bool has_stopped;
    odp_monitor *monitor; /* guards the next two, and which tasks are waiting or running */
    cli_tasks *tasks;
    cli_systems systems;
    int size;
    worker workers[];
};

static bool must_stop(void *context)
{
    cli_jobs *pool = context;
    return pool->has_stopped || pool->call->cancel->requested(pool->call->cancel->context);
}

static odp_status client_for(void *context, const char *system, odp_client **client, odp_error *err)
{
    worker *self = context;
    cli_jobs *pool = self->pool;
    odp_monitor_enter(pool->monitor);
    odp_status rc = cli_systems_clone(&self->systems, &pool->systems, pool->cancel, system, client, err);
    odp_monitor_leave(pool->monitor);
    return rc;
}

odp_status cli_jobs_open(const cli_call *call, odp_mirror *mirror, cli_tasks *tasks, cli_jobs **pool, odp_error *err)
{
    int64_t jobs = cli_number(call, "jobs", 1);
    *pool = NULL;
    if (jobs > MOST_JOBS)
        return odp_fail_hint(err, ODP_USAGE, "each job keeps one of SAP's work processes busy, so 2 to 4 is usual",
                             "--jobs can be %d at most", MOST_JOBS);
    int size = jobs < tasks->count ? (int)jobs : tasks->count;
    cli_jobs *opened = odp_alloc(sizeof *opened + (size_t)size * sizeof *opened->workers);
    if (!opened) return odp_fail_memory(err);
    *opened = (cli_jobs){.call = call,
                         .mirror = mirror,
                         .cancel = {must_stop, opened},
                         .monitor = odp_monitor_new(),
                         .tasks = tasks,
                         .systems = {.call = call}};
    odp_status rc = opened->monitor ? ODP_OK : odp_fail_memory(err);
    while (rc == ODP_OK && opened->size < size) {
        worker *next = &opened->workers[opened->size++];
        *next = (worker){.pool = opened, .context = {.call = call, .client_for = client_for, .context = next}};
        rc = odp_mirror_join(mirror, opened->cancel, &next->context.mirror, err);
    }
    if (rc == ODP_OK)
        *pool = opened;
    else
        cli_jobs_close(opened);
    return rc;
}

void cli_jobs_close(cli_jobs *pool)
{
    if (!pool) return;
    for (int i = 0; i < pool->size; i++) {
        cli_systems_close(&pool->workers[i].systems);
        odp_mirror_close(pool->workers[i].context.mirror);
    }
    cli_systems_close(&pool->systems);
    odp_monitor_free(pool->monitor);
    odp_free(pool);
}

/* Whatever the system's name, since two names may stand for one system. */
static bool is_in_use(const cli_tasks *tasks, const char *service)
{
    for (int i = 0; i < tasks->count; i++)
        if (tasks->items[i].is_running && sqlite3_stricmp(tasks->items[i].service, service) == 0) return true;
    return false;
}

static bool awaits_currencies(const cli_tasks *tasks, const cli_task *task)
{
    for (const cli_task *other = tasks->items; !task->goes_first && other < tasks->items + tasks->count; other++)
        if (other->goes_first && (other->is_waiting || other->is_running)) return true;
    return false;
}

/* Needs the lock. NULL when the round has no more. */
static cli_task *take_task(cli_jobs *pool)
{
    while (!pool->has_stopped) {
        bool has_more = false;
        for (cli_task *task = pool->tasks->items; task < pool->tasks->items + pool->tasks->count; task++) {
            bool is_blocked =
                task->is_waiting && (is_in_use(pool->tasks, task->service) || awaits_currencies(pool->tasks, task));
            has_more |= is_blocked;
            if (!task->is_waiting || is_blocked) continue;
            task->is_waiting = false;
            /* Its window may have closed while it waited. */
            task->is_running = !task->turn.schedule || cli_turn_is_due(&task->turn, odp_clock_now_ms());
            if (task->is_running) return task;
        }
        if (!has_more) break;
        odp_monitor_wait(pool->monitor, LONGEST_WAIT_MS);
    }
    return NULL;
}

/* Fails if it is this job that stops all. */
static odp_status work(void *context, odp_error *err)
{
    worker *self = context;
    cli_jobs *pool = self->pool;
    cli_task *task;
    odp_status outcome = ODP_OK;
    odp_monitor_enter(pool->monitor);
    while ((task = take_task(pool))) {
        odp_monitor_leave(pool->monitor);
        odp_status rc = odp_cancel_check(&pool->cancel, err);
        if (rc == ODP_OK) rc = cli_task_run(task, &self->context, pool->sync, err);
        odp_monitor_enter(pool->monitor);
        task->is_running = false;
        if (rc != ODP_OK && !pool->has_stopped) {
            outcome = rc;
            pool->has_stopped = true;
        }
        odp_monitor_wake_all(pool->monitor);
    }
    odp_monitor_leave(pool->monitor);
    return outcome;
}

odp_status cli_jobs_run_round(cli_jobs *pool, odp_error *err)
{
    int waiting = 0;
    for (int i = 0; i < pool->tasks->count; i++) waiting += pool->tasks->items[i].is_waiting;
    if (waiting == 0) return ODP_OK;
    ODP_TRY(odp_mirror_last_sync(pool->mirror->db, "main", &pool->sync, err));
    pool->sync++;
    cli_systems_doubt_logons(&pool->systems);
    /* The first job runs on this thread. */
    int jobs = pool->size < waiting ? pool->size : waiting;
    odp_worker_pool *threads;
    ODP_TRY(odp_worker_pool_open(jobs - 1, &threads, err));
    for (int i = 1; i < jobs; i++) {
        pool->workers[i].task = (odp_task){.run = work, .context = &pool->workers[i]};
        odp_worker_pool_submit(threads, &pool->workers[i].task);
    }
    odp_status rc = work(&pool->workers[0], err);
    for (int i = 1; i < jobs && rc == ODP_OK; i++) rc = odp_worker_pool_wait(threads, &pool->workers[i].task, err);
    odp_worker_pool_close(threads);
    return rc;
}
