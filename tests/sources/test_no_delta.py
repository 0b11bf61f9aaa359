"""An ODP source that is read whole at each sync, and the way there and back."""

import shutil

import pytest

from syncing import CHANGES, ITEMS, add_items, kinds, load_items, mirror_fixture  # noqa: F401

ABOUT_ROWS = {"metadata", "snapshot", "page"}


def now(sim):
    return sim.rows("SELECT * FROM T ORDER BY 1")


def assert_reads_whole(sim, mirror):
    sim.sql("UPDATE T SET QTY = QTY + 1")
    sim.clear_requests()
    mirror("sync", "t")
    assert mirror.rows() == now(sim) and not mirror.status()["has_delta"]
    assert {each["kind"] for each in sim.requests()} <= ABOUT_ROWS


def test_no_request_is_about_a_subscription(sim, mirror):
    add_items(sim, mirror, "--no-delta")
    mirror("sync")
    sim.sql(CHANGES)
    mirror("sync", "--take-over")
    assert mirror.rows() == now(sim)
    mirror("verify")
    mirror("doctor")
    mirror("remove", "t")
    assert {each["kind"] for each in sim.requests()} <= ABOUT_ROWS | {"catalog"}
    assert not any("track-changes" in (each["prefer"] or "") for each in sim.requests())


def test_a_second_mirror_and_a_second_table_leave_the_subscription_alone(sim, mirror):
    source = load_items(sim, mirror)
    assert "--no-delta" in mirror("add", source, "--as", "u", exit=2).stderr
    mirror.load(source, "--no-delta", name="u")
    other = mirror.another("other.db")
    other("add", source, "--as", "t")
    assert "--no-delta" in other("sync", exit=5).stderr
    other("set", "t", "--no-delta")
    sim.sql(CHANGES)
    assert_reads_whole(sim, other)
    mirror("sync")
    assert mirror.rows() == mirror.rows("u") == now(sim) and "init" not in kinds(sim)
    assert "t already mirrors" in mirror("set", "u", "--unset", "no-delta", "--take-over", exit=2).stderr
    assert "did not begin" in other("set", "t", "--unset", "no-delta", exit=5).stderr
    assert_reads_whole(sim, other)


def test_a_table_with_delta_may_follow_one_without(sim, mirror):
    mirror.load(load_items(sim, mirror, "--no-delta"), name="u")
    assert mirror.status("u")["has_delta"]


def test_set_ends_the_subscription_and_begins_one_again(sim, mirror):
    load_items(sim, mirror)
    sim.sql(CHANGES)
    mirror("sync")
    sim.expire("old_tokens")
    assert "--reload" in mirror("set", "t", "--no-delta", exit=5).stderr
    assert "subscription is ended" in mirror("set", "t", "--no-delta", "--reload").stderr
    assert sim.subscriptions() == []
    assert_reads_whole(sim, mirror)
    mirror("set", "t", "--unset", "no-delta")
    sim.sql("DELETE FROM T WHERE ID = '1'")
    sim.clear_requests()
    mirror("sync")
    assert mirror.rows() == now(sim) and set(kinds(sim)) == {"delta"}


def test_a_failed_read_leaves_the_table_and_its_subscription(sim, mirror):
    load_items(sim, mirror)
    sim.sql(CHANGES)
    sim.fault("status", on="page", times=0)
    mirror("set", "t", "--no-delta", "--reload", exit=4)
    sim.clear_faults()
    assert mirror.rows() == ITEMS and "no-delta" not in mirror.status()["settings"]
    sim.clear_requests()
    mirror("sync")
    assert mirror.rows() == now(sim) and kinds(sim)[0] == "delta"


def test_an_append_table_gives_up_its_records_only_with_discard(sim, mirror):
    load_items(sim, mirror, "--apply", "append")
    sim.sql(CHANGES)
    mirror("sync")
    records = mirror.rows()
    assert "--discard" in mirror("set", "t", "--no-delta", "--reload", exit=5).stderr
    assert mirror.rows() == records and sim.subscriptions()
    mirror("set", "t", "--no-delta", "--reload", "--discard")
    assert mirror.sql("SELECT ID, QTY FROM t ORDER BY 1") == now(sim) and sim.subscriptions() == []


def test_a_subscription_that_was_taken_over_stays_with_its_owner(sim, mirror):
    source = load_items(sim, mirror)
    other = mirror.another("other.db")
    other("add", source, "--as", "t")
    other("sync", "--take-over")
    assert "--no-delta --reload" in mirror("sync", exit=5).stderr
    mirror("set", "t", "--no-delta", "--reload")
    assert sim.requests("terminate") == []
    assert_reads_whole(sim, mirror)
    other("sync")
    assert other.rows() == now(sim)


def test_a_copy_leaves_the_subscription_that_the_original_reads(sim, mirror):
    load_items(sim, mirror)
    copy = mirror.another("copy.db")
    shutil.copy(mirror.path, copy.path)
    sim.sql(CHANGES)
    mirror("sync")
    assert "subscription stays" in copy("set", "t", "--no-delta", "--reload").stderr
    assert_reads_whole(sim, copy)
    mirror("sync")
    assert mirror.rows() == now(sim) and mirror.status()["has_delta"] and "init" not in kinds(sim)


@pytest.mark.parametrize("later", [("sync",), ("remove", "t")])
def test_a_subscription_that_cannot_be_ended_is_told_of_and_ended_later(sim, mirror, later):
    load_items(sim, mirror)
    sim.sql(CHANGES)
    mirror("sync")
    sim.expire("old_tokens")
    sim.fault("status", on="terminate", times=0)
    assert "subscription stays" in mirror("set", "t", "--no-delta", "--reload").stderr
    assert mirror.rows() == now(sim) and sim.subscriptions()
    sim.clear_faults()
    mirror(*later)
    assert sim.subscriptions() == []


@pytest.mark.parametrize("is_loaded", [False, True])
def test_the_subscription_of_a_paused_load_is_ended_too(sim, mirror, is_loaded):
    (load_items if is_loaded else add_items)(sim, mirror)
    mirror("sync", "--reload", "--max-rows", 2)
    mirror("set", "t", "--no-delta")
    sim.sql(CHANGES)
    mirror("sync")
    assert mirror.rows() == now(sim) and sim.subscriptions() == []
    assert_reads_whole(sim, mirror)


def test_the_sync_after_a_killed_set_finishes_it(sim, mirror):
    load_items(sim, mirror)
    sim.hold(on="page")
    process = mirror.start("set", "t", "--no-delta", "--reload")
    sim.wait_until_held()
    process.kill()
    process.communicate()
    sim.release(drop=True)
    assert mirror.rows() == ITEMS and sim.subscriptions()
    mirror("sync")
    assert sim.subscriptions() == []
    assert_reads_whole(sim, mirror)
