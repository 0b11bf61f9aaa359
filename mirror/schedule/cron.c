#include "schedule/cron.h"

#include <string.h>

#include "core/os/clock.h"
#include "core/sqlite.h"

enum { MINUTE_MS = 60000, LONGEST_CLOCK_CHANGE_MS = 3 * 60 * MINUTE_MS, FIELD_COUNT = 5, EVERY_HOUR = (1 << 24) - 1 };

#define BLANKS " \t\r\n"
#define FORM "write minute, hour, day, month and weekday in quotes, such as \"30 6 * * mon-fri\""

typedef struct field {
    const char *noun;
    int low, high;
    const char *names; /* three letters for each value from `low` */
} field;

static const field fields[FIELD_COUNT] = {{"minute", 0, 59, ""},
                                          {"hour", 0, 23, ""},
                                          {"day", 1, 31, ""},
                                          {"month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
                                          {"weekday", 0, 7, "sunmontuewedthufrisat"}};

static const struct {
    const char *name, *meaning;
} shorthands[] = {{"@hourly", "0 * * * *"},  {"@daily", "0 0 * * *"},   {"@midnight", "0 0 * * *"},
                  {"@weekly", "0 0 * * 0"},  {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"},
                  {"@annually", "0 0 1 1 *"}};

static bool has(uint64_t set, int value)
{
    return set >> value & 1;
}

static bool skip(const char **at, char wanted)
{
    bool is_there = **at == wanted;
    *at += is_there;
    return is_there;
}

/* These two give -1 for what is no value. */
static int read_number(const char **at)
{
    size_t digits = strspn(*at, "0123456789");
    int number = 0;
    if (digits == 0 || digits > 4) return -1;
    while (digits--) number = number * 10 + *(*at)++ - '0';
    return number;
}

static int read_value(const field *kind, const char **at)
{
    for (const char *name = kind->names; *name; name += 3) {
        if (sqlite3_strnicmp(*at, name, 3) != 0) continue;
        *at += 3;
        return kind->low + (int)(name - kind->names) / 3;
    }
    int value = read_number(at);
    return value < kind->low || value > kind->high ? -1 : value;
}

/* A star, a value or a range, and perhaps a step. */
static bool read_item(const field *kind, const char **at, uint64_t *set)
{
    int low = kind->low;
    int high = kind->high;
    if (!skip(at, '*')) {
        low = read_value(kind, at);
        if (skip(at, '-')) {
            high = read_value(kind, at);
            if (kind->high == 7 && high == 0 && low > 0) high = 7; /* sat-sun */
        } else if (**at != '/') {
            high = low;
        }
    }
    int step = skip(at, '/') ? read_number(at) : 1;
    if (low < 0 || high < low || step < 1 || step > kind->high) return false;
    for (int value = low; value <= high; value += step) *set |= UINT64_C(1) << value;
    return true;
}

static odp_status read_field(const field *kind, const char *word, uint64_t *set, odp_error *err)
{
    const char *at = word;
    size_t size = strcspn(word, BLANKS);
    bool is_valid = read_item(kind, &at, set);
    while (is_valid && skip(&at, ',')) is_valid = read_item(kind, &at, set);
    if (is_valid && at == word + size) return ODP_OK;
    odp_error_set(err, ODP_USAGE, "%.*s is no %s for --cron", size < 80 ? (int)size : 80, word, kind->noun);
    odp_hint(err, "use * or values from %d to %d, in lists (a,b), rising ranges (a-b) and steps (*/n, n up to %d)",
             kind->low, kind->high, kind->high);
    return ODP_USAGE;
}

static bool has_a_real_date(const cli_cron *cron)
{
    for (int month = 1; month <= 12; month++)
        for (int day = 1; day <= 31; day++)
            if (has(cron->months, month) && has(cron->days, day) &&
                odp_civil_is_valid(&(odp_civil){.year = 2000, .month = month, .day = day}))
                return true;
    return false;
}

static const char *spelled_out(const char *text)
{
    for (int i = 0; i < ODP_COUNT(shorthands); i++) {
        size_t size = strlen(shorthands[i].name);
        if (sqlite3_strnicmp(text, shorthands[i].name, (int)size) == 0 && !text[size + strspn(text + size, BLANKS)])
            return shorthands[i].meaning;
    }
    return text;
}

odp_status cli_cron_parse(const char *text, cli_cron *cron, odp_error *err)
{
    const char *words[FIELD_COUNT];
    int count = 0;
    for (text = spelled_out(text + strspn(text, BLANKS)); *text; text += strspn(text, BLANKS), count++) {
        if (count < FIELD_COUNT) words[count] = text;
        text += strcspn(text, BLANKS);
    }
    if (count != FIELD_COUNT) return odp_fail_hint(err, ODP_USAGE, FORM, "--cron takes 5 fields, not %d", count);
    *cron = (cli_cron){.takes_either_day = *words[2] != '*' && *words[4] != '*'};
    uint64_t *sets[FIELD_COUNT] = {&cron->minutes, &cron->hours, &cron->days, &cron->months, &cron->weekdays};
    for (int i = 0; i < FIELD_COUNT; i++) ODP_TRY(read_field(&fields[i], words[i], sets[i], err));
    cron->weekdays = (cron->weekdays | cron->weekdays >> 7) & 0x7F;
    if (cron->takes_either_day || has_a_real_date(cron)) return ODP_OK;
    return odp_fail_hint(err, ODP_USAGE, FORM, "--cron names a day that its months do not have");
}

/* What the clock on the wall shows, counted as if it were UTC. */
static int64_t wall_ms(int64_t ms)
{
    odp_civil local = odp_clock_to_local(ms);
    return odp_civil_to_ms(&local);
}

static bool matches_day(const cli_cron *cron, int64_t wall)
{
    odp_civil civil = odp_civil_from_ms(wall);
    bool has_day = has(cron->days, civil.day);
    bool has_weekday = has(cron->weekdays, (int)((wall / ODP_DAY_MS + 4 + 7) % 7)); /* 1970 began on a Thursday */
    return has(cron->months, civil.month) && (cron->takes_either_day ? has_day || has_weekday : has_day && has_weekday);
}

static bool matches(const cli_cron *cron, int64_t wall)
{
    odp_civil civil = odp_civil_from_ms(wall);
    return has(cron->minutes, civil.minute) && has(cron->hours, civil.hour) && matches_day(cron, wall);
}

static bool was_shown_before(int64_t ms, int64_t wall)
{
    int64_t set_back = wall_ms(ms - LONGEST_CLOCK_CHANGE_MS) + LONGEST_CLOCK_CHANGE_MS - wall;
    return set_back > 0 && wall_ms(ms - set_back) == wall;
}

static bool fires(const cli_cron *cron, int64_t ms, int64_t wall)
{
    if (cron->hours == EVERY_HOUR) return matches(cron, wall);
    for (int64_t skipped = wall_ms(ms - MINUTE_MS) + MINUTE_MS; skipped < wall; skipped += MINUTE_MS)
        if (matches(cron, skipped)) return true;
    return matches(cron, wall) && !was_shown_before(ms, wall);
}

/* Walks through real time, since a wall time may not exist, or exist twice. */
int64_t cli_cron_next(const cli_cron *cron, int64_t after_ms)
{
    for (int64_t ms = after_ms / MINUTE_MS * MINUTE_MS + MINUTE_MS;;) {
        int64_t wall = wall_ms(ms);
        if (fires(cron, ms, wall)) return ms;
        bool is_near = false;
        for (int64_t days = 0; days <= 2; days++) is_near |= matches_day(cron, wall + days * ODP_DAY_MS);
        ms += is_near ? MINUTE_MS : ODP_DAY_MS;
    }
}
