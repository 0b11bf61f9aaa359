"""A load is invisible until it is whole, goes on where it stopped, and replaces rows only with leave."""
from contextlib import closing

import pytest

from syncing import CHANGES, ITEM, ITEMS, add_items, finish, kill_sync, kinds, load_items, start_held
from syncing import mirror_fixture  # noqa: F401


def test_a_load_asks_for_each_page_once_and_tracks_changes_only_in_the_init(sim, mirror):
    add_items(sim, mirror)
    mirror("sync")
    sent = [(request["kind"], "track-changes" in request["prefer"], request["options"].get("!deltatoken"))
            for request in sim.requests("data")]
    assert sent == [("init", True, None), ("page", True, None), ("page", True, None),
                    ("delta", False, f"'{sim.tokens('T')[0]}'")]
    assert all("odata.maxpagesize=2" in request["prefer"] for request in sim.requests("data"))
    assert mirror.rows() == ITEMS


def test_a_paused_load_is_invisible_and_its_last_sync_reads_deltas(sim, tool):
    add_items(sim, tool)
    assert "paused after 4 rows" in tool("sync", "--max-rows", 3).stdout
    assert not tool.has() and tool.status()["state"] == "loading"
    assert kinds(sim) == ["init", "page"]
    sim.sql(CHANGES)
    tool("sync")
    assert kinds(sim)[:2] == ["page", "delta"]
    assert tool.rows() == sim.rows("T")


@pytest.mark.parametrize("at", ["before", "after", "body"])
def test_a_killed_load_goes_on_from_its_last_stored_page(sim, tool, at):
    add_items(sim, tool, "--apply", "sum", process="additive")
    kill_sync(sim, tool, on="page", nth=2, at=at, staged_rows=4)
    assert not tool.has()
    sim.clear_requests()
    tool("sync")
    assert [(request["kind"], request["rows"]) for request in sim.requests("data") if request["status"]] == [
        ("page", 2), ("delta", 0)]
    assert tool.rows() == ITEMS


@pytest.mark.parametrize("process, first", [("cdc", "init"), ("none", "snapshot")])
def test_a_load_whose_page_is_gone_starts_over(sim, tool, process, first):
    add_items(sim, tool, process=process)
    tool("sync", "--max-rows", 2)
    sim.expire("pages")
    sim.sql("DELETE FROM T WHERE ID IN ('1', '3', '5')")
    sim.clear_requests()
    assert "starts over" in tool("sync").stderr
    assert kinds(sim).count(first) == 1
    assert tool.rows() == sim.rows("T")


def test_a_load_left_until_sap_has_cleaned_up_everything_starts_over(sim, mirror):
    add_items(sim, mirror)
    mirror("sync", "--max-rows", 2)
    sim.expire("pages")
    sim.expire("tokens")
    mirror("sync")
    assert mirror.rows() == ITEMS


def test_a_cut_page_that_is_served_only_once_is_never_spliced(sim, mirror):
    add_items(sim, mirror, "--apply", "sum", process="additive")
    sim.switch(pages="once")
    sim.fault("cut", on="page", nth=2, bytes=300)
    mirror("sync")
    assert kinds(sim).count("init") == 2
    assert mirror.rows() == ITEMS


@pytest.mark.parametrize("pause", [[], ["--max-rows", 2]])
def test_pages_that_go_in_a_circle_are_never_counted_twice(sim, mirror, pause):
    add_items(sim, mirror, "--apply", "sum", process="additive")
    sim.switch(next_link="repeated")
    assert 1 in [mirror("sync", *pause, exit=None).returncode for _ in range(3)]
    sim.reset_switches()
    mirror("sync")
    assert mirror.rows() == ITEMS


