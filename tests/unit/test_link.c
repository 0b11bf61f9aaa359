#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "odata/http/url.h"
#include "odata/read/link.h"
#include "odata/read/page.h"

static void expect(const char *text, const char *relative, const char *token)
{
    odp_error err;
    const char *inputs[] = {text, relative};
    for (int i = 0; i < ODP_COUNT(inputs); i++) {
        odp_link link = {0};
        assert_int_equal(odp_link_parse(inputs[i], "S", &link, &err), ODP_OK);
        assert_string_equal(odp_buf_text(&link.relative), relative);
        assert_string_equal(odp_buf_text(&link.delta_token), token);
        odp_link_free(&link);
    }
}

static void next_links_lose_their_host_and_our_options(void **state)
{
    (void)state;
    expect("http://inner:8000/sap/opu/odata/SAP/X/S?$format=json&sap-client=1&$skiptoken=D1_2", "S?$skiptoken=D1_2",
           "");
    expect("S?%24filter=A%20eq%20'x+y'&other=1&%24skiptoken=a%2Fb", "S?$filter=A%20eq%20'x+y'&other=1&$skiptoken=a%2Fb",
           "");
    expect("S?$skiptoken=a b#c\r\n", "S?$skiptoken=a%20b%23c%0D%0A", "");
}

static void delta_tokens_are_found_in_each_known_form(void **state)
{
    (void)state;
    static const char *const forms[] = {"S?!deltatoken='D1'", "S?&!deltatoken=D1", "//h/S?%21deltatoken=%27D1%27",
                                        "https://h/x/S?sap-client=300?!deltatoken='D1'"};
    for (int i = 0; i < ODP_COUNT(forms); i++) expect(forms[i], "S?!deltatoken='D1'", "D1");
    expect("S?!deltatoken='a''%26b'", "S?!deltatoken='a''%26b'", "a'&b");
    expect("/x/Links(%27D1%27)/ChangesAfter?$skiptoken=2", "Links('D1')/ChangesAfter?$skiptoken=2", "D1");
}

static void links_cannot_leave_the_set(void **state)
{
    (void)state;
    expect("TerminateDeltasForS?$skiptoken=1", "S?$skiptoken=1", "");
    expect("../../%2e%2e/other?$skiptoken=1", "S?$skiptoken=1", "");
    expect("../ChangesAfter?$skiptoken=1", "S?$skiptoken=1", "");
}

static void paths_stay_text(void **state)
{
    (void)state;
    static const char *const wrong[] = {"", "a", "/", "//host", "/a/../b", "/a/.", "/a/"};
    odp_error err;
    odp_buf url = {0};
    for (int i = 0; i < ODP_COUNT(wrong); i++) assert_int_equal(odp_url_check_path(wrong[i], &err), ODP_USAGE);
    assert_int_equal(odp_url_add_path("/a", "..", &url, &err), ODP_ERROR);
    assert_int_equal(odp_url_add_path("/a b/%2e;v=2", "x/y?#", &url, &err), ODP_OK);
    assert_string_equal(odp_buf_text(&url), "/a%20b/%252e;v=2/x%2Fy%3F%23");
    odp_buf_free(&url);
}

static void a_circle_of_links_is_noticed(void **state)
{
    (void)state;
    enum { LEAD_IN = 5 };
    for (int length = 1; length < 20; length++) {
        odp_cycle_detector cycles = {0};
        odp_error err;
        int step = 0;
        for (; step < 100; step++) {
            char link[] = {(char)('A' + (step < LEAD_IN ? step : LEAD_IN + (step - LEAD_IN) % length)), '\0'};
            if (odp_cycle_detector_visit(&cycles, link, &err) != ODP_OK) break;
        }
        assert_in_range(step, LEAD_IN + length, 3 * (LEAD_IN + length));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(next_links_lose_their_host_and_our_options),
        cmocka_unit_test(delta_tokens_are_found_in_each_known_form),
        cmocka_unit_test(links_cannot_leave_the_set),
        cmocka_unit_test(paths_stay_text),
        cmocka_unit_test(a_circle_of_links_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
