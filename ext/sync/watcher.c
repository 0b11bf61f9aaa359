#include "sync/watcher.h"

#include <stdarg.h>
#include <stdio.h>

void odp_progress(const odp_watcher *watcher, const char *activity, int64_t rows)
{
    if (watcher->progress) watcher->progress(watcher->context, activity, rows);
}

void odp_notice(const odp_watcher *watcher, const char *format, ...)
{
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (watcher->notice) watcher->notice(watcher->context, text);
}
