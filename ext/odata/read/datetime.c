#include "odata/read/datetime.h"

#include <string.h>

typedef struct reader {
    const char *at;
    const char *end;
} reader;

static bool take(reader *text, const char *expected)
{
    size_t size = strlen(expected);
    if ((size_t)(text->end - text->at) < size || memcmp(text->at, expected, size) != 0) return false;
    text->at += size;
    return true;
}

static bool take_number(reader *text, int least_digits, int most_digits, int64_t *number)
{
    int digits = 0;
    for (*number = 0; digits < most_digits && text->at < text->end && *text->at >= '0' && *text->at <= '9'; digits++)
        *number = *number * 10 + (*text->at++ - '0');
    return digits >= least_digits;
}

/* Adds a fraction of a second, if one follows. */
static bool take_fraction(reader *text, odp_datetime *moment)
{
    if (!take(text, ".")) return true;
    const char *start = text->at;
    int64_t nanoseconds;
    if (!take_number(text, 1, 9, &nanoseconds)) return false;
    for (ptrdiff_t digits = text->at - start; digits < 9; digits++) nanoseconds *= 10;
    moment->ms += nanoseconds / 1000000;
    moment->nanoseconds = (int)(nanoseconds % 1000000);
    return true;
}

/* Adds 13:05, 13:05:09 or 13:05:09.123. */
static bool take_clock(reader *text, int last_hour, odp_datetime *moment)
{
    int64_t hour;
    int64_t minute;
    int64_t second = 0;
    if (!take_number(text, 2, 2, &hour) || !take(text, ":") || !take_number(text, 2, 2, &minute)) return false;
    if (take(text, ":") && !(take_number(text, 2, 2, &second) && take_fraction(text, moment))) return false;
    moment->ms += ((hour * 60 + minute) * 60 + second) * 1000;
    return hour <= last_hour && minute < 60 && second < 60;
}

/* After ticks, +0120 counts minutes; in ISO 8601 it would be an hour and twenty. */
static bool take_offset(reader *text, bool counts_minutes, odp_datetime *moment)
{
    bool negative = take(text, "-");
    if (!negative && !take(text, "+")) return true;
    const char *start = text->at;
    int64_t number;
    int64_t hours = 0;
    int64_t minutes = 0;
    if (!take_number(text, 1, 4, &number)) return false;
    bool is_short = text->at - start <= 2;
    if (take(text, ":")) {
        hours = number;
        if (!take_number(text, 2, 2, &minutes)) return false;
    } else if (counts_minutes) {
        hours = number / 60, minutes = number % 60;
    } else {
        hours = is_short ? number : number / 100, minutes = is_short ? 0 : number % 100;
    }
    if (hours >= 24 || minutes >= 60) return false;
    moment->offset_ms = (int)((negative ? -60000 : 60000) * (hours * 60 + minutes));
    return true;
}

static bool take_ticks(reader *text, odp_datetime *moment)
{
    bool negative = take(text, "-");
    if (!take_number(text, 1, 18, &moment->ms)) return false;
    if (negative) moment->ms = -moment->ms;
    return take_offset(text, true, moment) && take(text, ")/");
}

static bool take_iso(reader *text, odp_datetime *moment)
{
    int64_t year;
    int64_t month;
    int64_t day;
    if (!take_number(text, 4, 4, &year) || !take(text, "-") || !take_number(text, 2, 2, &month) || !take(text, "-") ||
        !take_number(text, 2, 2, &day))
        return false;
    odp_civil civil = {.year = (int)year, .month = (int)month, .day = (int)day};
    if (!odp_civil_is_valid(&civil)) return false;
    moment->ms = odp_civil_to_ms(&civil);
    if (!take(text, "T")) return true;
    return take_clock(text, 23, moment) && (take(text, "Z") || take_offset(text, false, moment));
}

bool odp_datetime_parse(const char *text, size_t size, odp_datetime *moment)
{
    reader rest = {text, text + size};
    *moment = (odp_datetime){0};
    return (take(&rest, "/Date(") ? take_ticks(&rest, moment) : take_iso(&rest, moment)) && rest.at == rest.end;
}

/* Adds a number with this unit, if that is what follows. */
static bool take_part(reader *text, const char *unit, int64_t unit_ms, odp_datetime *moment)
{
    reader ahead = *text;
    odp_datetime sum = *moment;
    int64_t number;
    if (!take_number(&ahead, 1, 6, &number) || (*unit == 'S' && !take_fraction(&ahead, &sum)) || !take(&ahead, unit))
        return false;
    sum.ms += number * unit_ms;
    *text = ahead;
    *moment = sum;
    return true;
}

static bool take_duration(reader *text, odp_datetime *moment)
{
    bool has_days = take_part(text, "D", ODP_DAY_MS, moment);
    if (!take(text, "T")) return has_days;
    bool has_hours = take_part(text, "H", 3600000, moment);
    bool has_minutes = take_part(text, "M", 60000, moment);
    return take_part(text, "S", 1000, moment) || has_hours || has_minutes;
}

bool odp_datetime_parse_time(const char *text, size_t size, odp_datetime *moment)
{
    reader rest = {text, text + size};
    *moment = (odp_datetime){0};
    bool parsed = take(&rest, "P") ? take_duration(&rest, moment) : take_clock(&rest, 24, moment);
    return parsed && rest.at == rest.end && moment->ms <= ODP_DAY_MS;
}
