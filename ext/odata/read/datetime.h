/* datetime.h - reads OData's spellings of a point in time and of a time of day. */
#pragma once

#include "core/calendar.h"

typedef struct odp_datetime {
    int64_t ms;      /* since 1970, with no offset applied; may lie outside the years 1 to 9999 */
    int nanoseconds; /* past that millisecond */
    int offset_ms;   /* by which `ms` is ahead of UTC */
} odp_datetime;

/* Takes /Date(ms)/, /Date(ms+mmmm)/, and ISO 8601 from 2026-01-31 to 2026-01-31T13:05:09.1234567+01:00. */
bool odp_datetime_parse(const char *text, size_t size, odp_datetime *moment);
/* Takes PT13H05M09S, with any of its parts, and 13:05:09, up to 24 hours. `ms` counts from midnight. */
bool odp_datetime_parse_time(const char *text, size_t size, odp_datetime *moment);
