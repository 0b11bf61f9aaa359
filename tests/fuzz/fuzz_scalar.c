/* Decimals, dates, times and durations: what parses is written out and parses again to the same. */
#include "core/decimal.h"
#include "core/units.h"
#include "harness.h"
#include "odata/read/datetime.h"

static void check_decimal(const char *text, size_t size)
{
    odp_decimal number;
    odp_decimal again;
    char written[ODP_DECIMAL_TEXT_BYTES];
    if (!odp_decimal_parse(text, size, &number)) return;
    REQUIRE(odp_decimal_parse(written, odp_decimal_format(&number, (int)size, written), &again));
    REQUIRE(odp_decimal_compare(&number, &again) == 0);
    odp_decimal_format(&number, 0, written);
    REQUIRE(odp_decimal_to_double(&number) == strtod(written, NULL));
    int64_t whole;
    if (odp_decimal_to_int(&number, &whole)) REQUIRE(whole == strtoll(written, NULL, 10));
    odp_value cell = odp_decimal_to_value(&number, written);
    REQUIRE(odp_decimal_from_value(&cell, &again) && odp_decimal_compare(&number, &again) == 0);
    again.negative = !again.negative;
    REQUIRE(odp_decimal_add(&again, &number) && odp_decimal_is_zero(&again));
}

static void check_date(const char *text, size_t size)
{
    odp_civil date;
    odp_civil again;
    bool has_time;
    char written[ODP_TIME_TEXT_BYTES];
    size_t used = odp_civil_parse(text, size, &date, &has_time);
    if (!used) return;
    REQUIRE(used <= size && odp_civil_is_valid(&date));
    odp_civil from_ms = odp_civil_from_ms(odp_civil_to_ms(&date));
    REQUIRE(odp_civil_parse(written, odp_civil_format(&from_ms, written), &again, &has_time));
    REQUIRE(memcmp(&date, &again, sizeof date) == 0);
}

static void check_datetime(const char *text, size_t size)
{
    odp_datetime moment;
    if (odp_datetime_parse(text, size, &moment)) REQUIRE(moment.nanoseconds >= 0 && moment.nanoseconds < 1000000);
    if (odp_datetime_parse_time(text, size, &moment)) REQUIRE(moment.ms >= 0 && moment.ms <= ODP_DAY_MS);
}

static void check_units(const char *text)
{
    int64_t number;
    int64_t again;
    char written[ODP_DURATION_TEXT_BYTES];
    if (odp_duration_parse(text, &number))
        REQUIRE(odp_duration_parse(odp_duration_format(number, written), &again) && number == again);
    if (odp_count_parse(text, &number)) REQUIRE(number == strtoll(text, NULL, 10));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);
    check_decimal((const char *)data, size);
    check_date((const char *)data, size);
    check_datetime((const char *)data, size);
    check_units(text);
    free(text);
    return 0;
}
