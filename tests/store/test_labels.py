"""The label command, and the labels and views in status."""
import json
import shutil
from contextlib import closing
from pathlib import Path

from scheduled import Scheduled
from syncing import CHANGES, ITEM, ITEMS, finish, load_items, mirror_fixture, start_held  # noqa: F401
from tool import Tool


def labels(tool, *options):
    return [(label["label"], label["sync"]) for label in json.loads(tool("label", "--json", *options).stdout)]


def total(tool, table, *options):
    return int(tool("query", f"SELECT sum(QTY) FROM {table}", *options).stdout.split()[1])


def test_a_sync_is_named_afterwards_and_offline(sim, mirror):
    load_items(sim, mirror)
    sim.sql(CHANGES)
    mirror("sync")
    sim.clear_requests()
    assert "no labels" in mirror("label").stderr
    assert mirror("label", "close").stdout == "close names sync 2\n"
    assert json.loads(mirror("label", "Öffnung", "--sync", 1, "--json").stdout) == {"label": "Öffnung", "sync": 1}
    assert labels(mirror) == [("Öffnung", 1), ("close", 2)] and labels(mirror, "--sync", "CLOSE") == [("close", 2)]
    (time,), = mirror.sql("SELECT time FROM odp_syncs WHERE sync = 2")
    assert mirror("label").stdout.splitlines()[-1].split(maxsplit=2) == ["close", "2", time]
    assert total(mirror, "t", "--as-of", "Öffnung") == sum(quantity for _, quantity in ITEMS)
    assert "Öffnung" in mirror("prune", "--before", 2, exit=5).stderr
    assert "did you mean Öffnung" in mirror("label", "Öffnug", "--remove", exit=2).stderr
    mirror("label", "Öffnung", "--remove")
    mirror("prune", "--before", 2)
    assert "pruned" in mirror("label", "late", "--sync", 1, exit=1).stderr
    assert labels(mirror) == [("close", 2)] and sim.requests() == []
    mirror("verify", "--offline")


def test_names_follow_the_rules_of_sync(sim, mirror):
    mirror("add", sim.create("T", ITEM, ITEMS), "--as", "t")
    assert "no sync to label" in mirror("label", "early", exit=1).stderr
    mirror("sync", "--label", "close")
    for name in "CLOSE", "12", "last", "2026-11-30", "yesterday":
        assert mirror("label", name, exit=2).stderr == mirror("sync", "--label", name, exit=2).stderr
    for options in ("",), ("x", "--sync", 0), ("x", "--sync", 2), ("x", "--sync", "2001-01-01"), ("--remove",):
        mirror("label", *options, exit=2)
    assert labels(mirror) == [("close", 1)]


def test_a_table_that_failed_is_named(sim, mirror):
    load_items(sim, mirror)
    mirror("sync", env={"ODP_CLIENT": "999"}, exit=None)
    assert "the last sync of t failed" in mirror("label", "close").stderr


def test_labels_are_given_while_a_schedule_runs(sim, mirror):
    load_items(sim, mirror)
    totals = []
    with Scheduled(mirror, "--every", "10ms", "--json") as schedule:
        for number in range(4):
            sim.sql("UPDATE T SET QTY = QTY + 1")
            schedule.wait_until_fresh()
            mirror("label", f"step{number}")
            totals += sim.rows("SELECT sum(QTY) FROM T")[0]
        mirror("prune", "--before", 1, exit=4)
    assert {event["result"] for event in schedule.events("t")} <= {"idle", "changed", "stopped"}
    assert [total(mirror, "t", "--as-of", f"step{number}") for number in range(4)] == totals
    assert [path.name for path in mirror.path.parent.iterdir()] == ["sap.db"]


def test_a_label_in_the_middle_of_a_sync_keeps_its_state(sim, mirror):
    load_items(sim, mirror)
    mirror.load(sim.create("U", ITEM, ITEMS), name="u")
    before = total(mirror, "u")
    sim.sql("UPDATE T SET QTY = 100; UPDATE U SET QTY = 100")
    process = start_held(sim, mirror, on="delta", path="ZU_SRV")
    assert mirror("label", "close").stdout == "close names sync 3\n"
    finish(sim, process)
    assert [total(mirror, table, "--as-of", "close") for table in "tu"] == [600, before]
    assert total(mirror, "u") == total(mirror, "u", "--as-of", 4) == 600


def test_a_label_waits_for_rows_that_are_being_stored(sim, mirror):
    load_items(sim, mirror)
    process = start_held(sim, mirror, on="delta")
    with closing(mirror.connect()) as storing:
        storing.execute("BEGIN IMMEDIATE")
        mirror("label", "impatient", env={"ODP_FILE_WAIT": "10ms"}, exit=4)
        waiting = mirror.start("label", "close")
        assert "waiting for another odp-mirror" in waiting.stderr.readline()
        storing.execute("ROLLBACK")
    assert waiting.communicate(timeout=60)[0] == "close names sync 1\n"
    finish(sim, process)
    assert labels(mirror) == [("close", 1)]


def test_status_lists_labels_and_views(sim, mirror):
    load_items(sim, mirror)
    status = json.loads(mirror("status", "--json").stdout)
    assert (status["labels"], status["views"]) == ([], []) and "labels:" not in mirror("status").stdout
    mirror("label", "close\x1b[2J")
    mirror.sql("CREATE VIEW large AS SELECT * FROM t WHERE QTY > 3")
    mirror.sql("CREATE VIRTUAL TABLE summed USING odp_query('SELECT sum(QTY) FROM t')")
    assert mirror("status").stdout.splitlines()[-3:-1] == ["labels: close [2J (sync 1)", "views: large, summed"]
    status = json.loads(mirror("status", "--json").stdout)
    (time,), = mirror.sql("SELECT time FROM odp_syncs")
    assert status["labels"] == [{"label": "close\x1b[2J", "sync": 1, "time": time}]
    assert [view["name"] for view in status["views"]] == ["large", "summed"]
    mirror.sql("UPDATE odp_labels SET label = 'forged'")
    done = mirror("status")
    assert "damaged" in done.stderr and "forged" not in done.stdout and "ready" in done.stdout


def test_a_mirror_of_format_1_takes_a_label(tmp_path):
    old = Tool(shutil.copy(Path(__file__).parents[1] / "fixtures" / "format-1-compressed.db", tmp_path), {})
    known = old.sql("SELECT label, sync FROM odp_labels ORDER BY sync, label")
    assert labels(old) == known and old.sql("PRAGMA user_version") == [(1,)]
    old("label", "zz")
    assert labels(old) == known + old.sql("SELECT 'zz', max(sync) FROM odp_syncs")
    old("verify", "--offline")
