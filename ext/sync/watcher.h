/* watcher.h - how long work tells the person what it is doing. */
#pragma once

#include "core/error.h"

/* Zeroed, it tells nobody. */
typedef struct sync_watcher {
    void (*progress)(void *context, const char *activity, int64_t rows);
    void (*notice)(void *context, const char *text);
    void *context;
} sync_watcher;

void sync_progress(const sync_watcher *watcher, const char *activity, int64_t rows);
void sync_notice(const sync_watcher *watcher, const char *format, ...) ODP_PRINTF(2, 3);
