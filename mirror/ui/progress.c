#include "ui/progress.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>

#include "core/os/clock.h"
#include "core/os/terminal.h"
#include "export/unicode.h"
#include "ui/human.h"

enum { REDRAW_MS = 250 };

#define ERASE_TO_END "\033[K"

static atomic_bool is_drawn;

void cli_progress_start(cli_progress *progress, const char *label)
{
    int64_t now_ms = odp_clock_steady_ms();
    *progress = (cli_progress){.label = label, .started_ms = now_ms, .drawn_ms = now_ms};
}

void cli_progress_update(cli_progress *progress, int64_t rows)
{
    int64_t now_ms = odp_clock_steady_ms();
    if (now_ms - progress->drawn_ms < REDRAW_MS) return;
    progress->drawn_ms = now_ms;
    int columns = odp_terminal_columns(stderr);
    if (!columns) return;
    int64_t elapsed_ms = now_ms - progress->started_ms;
    char line[512];
    snprintf(line, sizeof line, "%s: %s, %" PRId64 " rows/s, %s", progress->label, cli_counted(rows, "row").text,
             rows * 1000 / elapsed_ms, cli_elapsed(elapsed_ms).text);
    odp_blank_controls(line);
    int width;
    size_t size = export_fit_columns(line, strlen(line), columns - 1, &width); /* a wrapped line cannot be redrawn */
    fprintf(stderr, "\r%.*s" ERASE_TO_END, (int)size, line);
    fflush(stderr);
    is_drawn = true;
}

void cli_progress_clear(void)
{
    if (!atomic_exchange(&is_drawn, false)) return;
    fputs("\r" ERASE_TO_END, stderr);
    fflush(stderr);
}
