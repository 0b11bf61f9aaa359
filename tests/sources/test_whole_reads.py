"""Each row of an ordinary set that is unchanged throughout a read arrives exactly once, or the read fails."""
import os
import random
import sqlite3

import pytest

import faults
import ordinary
from ordinary import IGNORES_ALL, SERVICES, STEADY, assert_whole, key

SEEDS = range(int(os.environ.get("ODP_DIFFERENTIAL_SEEDS", 2)))


@pytest.fixture
def storage():
    return "compressed"


def numbered(sim, count):
    return sim.create("T", "ID Int32 key, NAME String(20)", [(n, f"row {n}") for n in range(1, count + 1)],
                      process="ordinary")


def rows_sent(sim):
    return sum(request["rows"] for request in sim.requests("data"))


def test_a_delete_after_the_first_page_hides_no_other_row(sim, tool):
    sim.switch(max_page_size=10)
    tool.load(numbered(sim, 30))
    sim.between_pages("DELETE FROM T WHERE ID = 3")
    tool("sync")
    assert [row for row in tool.rows() if row[0] != 3] == sim.rows("T")


def test_an_insert_after_the_first_page_repeats_no_row(sim, tool):
    sim.switch(max_page_size=10)
    source = numbered(sim, 30)
    before = sim.rows("T")
    sim.between_pages("INSERT INTO T VALUES (0, 'new')")
    tool.load(source)
    assert [row for row in tool.rows() if row[0] != 0] == before


def test_a_reply_that_is_capped_with_no_link_is_not_taken_for_all(sim, tool, live):
    source = numbered(sim, 120)
    sim.switch(max_page_size=50, paging="silent")
    tool.load(source)
    assert tool.rows() == live(source) == sim.rows("T")
    tool("verify")
    sim.sql("UPDATE T SET NAME = 'changed' WHERE ID = 119")
    tool("verify", exit=6)


@pytest.mark.parametrize("service", SERVICES)
def test_a_quiet_set_arrives_whole(sim, tool, live, service):
    source = ordinary.create(sim)
    sim.switch(**SERVICES[service])
    tool.load(source, "--page-size", 25)
    assert tool.rows() == live(source) == live(source, page_size=7) == sim.rows("T")
    tool("verify")


def test_replies_that_are_each_sorted_do_not_pass_for_a_sorted_set(sim, live):
    source = ordinary.create(sim, 70)
    sim.switch(max_page_size=10, orderby="within_page", natural_order="unstable")
    for _ in range(10):
        try:
            assert live(source, page_size=7) == sim.rows("T")
        except sqlite3.Error as refusal:
            assert "no two of" in str(refusal)


@pytest.mark.parametrize("count", [0, 1, 2, 19, 20, 21, 39, 40])
def test_sets_that_end_at_the_edge_of_a_page(sim, live, count):
    source = ordinary.create(sim, count)
    for service, switches in SERVICES.items():
        sim.reset_switches()
        sim.switch(**switches)
        assert live(source) == live(source, page_size=20) == sim.rows("T"), service


@pytest.mark.parametrize("cap", [1, 2, 3])
def test_pages_too_small_to_overlap(sim, live, cap):
    source = ordinary.create(sim, 9)
    sim.switch(max_page_size=cap, paging="silent")
    assert live(source) == sim.rows("T")


@pytest.mark.parametrize("count, switches, page_size, most_requests", [
    (1, {}, 50000, 1), (5, {}, 50000, 2), (100, {}, 10, 11), (1000, {"max_page_size": 20}, 50000, 54),
    (12000, {"page_size_without_top": 100, "max_page_size": 5000}, 50000, 3),
    (300, {"max_page_size": 50, "text_order": "digits_last"}, 50000, 8),
])
def test_a_quiet_set_costs_at_most_a_tenth_more_rows(sim, tool, count, switches, page_size, most_requests):
    sim.switch(**switches)
    tool.load(ordinary.create(sim, count), "--page-size", page_size)
    assert tool.rows() == sim.rows("T")
    assert rows_sent(sim) <= count * 1.1 and len(sim.requests("data")) <= most_requests


@pytest.mark.parametrize("service", SERVICES)
def test_some_changes_are_ridden_out(sim, tool, live, service):
    source = ordinary.create(sim)
    sim.switch(**SERVICES[service])
    tool("add", source, "--as", "t", "--page-size", 25)

    def synced():
        tool("sync")
        return tool.rows()

    for seed in SEEDS:
        for read in (synced, lambda: live(source, page_size=25)):
            before = sim.rows("T")
            rng = random.Random(f"{service} {seed} {len(before)}")
            sim.between_pages(*[""] * rng.randrange(3), *ordinary.random_changes(rng, 3))
            assert_whole(read(), before, sim.rows("T"))


