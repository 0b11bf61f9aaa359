#include "ui/human.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/error.h"
#include <string.h>

#include "core/calendar.h"
#include "core/os/clock.h"

cli_phrase cli_size(int64_t bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    cli_phrase phrase;
    double amount = (double)bytes;
    int unit = 0;
    for (; amount >= 999.5 && unit < ODP_COUNT(units) - 1; unit++) amount /= 1000;
    snprintf(phrase.text, sizeof phrase.text, "%.*f %s", unit > 0 && amount < 9.95, amount, units[unit]);
    return phrase;
}

cli_phrase cli_elapsed(int64_t ms)
{
    cli_phrase phrase;
    int64_t seconds = ms / 1000;
    if (seconds < 60)
        snprintf(phrase.text, sizeof phrase.text, "%d.%ds", (int)seconds, (int)(ms % 1000 / 100));
    else if (seconds < 3600)
        snprintf(phrase.text, sizeof phrase.text, "%dm%02ds", (int)(seconds / 60), (int)(seconds % 60));
    else
        snprintf(phrase.text, sizeof phrase.text, "%" PRId64 "h%02dm", seconds / 3600, (int)(seconds / 60 % 60));
    return phrase;
}

cli_phrase cli_counted(int64_t count, const char *noun)
{
    cli_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
    return phrase;
}

int64_t cli_age_ms(const char *time)
{
    odp_civil civil;
    bool has_time;
    if (!time || !odp_civil_parse(time, strlen(time), &civil, &has_time)) return -1;
    int64_t age = odp_clock_now_ms() - odp_civil_to_ms(&civil);
    return age < 0 ? 0 : age;
}

cli_phrase cli_age(int64_t ms)
{
    static const struct {
        const char *noun;
        int64_t ms;
    } units[] = {{"day", 86400000}, {"hour", 3600000}, {"minute", 60000}};
    cli_phrase phrase = {"just now"};
    for (int i = 0; i < ODP_COUNT(units); i++) {
        if (ms < units[i].ms) continue;
        snprintf(phrase.text, sizeof phrase.text, "%.40s ago", cli_counted(ms / units[i].ms, units[i].noun).text);
        break;
    }
    return phrase;
}
