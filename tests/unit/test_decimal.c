#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

#include "core/decimal.h"

static odp_decimal parsed(const char *text)
{
    odp_decimal decimal;
    assert_true(odp_decimal_parse(text, strlen(text), &decimal));
    return decimal;
}

static void assert_decimal(odp_decimal decimal, int scale, const char *expected)
{
    char text[ODP_DECIMAL_TEXT_BYTES];
    assert_int_equal(odp_decimal_format(&decimal, scale, text), strlen(expected));
    assert_string_equal(text, expected);
}

static void assert_spelled(odp_value value, int scale, const char *expected)
{
    odp_buf text = {0};
    odp_decimal_spell(&value, scale, &text);
    assert_string_equal(odp_buf_text(&text), expected);
    odp_buf_free(&text);
}

/* A signed number of 1 to `digits` digits. */
static int64_t random_units(uint64_t *seed, int digits)
{
    *seed = odp_hash_word(*seed, 1);
    int64_t units = (int64_t)((*seed >> 8) % (uint64_t)odp_powers_of_ten[1 + *seed % (uint64_t)digits]);
    return *seed >> 63 ? -units : units;
}

static const char *printed(int64_t units, int scale, char text[64])
{
    long long size = units < 0 ? -units : units;
    long long one = (long long)odp_powers_of_ten[scale];
    snprintf(text, 64, "%s%lld.%0*lld", units < 0 ? "-" : "", size / one, scale, size % one);
    return text;
}

static void reads_every_spelling_of_a_number(void **state)
{
    (void)state;
    const char *cases[][2] = {{"123.00-", "-123"}, {" +7.50 ", "7.5"},  {"-0.00", "0"},    {".5", "0.5"},
                              {"5.", "5"},         {"0004711", "4711"}, {"1.5E3", "1500"}, {"25e-3", "0.025"},
                              {"0e99999", "0"},    {"-1.2e+1", "-12"}};
    for (int i = 0; i < ODP_COUNT(cases); i++) assert_decimal(parsed(cases[i][0]), 0, cases[i][1]);
}

static void rejects_what_is_no_number_or_too_long(void **state)
{
    (void)state;
    const char *cases[] = {"",   " ",   "-",   ".",   "abc", "1,5",  "1 2",   "1.2.3",
                           "1e", "1e+", "-1-", "+1-", "--1", "1e54", "1e-46", "1e99999999999999999999"};
    odp_decimal decimal;
    for (int i = 0; i < ODP_COUNT(cases); i++) assert_false(odp_decimal_parse(cases[i], strlen(cases[i]), &decimal));
}

static void pads_to_the_scale_and_never_rounds(void **state)
{
    (void)state;
    assert_decimal(parsed("18"), 2, "18.00");
    assert_decimal(parsed("0"), 3, "0.000");
    assert_decimal(parsed("-1.005"), 2, "-1.005");
    assert_decimal(parsed("1.5"), -1, "1.5");
}

static void the_largest_number_is_kept_and_overflows(void **state)
{
    (void)state;
    char nines[102] = "-";
    memset(nines + 1, '9', 100);
    nines[55] = '.';
    odp_decimal sum = parsed(nines);
    odp_decimal least = parsed("-1e-45");
    assert_false(odp_decimal_add(&sum, &least));
    assert_decimal(sum, 1000, nines);
}

static void sums_and_order_agree_with_integer_cents(void **state)
{
    (void)state;
    uint64_t seed = 1;
    int64_t cents = 0;
    odp_decimal sum = {0};
    char text[64];
    for (int i = 0; i < 5000; i++) {
        int64_t units = i % 100 == 99 ? -cents : random_units(&seed, 16);
        odp_decimal addend = parsed(printed(units, 2, text));
        assert_int_equal(odp_decimal_compare(&sum, &addend), (cents > units) - (cents < units));
        assert_true(odp_decimal_add(&sum, &addend));
        cents += units;
        assert_decimal(sum, 2, printed(cents, 2, text));
        assert_int_equal(odp_decimal_is_zero(&sum), cents == 0);
    }
}

static void fifteen_digits_come_back_from_a_double(void **state)
{
    (void)state;
    uint64_t seed = 2;
    char text[64];
    char wide[ODP_DECIMAL_TEXT_BYTES];
    for (int i = 0; i < 20000; i++) {
        int scale = 1 + i % 18;
        odp_decimal decimal = parsed(printed(random_units(&seed, 15), scale, text));
        odp_value value = odp_decimal_to_value(&decimal, wide);
        assert_int_equal(value.kind, ODP_REAL);
        assert_spelled(value, scale, text);
    }
}

static void sixteen_digits_stay_text(void **state)
{
    (void)state;
    char text[ODP_DECIMAL_TEXT_BYTES];
    odp_decimal decimal = parsed("-123456789012345.60");
    odp_value value = odp_decimal_to_value(&decimal, text);
    assert_int_equal(value.kind, ODP_BIG_DECIMAL);
    assert_spelled(value, 2, "-123456789012345.60");
    assert_true(odp_value_shown(&value).real == -123456789012345.6);
}

static void integers_convert_up_to_their_limits(void **state)
{
    (void)state;
    int64_t integer;
    odp_decimal decimal = parsed("-9223372036854775808");
    assert_true(odp_decimal_to_int(&decimal, &integer));
    assert_true(integer == INT64_MIN);
    assert_spelled(odp_int(INT64_MIN), 0, "-9223372036854775808");
    assert_spelled(odp_int(INT64_MAX), 2, "9223372036854775807.00");
    decimal = parsed("9223372036854775808");
    assert_false(odp_decimal_to_int(&decimal, &integer));
    decimal = parsed("1.5");
    assert_false(odp_decimal_to_int(&decimal, &integer));
}

static void a_double_gives_its_fifteen_digits(void **state)
{
    (void)state;
    odp_decimal decimal;
    odp_value infinite = odp_real(INFINITY);
    assert_spelled(odp_real(0.1 + 0.2), 2, "0.30");
    assert_spelled(odp_real(1e20), 2, "100000000000000000000.00");
    assert_false(odp_decimal_from_value(&infinite, &decimal));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_spelling_of_a_number),
        cmocka_unit_test(rejects_what_is_no_number_or_too_long),
        cmocka_unit_test(pads_to_the_scale_and_never_rounds),
        cmocka_unit_test(the_largest_number_is_kept_and_overflows),
        cmocka_unit_test(sums_and_order_agree_with_integer_cents),
        cmocka_unit_test(fifteen_digits_come_back_from_a_double),
        cmocka_unit_test(sixteen_digits_stay_text),
        cmocka_unit_test(integers_convert_up_to_their_limits),
        cmocka_unit_test(a_double_gives_its_fifteen_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