@pytest.mark.parametrize("service", SERVICES)
def test_changes_that_never_stop_are_ridden_out_in_key_order_and_else_lose_no_row_silently(sim, live, service):
    source = ordinary.create(sim)
    sim.switch(**SERVICES[service])
    first = sim.rows("T")
    for seed in SEEDS:
        sim.sql("DELETE FROM T")
        sim.insert("T", first)
        sim.between_pages(*ordinary.random_changes(random.Random(f"{service} {seed}"), 300))
        try:
            assert_whole(live(source, page_size=25), first, sim.rows("T"))
        except sqlite3.Error as error:
            assert service not in STEADY and "keep changing" in str(error), seed


@pytest.mark.parametrize("change", [
    "DELETE FROM T WHERE ID <= 60", "DELETE FROM T WHERE ID BETWEEN 45 AND 70", "DELETE FROM T WHERE ID > 5",
    "DELETE FROM T", "INSERT INTO T SELECT -ID, 'new' FROM T", "UPDATE T SET NAME = 'new' WHERE ID < 100",
])
def test_a_change_larger_than_a_page(sim, live, change):
    source = numbered(sim, 120)
    before = sim.rows("T")
    sim.switch(max_page_size=10)
    sim.between_pages(*[""] * 5, change)
    assert_whole(live(source), before, sim.rows("T"))


@pytest.mark.parametrize("count", ["honoured", "ignored"])
def test_rows_that_are_appended_as_fast_as_they_are_read_do_not_keep_a_read_going(sim, live, count):
    source = numbered(sim, 50)
    before = sim.rows("T")
    sim.switch(max_page_size=20, inlinecount=count)
    sim.between_pages(*["INSERT INTO T SELECT max(ID) + 1, 'new' FROM T"] * 100)
    assert_whole(live(source), before, sim.rows("T"))
    assert len(sim.requests("data")) < 10


def test_rows_that_move_to_the_end_when_they_change_are_no_proof_of_an_overlap(sim, live):
    source = numbered(sim, 120)
    before = sim.rows("T")
    sim.switch(max_page_size=100, orderby="ignored")
    sim.between_pages("UPDATE T SET rowid = rowid + 1000, NAME = 'moved' WHERE ID <= 50")
    assert_whole(live(source), before, sim.rows("T"))


@pytest.mark.parametrize("switches", [{"orderby": "ignored"}, {"inlinecount": "ignored"}, {"inlinecount": "of_page"}])
def test_a_capped_set_that_cannot_be_paged_fails_and_says_why(sim, tool, live, switches):
    source = numbered(sim, 120)
    tool.load(source)
    sim.switch(max_page_size=50, paging="silent", skip="ignored", filter="ignored", **switches)
    for command in ("sync", "verify"):
        assert "more rows than the 50" in tool(command, exit=1).stderr
    assert tool.rows() == sim.rows("T")
    with pytest.raises(sqlite3.Error, match="ignores \\$skip"):
        live(source)


@pytest.mark.parametrize("switches", [
    {"skip": "ignored"}, {"skip": "rejected", "text_order": "digits_last"}, IGNORES_ALL,
    {**IGNORES_ALL, "natural_order": "unstable"}, {**IGNORES_ALL, "orderby": "within_page"},
], ids=str)
def test_a_capped_set_without_skip_is_read_in_ranges_of_its_key(sim, tool, live, switches):
    source = ordinary.create(sim)
    sim.switch(max_page_size=25, paging="silent", **switches)
    tool.load(source)
    before = sim.rows("T")
    assert tool.rows() == before
    sim.between_pages(*ordinary.random_changes(random.Random(1), 8))
    assert_whole(live(source), before, sim.rows("T"))


def test_ranges_of_a_key_of_several_fields_keep_the_filter(sim, tool):
    rows = [(a, f"2026-01-{day:02}", n) for a in ("", "it's", "z") for day in range(1, 4) for n in range(12)]
    source = sim.create("T", "A String(4) key, D Date key, N Int32 key", rows, process="ordinary")
    sim.switch(max_page_size=10, paging="silent", **IGNORES_ALL)
    tool.load(source, "--filter", "N>=1")
    assert tool.rows() == [row for row in rows if row[2] >= 1]


