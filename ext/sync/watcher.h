/* watcher.h - how long work tells the person what it is doing. */
#pragma once

#include "core/error.h"

/* Zeroed, it tells nobody. */
typedef struct odp_watcher {
    void (*progress)(void *context, const char *activity, int64_t rows);
    void (*notice)(void *context, const char *text);
    void *context;
} odp_watcher;

void odp_progress(const odp_watcher *watcher, const char *activity, int64_t rows);
void odp_notice(const odp_watcher *watcher, const char *format, ...) ODP_PRINTF(2, 3);
