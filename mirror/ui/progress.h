/* progress.h - one redrawn line on standard error, if that is a terminal. */
#pragma once

#include <stdint.h>

typedef struct cli_progress {
    const char *label; /* borrowed; may be changed between updates */
    int64_t started_ms;
    int64_t drawn_ms;
} cli_progress;

void cli_progress_start(cli_progress *progress, const char *label);
/* Shows label, rows so far, rate and time, a few times a second at most. Quick work shows nothing. */
void cli_progress_update(cli_progress *progress, int64_t rows);
/* Erases the line. The functions of print.h do so by themselves. */
void cli_progress_clear(void);