def test_a_cap_that_is_lowered_during_a_pause_is_not_taken_for_the_end(sim, tool):
    sim.switch(max_page_size=100, paging="silent", inlinecount="ignored")
    tool("add", numbered(sim, 300), "--as", "t")
    tool("sync", "--max-rows", 100)
    assert not tool.has()
    sim.switch(max_page_size=10)
    tool("sync")
    assert tool.rows() == sim.rows("T")


def test_pages_in_no_fixed_order_fail(sim, tool):
    tool.load(numbered(sim, 120))
    sim.switch(max_page_size=50, orderby="ignored", natural_order="unstable")
    assert "no fixed order" in tool("sync", exit=4).stderr
    assert tool.rows() == sim.rows("T")


@pytest.mark.parametrize("filters", ["honoured", "ranges_only", "ignored", "rejected"])
def test_a_whole_reply_of_a_service_that_ignores_every_option_is_accepted(sim, live, filters):
    source = numbered(sim, 50)
    sim.switch(filter=filters, **IGNORES_ALL)
    assert live(source) == sim.rows("T")
    assert len(sim.requests("data")) <= 10


@pytest.mark.parametrize("service", ["offset_links", "capped", "no_count", "no_limit", "only_links", "shuffles"])
@pytest.mark.parametrize("form", [{"key_form": "none"}, {"key_form": "all"}, {"unique": False}], ids=str)
def test_equal_rows_of_a_set_without_a_true_key_all_arrive(sim, tool, live, service, form):
    rows = [(f"{n // 3:03}", "even" if n % 2 else "odd") for n in range(120)]
    source = sim.create("T", "K String(3) key, NAME String(9)", rows, process="ordinary", **{"unique": False, **form})
    sim.switch(**SERVICES[service])
    assert live(source, page_size=25) == sorted(rows)
    tool("add", source, "--as", "t", "--apply", "append", "--page-size", 25)
    sim.between_pages("DELETE FROM T WHERE K = '001'", "INSERT INTO T VALUES ('000', 'new')")
    tool("sync")
    assert_whole(tool.sql("SELECT K, NAME FROM t"), rows, sim.rows("T"), has_key=False)


@pytest.mark.parametrize("twin", [10, 11, 19, 25])
def test_a_declared_key_that_is_not_unique_loses_no_row(sim, tool, live, twin):
    rows = [(n, "first") for n in range(1, 31)] + [(twin, "second")]
    source = sim.create("T", "ID Int32 key, NAME String(9)", rows, unique=False, process="ordinary")
    sim.switch(max_page_size=10)
    assert live(source) == sorted(rows)
    tool("add", source, "--as", "t")
    assert "not unique" in tool("sync", exit=5).stderr


def test_keys_that_are_made_up_for_each_reply_give_no_row_twice(sim, tool, live):
    source = sim.create("T", "K String(32) key, N Int32", [(f"{n:03}", n) for n in range(30)], process="ordinary")
    sim.between_pages(*["UPDATE T SET K = printf('%03d', N) || hex(randomblob(9))"] * 500)
    tool.load(source, "--page-size", 10)
    assert tool.sql("SELECT N FROM t ORDER BY N") == live(source, "SELECT N FROM t") == [(n,) for n in range(30)]
    with pytest.raises(sqlite3.Error, match="rows changed in SAP"):
        live(source, page_size=10)


def test_an_aggregating_set_is_read_whole(sim, live):
    rows = [(f"A{n:03}", n) for n in range(50)]
    source = sim.create("T", "AREA String(4), N Int32 measure", rows, process="ordinary", key_form="generated")
    sim.switch(max_page_size=20, paging="silent")
    assert live(source, "SELECT AREA, N FROM t") == rows


@pytest.mark.parametrize("form", ["declared", "none"])
def test_a_limit_costs_one_small_request_and_still_gets_rows_past_a_cap(sim, live, form):
    source = ordinary.create(sim, key_form=form)
    sim.switch(max_page_size=50, paging="silent")
    assert len(live(source, "SELECT * FROM t LIMIT 5")) == rows_sent(sim) == 5
    assert live(source, "SELECT * FROM t LIMIT 500") == sim.rows("T")


@pytest.mark.parametrize("form", ["declared", "none"])
def test_a_reply_that_is_cut_off_repeats_no_row(sim, tool, live, form):
    source = ordinary.create(sim, 4000, key_form=form)
    sim.switch(max_page_size=2500, gzip="off")
    sim.fault("cut", on="data", bytes=500000, times=2)
    assert live(source) == sim.rows("T")
    sim.fault("cut", on="data", bytes=500000)
    tool.load(source, "--apply", "append")
    assert sorted(tool.sql("SELECT K, NAME FROM t")) == sim.rows("T") and not sim.pending_faults()