def test_a_load_stopped_by_a_record_starts_over_once_that_is_corrected(sim, mirror):
    sim.switch(row_order="stored")
    source = sim.create("T", "ID String(4) key, NET Decimal(9,2)", [("1", "1.00"), ("2", "2.00"), ("3", "abc")])
    mirror("add", source, "--as", "t", "--page-size", 2)
    assert "abc" in mirror("sync", exit=1).stderr
    sim.sql("UPDATE T SET NET = '3.00' WHERE ID = '3'")
    mirror("sync")
    assert mirror.rows() == [("1", 1.0), ("2", 2.0), ("3", 3.0)]


def test_a_load_without_a_delta_link_takes_its_token_from_the_list(sim, mirror):
    sim.switch(delta_link="missing")
    load_items(sim, mirror)
    sim.sql(CHANGES)
    mirror("sync")
    assert set(kinds(sim)) == {"delta", "page"}
    assert mirror.rows() == sim.rows("T")


def test_a_load_that_sap_does_not_track_says_so_and_is_read_whole_again(sim, mirror):
    sim.switch(tracking="ignored")
    add_items(sim, mirror)
    assert "did not agree to track" in mirror("sync").stderr
    sim.sql(CHANGES)
    mirror("sync")
    assert "delta" not in kinds(sim)
    assert mirror.rows() == sim.rows("T")


def test_a_reload_that_sap_does_not_track_leaves_the_old_subscription_ours(sim, mirror):
    load_items(sim, mirror)
    sim.switch(tracking="ignored")
    mirror("sync", "--reload")
    mirror("sync")
    mirror("remove", "t")
    assert sim.subscriptions() == []


def test_a_reload_keeps_the_old_rows_and_records_only_net_differences(sim, tool):
    load_items(sim, tool)
    sim.sql(CHANGES)
    tool("sync", "--reload", "--max-rows", 2)
    assert tool.rows() == ITEMS and tool.status()["state"] == "reloading"
    kill_sync(sim, tool, on="page", nth=2)
    assert tool.rows() == ITEMS
    assert "1 inserted, 3 updated, 1 deleted" in tool("sync").stdout
    assert tool.rows() == sim.rows("T")
    assert tool.sql("SELECT DISTINCT key FROM odp_changes('t') WHERE sync = 2 ORDER BY 1") == [
        (f'["{key}"]',) for key in "12357"]
    assert kinds(sim).count("init") == 1
    tool("sync")
    assert kinds(sim) == ["delta"]
    assert "no changes" in tool("sync", "--reload").stdout
    assert tool.sql("SELECT max(sync) FROM odp_syncs") == [(2,)]


def test_a_reload_that_sap_refused_is_not_made_up_for_later(sim, mirror):
    load_items(sim, mirror)
    sim.switch(busy="on")
    mirror("sync", "--reload", exit=4)
    sim.reset_switches()
    sim.sql(CHANGES)
    sim.clear_requests()
    mirror("sync")
    assert "init" not in kinds(sim)
    assert mirror.rows() == sim.rows("T")


@pytest.mark.parametrize("flag", ["--reload", "--take-over"])
@pytest.mark.parametrize("options, description, reason", [
    (["--apply", "append"], {}, "append table"), ([], {"set_name": "EntityOf2LIS_11_X"}, "setup tables")])
def test_a_reload_that_can_lose_data_needs_discard(sim, mirror, flag, options, description, reason):
    source = load_items(sim, mirror, *options, **description)
    sim.pages(source, track=True)
    sim.clear_requests()
    message = mirror("sync", flag, exit=5).stderr
    assert reason in message and "--discard" in message
    assert kinds(sim) == []
    sim.sql("DELETE FROM T WHERE ID > '1'")
    mirror("sync", "--take-over", "--discard")
    assert mirror.sql("SELECT ID, QTY FROM t") == ITEMS[:1]


@pytest.mark.parametrize("process, flags", [("none", []), ("cdc", ["--reload"])])
def test_an_empty_load_of_a_table_with_rows_needs_a_flag(sim, tool, process, flags):
    load_items(sim, tool, process=process)
    sim.sql("DELETE FROM T")
    assert "--allow-empty" in tool("sync", *flags, exit=5).stderr
    assert tool.rows() == ITEMS
    tool("sync", "--allow-empty")
    assert tool.rows() == []


