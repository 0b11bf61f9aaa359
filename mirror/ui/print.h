/* print.h - messages for the person. Control characters in them are blanked, so arguments may be foreign text.
 * Lines from several threads stay whole. */
#pragma once

#include <stddef.h>

#include "core/error.h"
#include "ui/human.h"

/* The local time with its offset: 2026-01-31T13:05:09+01:00 */
cli_phrase cli_time_now(void);
/* From now on each line on standard error, and with `results_too` on standard output, starts with that time. Call it
 * before starting a thread. */
void cli_time_lines(bool results_too);

/* One line of results on standard output, flushed; the line end is added. A failed write fails the command. */
void cli_print(const char *format, ...) ODP_PRINTF(1, 2);
/* One line on standard error, after "odp-mirror: ". */
void cli_note(const char *format, ...) ODP_PRINTF(1, 2);
/* The same after "trace: ". */
void cli_trace(const char *line);

/* Prints an error with its hint now, for a command that goes on after it. */
void cli_report(const odp_error *err);
/* For `return cli_reported(status, err)`: ends the command with that status and no further message. */
odp_status cli_reported(odp_status status, odp_error *err);

/* Bytes for standard output, as they are. */
odp_status cli_write(const void *bytes, size_t size, odp_error *err);
/* Fails if anything written to standard output so far was lost. */
odp_status cli_check_output(odp_error *err);