def test_a_rejected_filter_is_not_blamed_on_the_paging_options(sim, tool):
    sim.switch(filter="rejected", max_page_size=20)
    assert "rejects the filter" in tool.load(numbered(sim, 50), "--filter", "ID>=10").stderr
    assert tool.rows() == sim.rows("SELECT * FROM T WHERE ID >= 10")
    assert {"$orderby", "$top", "$inlinecount"} <= sim.requests("data")[-1]["options"].keys()


@pytest.mark.parametrize("status", [400, 500, 501])
def test_an_option_may_be_refused_with_any_status(sim, live, status):
    source = numbered(sim, 30)
    sim.switch(max_page_size=20)
    sim.fault("status", status=status, code="NOT_IMPLEMENTED", on="data")
    sim.fault("status", status=status, code="NOT_IMPLEMENTED", on="data", nth=3)
    assert live(source) == sim.rows("T") and not sim.pending_faults()


def test_an_error_that_is_not_about_an_option_keeps_its_cause(sim, tool):
    tool("add", numbered(sim, 30), "--as", "t", "--filter", "ID>3")
    sim.fault("status", status=403, code="NO_AUTHORITY", on="data", times=0)
    assert "denied access" in tool("sync", exit=1).stderr and len(sim.requests("data")) == 2


def sync_in_slices(tool, between):
    """Returns how many syncs the load took."""
    for runs in range(1, 100):
        tool("sync", "--max-rows", 20)
        if tool.has():
            return runs
        between()
    pytest.fail("the load does not end")


@pytest.mark.parametrize("change, starts_over", [
    ("", False), ("DELETE FROM T WHERE ID = 3", False), ("INSERT INTO T VALUES (0, 'new')", False),
    ("DELETE FROM T WHERE ID <= 70", False), ("DELETE FROM T WHERE ID = 100", False),
    ("INSERT INTO T SELECT -ID, 'new' FROM T WHERE ID <= 45", False),
    ("INSERT INTO T SELECT -ID, 'new' FROM T", True), ("DELETE FROM T WHERE ID BETWEEN 50 AND 120", True),
])
def test_a_paused_load_finds_its_place_in_rows_that_have_changed(sim, tool, change, starts_over):
    tool("add", numbered(sim, 300), "--as", "t")
    before = sim.rows("T")
    tool("sync", "--max-rows", 100)
    assert not tool.has()
    sim.sql(change)
    sim.clear_requests()
    assert ("starts over" in tool("sync", "--max-rows", 1000).stderr) == starts_over
    assert_whole(tool.rows(), before, sim.rows("T"))
    assert change or rows_sent(sim) <= 220


@pytest.mark.parametrize("service", SERVICES)
def test_a_load_in_slices_ends_and_is_whole(sim, tool, service):
    source = ordinary.create(sim)
    first = sim.rows("T")
    sim.switch(**SERVICES[service])
    for seed in SEEDS:
        sim.sql("DELETE FROM T")
        sim.insert("T", first)
        mirror = tool.another(f"{seed}.db")
        mirror("add", source, "--as", "t")
        changes = iter(ordinary.random_changes(random.Random(f"{service} {seed}"), 100))
        runs = sync_in_slices(mirror, lambda: sim.sql(next(changes)))
        assert_whole(mirror.rows(), first, sim.rows("T"))
        assert runs > 1 or service not in STEADY


def test_a_paused_load_holds_no_key_in_its_position(sim, tool):
    tool("add", ordinary.create(sim), "--as", "t", "--filter", "NAME!=row*")
    tool("sync", "--max-rows", 20)
    assert not tool.has() and key(0).encode() not in tool.path.read_bytes()


@pytest.mark.parametrize("service", ["no_count", "only_links"])
def test_a_failing_allocation_leaves_the_old_rows_or_the_new(sim, tool, tmp_path, service):
    tool.load(ordinary.create(sim, 45))
    sim.switch(**SERVICES[service])

    def trial(env):
        old_rows = tool.rows()
        sim.sql("UPDATE T SET NAME = hex(randomblob(4))")
        done = tool("sync", env=env, exit=None)
        assert done.returncode in (0, 1, 4), done.stderr
        assert tool.rows() in ([sim.rows("T")] if done.returncode == 0 else [old_rows, sim.rows("T")])
        return done

    results = faults.sweep(faults.build(tmp_path), tmp_path, "alloc", "once", trial)
    assert any("memory" in done.stderr for done in results)
