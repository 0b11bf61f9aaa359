#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <cmocka.h>

#include "core/calendar.h"
#include "schedule/schedule.h"

#define SECOND INT64_C(1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)

#define UTC "UTC0"
/* In 2026, 02:00 becomes 03:00 on 29 March, and 03:00 becomes 02:00 on 25 October: both at 01:00 UTC. */
#define BERLIN "CET-1CEST,M3.5.0,M10.5.0/3"
/* 6 September 2026 begins at 01:00, which is 04:00 UTC. */
#define SANTIAGO "<-04>4<-03>,M9.1.6/24,M4.1.6/24"

static void move_to(const char *zone)
{
    setenv("TZ", zone, 1);
    tzset();
}

static int64_t utc(const char *text)
{
    odp_civil civil;
    bool has_time;
    assert_int_equal(odp_civil_parse(text, strlen(text), &civil, &has_time), strlen(text));
    return odp_civil_to_ms(&civil);
}

static cli_schedule on_cron(const char *text, int64_t window_ms)
{
    odp_error err;
    cli_schedule schedule = {.window_ms = window_ms};
    assert_int_equal(cli_cron_parse(text, &schedule.cron, &err), ODP_OK);
    return schedule;
}

static void cron_times_follow_each_other(void **state)
{
    (void)state;
    static const struct {
        const char *zone, *cron, *times[4]; /* in UTC; the first is the start */
    } cases[] = {
        {UTC, "* * * * *", {"2026-12-31 23:58:59.999", "2026-12-31 23:59", "2027-01-01 00:00"}},
        {UTC, " 30 6  * * MON-Fri\r\n", {"2026-01-02 06:30", "2026-01-05 06:30", "2026-01-06 06:30"}},
        {UTC, "10/25 8-12/4 * * *", {"2026-01-01 08:10", "2026-01-01 08:35", "2026-01-01 12:10"}},
        {UTC, "0 0 * * sat-sun", {"2026-01-01", "2026-01-03", "2026-01-04", "2026-01-10"}},
        {UTC, "0 0 * * 7", {"2026-01-01", "2026-01-04", "2026-01-11"}},
        {UTC, "0 0 13 * fri", {"2026-01-03", "2026-01-09", "2026-01-13", "2026-01-16"}},
        {UTC, "0 0 31 * *", {"2026-01-31", "2026-03-31", "2026-05-31"}},
        {UTC, "0 0 29 feb *", {"2096-02-29", "2104-02-29"}},
        {UTC, "@Monthly", {"2026-12-15", "2027-01-01"}},
        {BERLIN, "0 6 * * *", {"2026-03-28 05:00", "2026-03-29 04:00", "2026-03-30 04:00"}},
        {BERLIN, "15,30 2 * * *", {"2026-03-28 01:30", "2026-03-29 01:00", "2026-03-30 00:15"}},
        {BERLIN, "30 2 29 3 *", {"2026-01-01 12:34", "2026-03-29 01:00"}},
        {BERLIN, "30 2 * * *", {"2026-10-24 00:30", "2026-10-25 00:30", "2026-10-26 01:30"}},
        {BERLIN, "30 * * * *", {"2026-10-24 23:30", "2026-10-25 00:30", "2026-10-25 01:30", "2026-10-25 02:30"}},
        {BERLIN, "30 * * * *", {"2026-03-29 00:30", "2026-03-29 01:30"}},
        {SANTIAGO, "@daily", {"2026-09-05 04:00", "2026-09-06 04:00", "2026-09-07 03:00"}},
    };
    for (int i = 0; i < ODP_COUNT(cases); i++) {
        move_to(cases[i].zone);
        cli_cron cron = on_cron(cases[i].cron, 0).cron;
        for (int n = 1; n < 4 && cases[i].times[n]; n++)
            if (cli_cron_next(&cron, utc(cases[i].times[n - 1])) != utc(cases[i].times[n]))
                fail_msg("%s does not come at %s", cases[i].cron, cases[i].times[n]);
    }
}

