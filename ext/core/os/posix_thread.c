#include "core/os/thread.h"

#include <pthread.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "core/memory.h"

enum { STACK_BYTES = 4 << 20 }; /* macOS would give 512 kB */

struct odp_thread {
    pthread_t handle;
    void (*run)(void *context);
    void *context;
};

struct odp_monitor {
    pthread_mutex_t lock;
    pthread_cond_t changed;
};

static void *run_thread(void *argument)
{
    odp_thread *thread = argument;
    thread->run(thread->context);
    return NULL;
}

odp_status odp_thread_start(void (*run)(void *context), void *context, odp_thread **thread, odp_error *err)
{
    *thread = odp_alloc(sizeof **thread);
    if (!*thread) return odp_fail_memory(err);
    (*thread)->run = run;
    (*thread)->context = context;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int failure = pthread_create(&(*thread)->handle, &attributes, run_thread, *thread);
    pthread_attr_destroy(&attributes);
    if (!failure) return ODP_OK;
    odp_free(*thread);
    *thread = NULL;
    return odp_fail(err, ODP_ERROR, "cannot start a thread: %s", strerror(failure));
}

void odp_thread_join(odp_thread *thread)
{
    if (thread) pthread_join(thread->handle, NULL);
    odp_free(thread);
}

int odp_processor_count(void)
{
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 1 ? (int)count : 1;
}

odp_monitor *odp_monitor_new(void)
{
    odp_monitor *monitor = odp_alloc(sizeof *monitor);
    if (monitor) *monitor = (odp_monitor){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    return monitor;
}

void odp_monitor_free(odp_monitor *monitor)
{
    if (!monitor) return;
    pthread_cond_destroy(&monitor->changed);
    pthread_mutex_destroy(&monitor->lock);
    odp_free(monitor);
}

void odp_monitor_enter(odp_monitor *monitor)
{
    pthread_mutex_lock(&monitor->lock);
}

void odp_monitor_leave(odp_monitor *monitor)
{
    pthread_mutex_unlock(&monitor->lock);
}

void odp_monitor_wait(odp_monitor *monitor, int most_ms)
{
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    int64_t nanoseconds = end.tv_nsec + (int64_t)most_ms * 1000000;
    end.tv_sec += (time_t)(nanoseconds / 1000000000);
    end.tv_nsec = (long)(nanoseconds % 1000000000);
    pthread_cond_timedwait(&monitor->changed, &monitor->lock, &end);
}

void odp_monitor_wake_all(odp_monitor *monitor)
{
    pthread_cond_broadcast(&monitor->changed);
}
