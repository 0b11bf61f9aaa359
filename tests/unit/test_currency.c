#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "core/currency.h"

static int decimals(const odp_currencies *list, const char *code)
{
    return odp_currencies_decimals(list, code, strlen(code));
}

static void the_standard_list_is_that_of_sap(void **state)
{
    (void)state;
    static const odp_currency expected[] = {{"JPY", 0},  {"HUF", 0},  {"ADP", 0}, {"XPF", 0}, {"KWD", 3}, {"DEM3", 3},
                                            {"USDN", 5}, {"jpy ", 0}, {"USD", 2}, {"DEM", 2}, {"JP", 2},  {"", 2}};
    odp_currencies list = {0};
    odp_error err;
    assert_int_equal(odp_currencies_standard(&list, &err), ODP_OK);
    for (int i = 0; i < ODP_COUNT(expected); i++)
        assert_int_equal(decimals(&list, expected[i].code), expected[i].decimals);
    assert_int_equal(decimals(&list, "JPY AND MORE"), 2);
    odp_currencies_free(&list);
}

static void a_system_can_add_change_and_remove_a_currency(void **state)
{
    (void)state;
    static const odp_currency own[] = {{"AAA", 4}, {"KWD", 1}, {"HUF", 2}, {"ZZZZZ", 0}, {"EUR", 2}};
    odp_currencies list = {0};
    odp_error err;
    assert_int_equal(odp_currencies_standard(&list, &err), ODP_OK);
    int count = list.count;
    for (int i = 0; i < ODP_COUNT(own); i++)
        assert_int_equal(odp_currencies_set(&list, own[i].code, strlen(own[i].code), own[i].decimals, &err), ODP_OK);
    for (int i = 0; i < ODP_COUNT(own); i++) assert_int_equal(decimals(&list, own[i].code), own[i].decimals);
    assert_int_equal(list.count, count + 1);
    assert_int_equal(decimals(&list, "JPY"), 0);
    odp_currencies_free(&list);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_standard_list_is_that_of_sap),
        cmocka_unit_test(a_system_can_add_change_and_remove_a_currency),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
