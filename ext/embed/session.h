/* session.h - runs commands for a program that embeds the engine, through SQL or through the C API.
 *
 * The work is done on a thread of its own, while the caller's thread waits. So the program is only ever called back on
 * the thread that called us, and is asked whether to stop even while SAP keeps the engine waiting. */
#pragma once

#include "embed/command.h"
#include "odata/http/systems.h"

typedef struct odp_session odp_session;

/* Any of the functions may be NULL. `table` is NULL before there is one. */
typedef struct odp_listener {
    bool (*must_stop)(void *context);
    /* At each new activity, and four times a second. */
    void (*progress)(void *context, const char *table, const char *activity, int64_t rows, int64_t elapsed_ms);
    void (*notice)(void *context, const char *table, const char *text);
    void *context;
} odp_listener;

/* Borrows the systems. NULL if out of memory. */
odp_session *odp_session_new(odp_systems *systems);
void odp_session_free(odp_session *session); /* accepts NULL */

/* Fails while a command runs, which only a listener can see. The running command's result is left alone. */
odp_status odp_session_check_idle(const odp_session *session, odp_error *err);
/* Runs the command, unless `rc` tells that reading it has failed with *err. Either way it replaces the result. */
odp_status odp_session_run(odp_session *session, const odp_command *command, odp_status rc, odp_listener listener,
                           odp_error *err);
/* Of the latest command, also one that failed. NULL before the first, or if memory ran out. */
json_t *odp_session_result(const odp_session *session);
const char *odp_session_result_text(const odp_session *session);
