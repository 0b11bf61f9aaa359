#include "ui/print.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/os/clock.h"
#include "core/os/output.h"
#include "ui/progress.h"
#include "ui/remedies.h"

static atomic_int output_errno; /* of the first line or write that was lost */
static bool times_notes, times_results;

cli_phrase cli_time_now(void)
{
    cli_phrase time;
    int64_t now_ms = odp_clock_now_ms();
    odp_civil local = odp_clock_to_local(now_ms);
    int offset = (int)((odp_civil_to_ms(&local) - now_ms) / 60000);
    snprintf(time.text, sizeof time.text, "%04d-%02d-%02dT%02d:%02d:%02d%c%02d:%02d", local.year, local.month,
             local.day, local.hour, local.minute, local.second, offset < 0 ? '-' : '+', abs(offset) / 60,
             abs(offset) % 60);
    return time;
}

void cli_time_lines(bool results_too)
{
    times_notes = true;
    times_results = results_too;
}

static bool put_line(FILE *stream, const char *prefix, const char *line)
{
    bool is_timed = stream == stdout ? times_results : times_notes;
    cli_phrase time = is_timed ? cli_time_now() : (cli_phrase){""};
    cli_progress_clear();
    return fprintf(stream, "%s%s%s%s\n", time.text, is_timed ? " " : "", prefix, line) >= 0 && fflush(stream) == 0;
}

static void keep_failure(int failure)
{
    if (!output_errno) output_errno = failure ? failure : EIO;
}

/* Returns false if it could not be written whole. */
ODP_PRINTF(3, 0) static bool print_line(FILE *stream, const char *prefix, const char *format, va_list arguments)
{
    char usual[4096]; /* so that running out of memory can still be reported */
    va_list again;
    va_copy(again, arguments);
    int size = vsnprintf(usual, sizeof usual, format, arguments);
    char *longer = size >= (int)sizeof usual ? odp_alloc((size_t)size + 1) : NULL;
    if (longer) vsnprintf(longer, (size_t)size + 1, format, again);
    va_end(again);
    char *line = longer ? longer : usual;
    bool is_whole = longer || size < (int)sizeof usual;
    odp_blank_controls(line);
    bool written = put_line(stream, prefix, line);
    int failure = written ? ENOMEM : errno;
    odp_free(longer);
    errno = failure;
    return written && is_whole;
}

void cli_print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!print_line(stdout, "", format, arguments)) keep_failure(errno);
    va_end(arguments);
}

void cli_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(stderr, "odp-mirror: ", format, arguments);
    va_end(arguments);
}

void cli_trace(const char *line)
{
    put_line(stderr, "trace: ", line);
}

void cli_report(const odp_error *err)
{
    if (err->message[0]) cli_note("%s", err->message);
    cli_hint hint = cli_hint_for(err);
    if (hint.text[0]) put_line(stderr, "hint: ", hint.text);
}

odp_status cli_reported(odp_status status, odp_error *err)
{
    *err = (odp_error){.status = status};
    return status;
}

odp_status cli_write(const void *bytes, size_t size, odp_error *err)
{
    if (fflush(stdout) != 0 || !odp_output_write_standard(bytes, size)) keep_failure(errno);
    return cli_check_output(err);
}

odp_status cli_check_output(odp_error *err)
{
    if (!output_errno && (fflush(stdout) != 0 || ferror(stdout))) keep_failure(errno);
    switch (atomic_load(&output_errno)) {
    case 0: return ODP_OK;
    case EINTR: return odp_fail(err, ODP_INTERRUPTED, "interrupted");
    case EPIPE: return cli_reported(ODP_ERROR, err); /* a reader such as head has seen all that it wants */
    default:
        return odp_fail_hint(err, ODP_ERROR, "check where the output goes, and the free space there",
                             "cannot write to standard output: %s", strerror(output_errno));
    }
}