def test_a_refused_empty_reload_is_read_again_when_the_rows_are_back(sim, mirror):
    load_items(sim, mirror)
    sim.sql("DELETE FROM T")
    mirror("sync", "--reload", exit=5)
    sim.insert("T", ITEMS[:2])
    mirror("sync")
    assert mirror.rows() == ITEMS[:2]


@pytest.mark.parametrize("set_name, has_hint", [("EntityOf2LIS_11_X", True), ("EntityOfX", False)])
def test_an_empty_first_load_of_a_2lis_source_mentions_setup_tables(sim, mirror, set_name, has_hint):
    assert ("setup tables" in mirror.load(sim.create("T", ITEM, set_name=set_name)).stderr) == has_hint
    assert mirror.rows() == []


def test_what_the_user_added_survives_a_reload(sim, tool):
    load_items(sim, tool)
    statements = ["CREATE VIEW big AS SELECT ID FROM t WHERE QTY > 10", "CREATE TABLE mine (ID)",
                  "CREATE TRIGGER noted AFTER INSERT ON mine BEGIN DELETE FROM mine WHERE ID NOT IN big; END"]
    if tool.storage == "plain":
        statements += ["CREATE INDEX by_qty ON t (QTY)",
                       "CREATE TRIGGER gone AFTER DELETE ON t BEGIN DELETE FROM mine WHERE ID = old.ID; END"]
    for statement in statements:
        tool.sql(statement)
    sim.sql(CHANGES + "; ALTER TABLE T ADD COLUMN NOTE VARCHAR(5)")
    tool("sync", "--reload")
    assert set(statements) <= {sql for sql, in tool.sql("SELECT sql FROM sqlite_schema")}
    assert tool.rows("big") == [("1",), ("2",), ("3",)]
    assert tool.sql("PRAGMA integrity_check") == [("ok",)]


@pytest.mark.parametrize("flags", [[], ["--reload"]])
def test_a_reader_sees_no_half_sync_and_does_not_block_it(sim, tool, flags):
    load_items(sim, tool)
    sim.sql(CHANGES)
    process = start_held(sim, tool, *flags, on="page", nth=2)
    with closing(tool.connect()) as reader:
        reader.execute("BEGIN")
        assert reader.execute("SELECT * FROM t ORDER BY 1").fetchall() == ITEMS
        finish(sim, process)
        assert reader.execute("SELECT * FROM t ORDER BY 1").fetchall() == ITEMS
        reader.execute("COMMIT")
        assert reader.execute("SELECT * FROM t ORDER BY 1").fetchall() == sim.rows("T")


def test_a_second_writer_exits_4_and_sends_nothing(sim, mirror):
    add_items(sim, mirror)
    process = start_held(sim, mirror, on="page", at="before")
    sim.clear_requests()
    for command in (["sync"], ["remove", "t"]):
        assert "another odp-mirror" in mirror(*command, exit=4).stderr
    assert sim.requests("metadata") == []
    finish(sim, process)
    assert mirror.rows() == ITEMS


@pytest.mark.parametrize("lost", ["id = (SELECT min(id) FROM odp_stage)", "1"])
def test_a_paused_load_that_has_lost_staged_rows_is_not_stored(sim, tool, lost):
    tool("add", sim.create("T", "ID Int32 key, N Int32", [(i, i) for i in range(9)]), "--as", "t", "--page-size", 3)
    tool("sync", "--max-rows", 6)
    tool.sql(f"DELETE FROM odp_stage WHERE {lost}")
    assert "of the 9 rows" in tool("sync", exit=1).stderr
    assert not tool.has()
    tool("sync", "--reload")
    assert tool.rows() == sim.rows("T")