static void a_daily_time_comes_once_on_each_day_of_a_year(void **state)
{
    (void)state;
    static const char *const zones[] = {BERLIN, SANTIAGO, "<+1030>-10:30<+11>-11,M10.1.0,M4.1.0"};
    static const char *const crons[] = {"0 0 * * *", "45 1 * * *", "15 2 * * *", "30 23 * * *"};
    for (int i = 0; i < ODP_COUNT(zones) * ODP_COUNT(crons); i++) {
        move_to(zones[i / ODP_COUNT(crons)]);
        cli_cron cron = on_cron(crons[i % ODP_COUNT(crons)], 0).cron;
        int64_t first = cli_cron_next(&cron, utc("2026-01-01"));
        int64_t time = first;
        for (int day = 0; day < 365; day++) {
            int64_t next = cli_cron_next(&cron, time);
            assert_in_range(next - time, 23 * HOUR, 25 * HOUR);
            time = next;
        }
        assert_int_equal(time - first, HOUR * 24 * 365);
    }
}

static void a_wrong_cron_is_explained(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "not 0"},
        {"0 0 6 * * *", "not 6"},
        {"@reboot", "not 1"},
        {"60 * * * *", "60 is no minute"},
        {"*/90 * * * *", "*/90 is no minute"},
        {"*/0 * * * *", "*/0 is no minute"},
        {"1, * * * *", "1, is no minute"},
        {"0 22-4 * * *", "22-4 is no hour"},
        {"0 0 0 * *", "0 is no day"},
        {"0 0 * mon *", "mon is no month"},
        {"0 0 * * 99999999999", "is no weekday"},
        {"0 0 30 2 *", "do not have"},
    };
    for (int i = 0; i < ODP_COUNT(cases); i++) {
        odp_error err;
        cli_cron cron;
        assert_int_equal(cli_cron_parse(cases[i][0], &cron, &err), ODP_USAGE);
        assert_non_null(strstr(err.message, cases[i][1]));
    }
}

/* Looks each second, as the tool does, and counts the syncs, which take 3 seconds. */
static int count_syncs(cli_turn *turn, int64_t from, int64_t until)
{
    int count = 0;
    for (int64_t now = from; now < until; now += SECOND) {
        if (!cli_turn_is_due(turn, now)) continue;
        cli_turn_succeeded(turn, now + 200, now + 3 * SECOND);
        now += 3 * SECOND;
        count++;
    }
    return count;
}

static void an_interval_neither_drifts_nor_follows_daylight_saving(void **state)
{
    (void)state;
    move_to(BERLIN);
    cli_schedule schedule = {.every_ms = 15 * MINUTE};
    int64_t start = utc("2026-10-24 12:00");
    cli_turn turn = cli_turn_first(&schedule, 0, start - SECOND, start);
    assert_int_equal(count_syncs(&turn, start, start + 24 * HOUR), 96);
    assert_int_equal(turn.due_ms, start + 24 * HOUR);
}

static void one_sync_catches_up_after_sleep(void **state)
{
    (void)state;
    move_to(UTC);
    const cli_schedule schedules[] = {{.every_ms = HOUR}, on_cron("@hourly", 0)};
    for (int i = 0; i < ODP_COUNT(schedules); i++) {
        cli_turn turn = cli_turn_first(&schedules[i], 0, 0, utc("2026-01-01 18:00"));
        assert_int_equal(count_syncs(&turn, utc("2026-01-01 18:00"), utc("2026-01-01 18:30")), 1);
        assert_true(cli_turn_is_due(&turn, utc("2026-01-04 08:20")));
        assert_int_equal(count_syncs(&turn, utc("2026-01-04 08:20"), utc("2026-01-04 08:59")), 1);
        assert_int_equal(count_syncs(&turn, utc("2026-01-04 08:59"), utc("2026-01-04 09:30")), 1);
    }
}

static void a_start_makes_up_only_for_what_was_missed(void **state)
{
    (void)state;
    move_to(UTC);
    cli_schedule nightly = on_cron("0 2 * * *", 0);
    cli_schedule often = {.every_ms = MINUTE};
    int64_t now = utc("2026-01-05 09:00");
    assert_int_equal(cli_turn_first(&nightly, 0, utc("2026-01-05 02:01"), now).due_ms, utc("2026-01-06 02:00"));
    assert_int_equal(cli_turn_first(&nightly, 0, utc("2026-01-04 02:01"), now).due_ms, now);
    assert_int_equal(cli_turn_first(&nightly, 0, 0, now).due_ms, now);
    assert_int_equal(cli_turn_first(&often, 6 * HOUR, now - HOUR, now).due_ms, now + 5 * HOUR);
    assert_int_equal(cli_turn_first(&nightly, HOUR, now - 2 * HOUR, now).due_ms, now);
}

