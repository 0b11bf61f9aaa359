#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include <stdio.h>

#include "core/decimal.h"
#include "odata/read/convert.h"

static void expect(odp_type type, const char *sent, odp_value expected)
{
    odp_buf scratch = {0};
    odp_value cell = odp_convert(&(odp_field){.type = type, .scale = 7}, sent, strlen(sent), &scratch);
    if (!odp_value_equal(&cell, &expected)) fail_msg("%s '%s' gave kind %d", odp_type_name(type), sent, cell.kind);
    odp_buf_free(&scratch);
}

static void expect_noted(odp_type type, const char *sent, const char *shown)
{
    char both[128];
    int size = snprintf(both, sizeof both, "%s%c%s", shown, '\0', sent);
    expect(type, sent, odp_bytes(ODP_TEXT_WITH_RAW, both, (size_t)size));
}

#define EXPECT_BAD(type, ...)                                                               \
    for (const char *const *sent = (const char *const[]){__VA_ARGS__, NULL}; *sent; sent++) \
    expect(type, *sent, odp_bytes(ODP_BAD, *sent, strlen(*sent)))

static void text_is_never_trimmed_or_cast(void **state)
{
    (void)state;
    expect(ODP_TYPE_TEXT, " 007 ", odp_text(" 007 "));
    expect(ODP_TYPE_TEXT, "", odp_text(""));
    expect(ODP_TYPE_TEXT, "/Date(0)/", odp_text("/Date(0)/"));
}

static void integers_and_booleans_are_exact(void **state)
{
    (void)state;
    expect(ODP_TYPE_INTEGER, "-9223372036854775808", odp_int(INT64_MIN));
    expect(ODP_TYPE_INTEGER, "999999999999999999", odp_int(999999999999999999));
    expect(ODP_TYPE_INTEGER, " 12- ", odp_int(-12));
    expect(ODP_TYPE_INTEGER, "1.20e2", odp_int(120));
    EXPECT_BAD(ODP_TYPE_INTEGER, "9223372036854775808", "1.5", "-", "x");
    expect(ODP_TYPE_BOOLEAN, "true", odp_int(1));
    expect(ODP_TYPE_BOOLEAN, "false", odp_int(0));
    EXPECT_BAD(ODP_TYPE_BOOLEAN, "2", "truer");
}

static void decimals_keep_every_digit(void **state)
{
    (void)state;
    expect(ODP_TYPE_DECIMAL, "18.00", odp_real(18));
    expect(ODP_TYPE_DECIMAL, "123.00-", odp_real(-123));
    expect(ODP_TYPE_DECIMAL, "-0.00", odp_real(0));
    expect(ODP_TYPE_DECIMAL, "  ", (odp_value){0});
    expect(ODP_TYPE_DECIMAL, "12345678901234.560", odp_bytes(ODP_BIG_DECIMAL, "12345678901234.56", 17));
    expect(ODP_TYPE_DIGITS, "20141231230000.5", odp_text("20141231230000.5000000"));
    EXPECT_BAD(ODP_TYPE_DECIMAL, "abc", "1,5", "1.2.3", "--1");
}

static void the_fast_path_for_amounts_agrees_with_exact_decimals(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 100000; round++) {
        char sent[32];
        char text[ODP_DECIMAL_TEXT_BYTES];
        size_t size = 0;
        seed = odp_hash_word(seed, 1);
        int digits = 1 + (int)(seed % 20);
        int point = 1 + (int)(seed / 20 % 20);
        if (seed >> 63) sent[size++] = '-';
        for (int i = 0; i < digits; i++) {
            if (i == point) sent[size++] = '.';
            seed = odp_hash_word(seed, 2);
            sent[size++] = (char)('0' + (seed >> 62 ? seed % 10 : 0));
        }
        sent[size] = '\0';
        odp_decimal decimal;
        assert_true(odp_decimal_parse(sent, size, &decimal));
        expect(ODP_TYPE_DECIMAL, sent, odp_decimal_to_value(&decimal, text));
    }
}

static void floats_span_the_whole_range(void **state)
{
    (void)state;
    expect(ODP_TYPE_FLOAT, "1.7976931348623157E+308", odp_real(1.7976931348623157E+308));
    expect(ODP_TYPE_FLOAT, "-2.5e-300", odp_real(-2.5e-300));
    expect(ODP_TYPE_FLOAT, "0.30000000000000004", odp_real(0.30000000000000004));
    expect(ODP_TYPE_FLOAT, " 1.5E2- ", odp_real(-150));
    EXPECT_BAD(ODP_TYPE_FLOAT, "NaN", "INF", "1e999", "1e", "1e1.5", "1e1.", "e5", ".", "0x10");
}

