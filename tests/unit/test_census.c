#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include <cmocka.h>

#include "store/profile/census.h"

static const odp_field field = {.name = "F"};

static void add(odp_census *census, odp_value value)
{
    assert_true(odp_census_add(census, &(odp_column){.values = &value, .value_count = 1}, 1));
}

static void add_numeral(odp_census *census, int number)
{
    char text[16];
    snprintf(text, sizeof text, "%010d", number);
    add(census, odp_text(text));
}

static void assert_text(const odp_value *value, const char *text)
{
    assert_int_equal(value->size, strlen(text));
    assert_memory_equal(value->bytes, text, value->size);
}

static void a_thinned_census_estimates_only_what_it_must(void **state)
{
    (void)state;
    enum { VALUES = 200000, THINNED_AT = 30000 };
    odp_census census = {.field = &field};
    odp_arena arena = {0};
    odp_field_profile profile;
    for (int i = 0; i < VALUES; i++) {
        add_numeral(&census, i);
        if (i % 2000 == 0) add(&census, odp_text("rare from the start"));
        if (i >= VALUES / 2 && i % 200 == 0) add(&census, odp_text("common at the end"));
        if (i % 4 == 0) add(&census, i % 8 ? odp_text("") : (odp_value){0});
        if (i == THINNED_AT) assert_true(odp_census_is_worth_thinning(&census) && odp_census_thin(&census));
    }
    assert_true(census.capacity <= 4096 && census.arena.bytes < 1 << 20);
    assert_true(odp_census_finish(&census, 2, &arena, &profile));
    odp_census_free(&census);
    assert_true(profile.is_distinct_estimated && profile.may_lack_common_values && profile.is_sampled);
    assert_in_range(profile.distinct, VALUES * 0.97, VALUES * 1.03);
    assert_int_equal(profile.nulls, VALUES / 8);
    assert_int_equal(profile.blanks, VALUES / 8);
    assert_int_equal(profile.zeros, 1);
    assert_int_equal(profile.filled, VALUES - 1 + 100 + 500);
    assert_text(&profile.lowest, "0000000000");
    assert_text(&profile.highest, "rare from the start");
    assert_text(&profile.commonest[0].value, "common at the end");
    assert_true(profile.commonest[0].may_have_more);
    assert_in_range(profile.commonest[0].rows, 450, 500);
    assert_text(&profile.commonest[1].value, "rare from the start");
    assert_false(profile.commonest[1].may_have_more);
    assert_int_equal(profile.commonest[1].rows, 100);
    odp_arena_free(&arena);
}

static void serial_numbers_are_estimated_well_at_each_size(void **state)
{
    (void)state;
    for (int64_t count = 5000; count < 700000; count *= 3) {
        odp_census census = {.field = &field};
        odp_arena arena = {0};
        odp_field_profile profile;
        assert_true(odp_census_thin(&census));
        for (int64_t i = 0; i < 2 * count; i++) add(&census, odp_int(i % count * 1000));
        assert_true(odp_census_finish(&census, 0, &arena, &profile));
        assert_int_equal(profile.is_distinct_estimated, count > 8192);
        assert_in_range(profile.distinct, count * 97 / 100, count * 103 / 100);
        if (!profile.is_distinct_estimated) assert_int_equal(profile.distinct, count);
        odp_census_free(&census);
        odp_arena_free(&arena);
    }
}

static void long_values_do_not_pile_up(void **state)
{
    (void)state;
    static char text[100000];
    odp_census census = {.field = &field};
    assert_true(odp_census_thin(&census));
    for (int i = 0; i < 300; i++) {
        snprintf(text, sizeof text, "%d", i / 3);
        add(&census, odp_bytes(ODP_BLOB, text, sizeof text));
        assert_true(census.arena.bytes < 1 << 20);
    }
    assert_int_equal(census.filled, 300);
    odp_census_free(&census);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thinned_census_estimates_only_what_it_must),
        cmocka_unit_test(serial_numbers_are_estimated_well_at_each_size),
        cmocka_unit_test(long_values_do_not_pile_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