static void nothing_starts_outside_the_window(void **state)
{
    (void)state;
    move_to(UTC);
    cli_schedule schedule = on_cron("0 2 * * *", 2 * HOUR);
    odp_error unreachable = {.status = ODP_LATER};
    cli_turn turn = cli_turn_first(&schedule, 0, 0, utc("2026-01-01 09:00"));
    assert_false(cli_turn_is_due(&turn, utc("2026-01-02 01:59:59")));
    assert_true(cli_turn_is_due(&turn, utc("2026-01-02 03:59:59")));
    assert_false(cli_turn_is_due(&turn, utc("2026-01-02 04:00")));
    assert_int_equal(turn.due_ms, utc("2026-01-03 02:00"));
    cli_turn_failed(&turn, &unreachable, utc("2026-01-03 02:10"));
    assert_int_equal(turn.due_ms, utc("2026-01-03 02:10:30"));
    cli_turn_failed(&turn, &unreachable, utc("2026-01-03 03:59:30"));
    assert_int_equal(turn.due_ms, utc("2026-01-04 02:00"));

    turn = cli_turn_first(&schedule, 30 * MINUTE, 0, utc("2026-01-01 09:00"));
    assert_int_equal(count_syncs(&turn, utc("2026-01-01 09:00"), utc("2026-01-03 09:00")), 2 * 4);
}

static void failures_back_off_until_one_success(void **state)
{
    (void)state;
    static const int64_t seconds[] = {30, 60, 120, 240, 300, 300};
    cli_schedule schedule = {.every_ms = 24 * HOUR};
    odp_error failure = {.status = ODP_LATER};
    int64_t now = utc("2026-01-01");
    cli_turn turn = cli_turn_first(&schedule, 0, 0, now);
    for (int i = 0; i < ODP_COUNT(seconds); i++, now = turn.due_ms) {
        cli_turn_failed(&turn, &failure, now);
        assert_int_equal(turn.due_ms - now, seconds[i] * SECOND);
    }
    failure.status = ODP_ERROR;
    for (int i = 0; i < 100; i++) cli_turn_failed(&turn, &failure, now);
    assert_int_equal(turn.due_ms - now, HOUR);
    cli_turn_succeeded(&turn, now, now);
    cli_turn_failed(&turn, &failure, now);
    assert_int_equal(turn.due_ms - now, 30 * SECOND);
    failure.retry_after_ms = 2 * HOUR;
    cli_turn_failed(&turn, &failure, now);
    assert_int_equal(turn.due_ms - now, 2 * HOUR);
}

static void a_clock_that_is_set_back_does_not_stall_it(void **state)
{
    (void)state;
    move_to(UTC);
    const cli_schedule schedules[] = {{.every_ms = HOUR}, on_cron("@hourly", 0)};
    for (int i = 0; i < ODP_COUNT(schedules); i++) {
        cli_turn turn = cli_turn_first(&schedules[i], 0, 0, utc("2036-01-01"));
        assert_int_equal(count_syncs(&turn, utc("2036-01-01"), utc("2036-01-01 00:10")), 1);
        assert_int_equal(count_syncs(&turn, utc("2026-01-01 00:10"), utc("2026-01-01 01:30")), 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cron_times_follow_each_other),
        cmocka_unit_test(a_daily_time_comes_once_on_each_day_of_a_year),
        cmocka_unit_test(a_wrong_cron_is_explained),
        cmocka_unit_test(an_interval_neither_drifts_nor_follows_daylight_saving),
        cmocka_unit_test(one_sync_catches_up_after_sleep),
        cmocka_unit_test(a_start_makes_up_only_for_what_was_missed),
        cmocka_unit_test(nothing_starts_outside_the_window),
        cmocka_unit_test(failures_back_off_until_one_success),
        cmocka_unit_test(a_clock_that_is_set_back_does_not_stall_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