static void dates_take_no_time_zone(void **state)
{
    (void)state;
    expect(ODP_TYPE_DATE, "/Date(253402214400000)/", odp_text("9999-12-31"));
    expect(ODP_TYPE_DATE, "/Date(-86400000)/", odp_text("1969-12-31"));
    expect(ODP_TYPE_DATE, "2024-02-29T00:00:00", odp_text("2024-02-29"));
    expect(ODP_TYPE_DATE, "00000000", (odp_value){0});
    expect(ODP_TYPE_TIMESTAMP, "/Date(1000000000000+0000)/", odp_text("2001-09-09 01:46:40"));
    expect(ODP_TYPE_TIMESTAMP, "/Date(-1)/", odp_text("1969-12-31 23:59:59.999"));
    expect(ODP_TYPE_TIMESTAMP, "2026-01-31T13:05:09.0000120Z", odp_text("2026-01-31 13:05:09.000012"));
    EXPECT_BAD(ODP_TYPE_DATE, "/Date()/", "/Date(1)/x", "/Date(99999999999999999999)/", "2023-02-29",
               "2026-01-31T24:00");
}

static void what_a_date_column_cannot_hold_is_noted(void **state)
{
    (void)state;
    expect_noted(ODP_TYPE_DATE, "/Date(-62135769600000)/", "0001-01-01");
    expect_noted(ODP_TYPE_DATE, "/Date(253402300800000)/", "9999-12-31");
    expect_noted(ODP_TYPE_DATE, "/Date(3600000)/", "1970-01-01");
    expect_noted(ODP_TYPE_TIMESTAMP, "/Date(0+0060)/", "1969-12-31 23:00:00");
    expect_noted(ODP_TYPE_DATE, "2026-01-31T00:00:00+02:00", "2026-01-31");
    expect_noted(ODP_TYPE_TIMESTAMP, "9999-12-31T23:59:59-05:00", "9999-12-31 23:59:59");
    EXPECT_BAD(ODP_TYPE_TIMESTAMP, "/Date(0+1440)/", "2026-01-31T13:05+0160", "2026-01-31T13:05+24:00");
    expect_noted(ODP_TYPE_TIMESTAMP, "2026-01-31T13:05:09-00:30", "2026-01-31 13:35:09");
}

static void times_go_up_to_24_hours(void **state)
{
    (void)state;
    expect(ODP_TYPE_TIME, "PT13H05M09S", odp_text("13:05:09"));
    expect(ODP_TYPE_TIME, "PT24H00M00S", odp_text("24:00:00"));
    expect(ODP_TYPE_TIME, "P0DT90M", odp_text("01:30:00"));
    expect_noted(ODP_TYPE_TIME, "PT1.5S", "00:00:01");
    EXPECT_BAD(ODP_TYPE_TIME, "PT", "P", "PT24H1S", "PT1S1H", "-PT1H");
}

static void binary_is_base64(void **state)
{
    (void)state;
    expect(ODP_TYPE_BINARY, "AQI=", odp_bytes(ODP_BLOB, "\x01\x02", 2));
    expect(ODP_TYPE_BINARY, "+/8A\r\n/w", odp_bytes(ODP_BLOB, "\xFB\xFF\x00\xFF", 4));
    expect(ODP_TYPE_BINARY, "", odp_bytes(ODP_BLOB, "", 0));
    EXPECT_BAD(ODP_TYPE_BINARY, "A", "AQ=I", "AQI==", "A*I=");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_never_trimmed_or_cast),
        cmocka_unit_test(integers_and_booleans_are_exact),
        cmocka_unit_test(decimals_keep_every_digit),
        cmocka_unit_test(the_fast_path_for_amounts_agrees_with_exact_decimals),
        cmocka_unit_test(floats_span_the_whole_range),
        cmocka_unit_test(dates_take_no_time_zone),
        cmocka_unit_test(what_a_date_column_cannot_hold_is_noted),
        cmocka_unit_test(times_go_up_to_24_hours),
        cmocka_unit_test(binary_is_base64),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
