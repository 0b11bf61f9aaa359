#include "core/os/thread.h"

#include <errno.h>
#include <process.h>

#include "core/memory.h"
#include "core/os/win32.h"

enum { STACK_BYTES = 4 << 20 }; /* the host's default is often 1 MB */

struct odp_thread {
    HANDLE handle;
    void (*run)(void *context);
    void *context;
};

struct odp_monitor {
    SRWLOCK lock;
    CONDITION_VARIABLE changed;
};

static unsigned WINAPI run_thread(void *argument)
{
    odp_thread *thread = argument;
    thread->run(thread->context);
    return 0;
}

odp_status odp_thread_start(void (*run)(void *context), void *context, odp_thread **thread, odp_error *err)
{
    if (!(*thread = odp_alloc(sizeof **thread))) return odp_fail_memory(err);
    **thread = (odp_thread){.run = run, .context = context};
    (*thread)->handle =
        (HANDLE)_beginthreadex(NULL, STACK_BYTES, run_thread, *thread, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if ((*thread)->handle) return ODP_OK;
    odp_error_set(err, ODP_ERROR, "cannot start a thread: %s", strerror(errno));
    odp_free(*thread);
    *thread = NULL;
    return ODP_ERROR;
}

void odp_thread_join(odp_thread *thread)
{
    if (!thread) return;
    WaitForSingleObject(thread->handle, INFINITE);
    CloseHandle(thread->handle);
    odp_free(thread);
}

int odp_processor_count(void)
{
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return (int)system.dwNumberOfProcessors;
}

odp_monitor *odp_monitor_new(void)
{
    odp_monitor *monitor = odp_alloc(sizeof *monitor);
    if (monitor) *monitor = (odp_monitor){SRWLOCK_INIT, CONDITION_VARIABLE_INIT};
    return monitor;
}

void odp_monitor_free(odp_monitor *monitor)
{
    odp_free(monitor);
}

void odp_monitor_enter(odp_monitor *monitor)
{
    AcquireSRWLockExclusive(&monitor->lock);
}

void odp_monitor_leave(odp_monitor *monitor)
{
    ReleaseSRWLockExclusive(&monitor->lock);
}

void odp_monitor_wait(odp_monitor *monitor, int most_ms)
{
    SleepConditionVariableSRW(&monitor->changed, &monitor->lock, most_ms > 0 ? (DWORD)most_ms : 0, 0);
}

void odp_monitor_wake_all(odp_monitor *monitor)
{
    WakeAllConditionVariable(&monitor->changed);
}
