/* thread.h - threads, and a monitor for what they share. */
#pragma once

#include "core/error.h"

typedef struct odp_thread odp_thread;

odp_status odp_thread_start(void (*run)(void *context), void *context, odp_thread **thread, odp_error *err);
/* Waits for its end and frees it. Accepts NULL. */
void odp_thread_join(odp_thread *thread);

/* How many threads the machine runs at once; at least 1. */
int odp_processor_count(void);

/* A lock with a condition to wait for. */
typedef struct odp_monitor odp_monitor;

odp_monitor *odp_monitor_new(void);          /* NULL if out of memory */
void odp_monitor_free(odp_monitor *monitor); /* accepts NULL */
void odp_monitor_enter(odp_monitor *monitor);
void odp_monitor_leave(odp_monitor *monitor);
/* These two need the lock. A wait gives it up meanwhile, and may end early for no reason. */
void odp_monitor_wait(odp_monitor *monitor, int most_ms);
void odp_monitor_wake_all(odp_monitor *monitor);
