/* cron.h - the five fields of a crontab line, and the moments that they name in the user's time zone. */
#pragma once

#include "core/error.h"

/* Each set has a bit for each value. Sunday is 0. */
typedef struct cli_cron {
    uint64_t minutes, hours, days, months, weekdays;
    bool takes_either_day; /* neither day field starts with a star, so one of the two is enough */
} cli_cron;

/* A mistake, or a date that never comes, is ODP_USAGE. */
odp_status cli_cron_parse(const char *text, cli_cron *cron, odp_error *err);

/* The first moment after `after_ms`. A time that daylight saving skips comes at the end of the gap, and one that it
 * repeats comes once; but an expression for every hour just follows the clock. */
int64_t cli_cron_next(const cli_cron *cron, int64_t after_ms);
