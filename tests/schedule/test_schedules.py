"""sync --every, --cron and --json. tests/unit/test_schedule.c has the arithmetic of time."""
import json
import os
import re
import shutil
import signal
from datetime import datetime, timedelta, timezone

import pytest

from scheduled import Scheduled
from syncing import CHANGES, ITEM, ITEMS, add_items, load_items, mirror_fixture  # noqa: F401

OFTEN = ("--every", "20ms", "--json")
TIMED = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[+-]\d\d:\d\d ")


def add_other(sim, tool, *options):
    source = sim.create("U", ITEM, ITEMS)
    tool("add", source, "--as", "u", *options)
    return source


def daily(hours_ago):
    time = datetime.now(timezone.utc) - timedelta(hours=hours_ago)
    return f"{time.minute} {time.hour} * * *"


def test_changes_stream_in_while_others_read(sim, tool):
    add_items(sim, tool)
    with Scheduled(tool, *OFTEN) as run:
        run.wait_until_fresh()
        sim.sql(f"BEGIN; {CHANGES}; COMMIT")
        run.wait_until_fresh()
        assert tool.rows() == sim.rows("T")
        assert tool.status()["state"] == "ready"
        assert tool.sql("PRAGMA journal_mode") == [("wal",)]
        assert "another odp-mirror" in tool("sync", exit=4).stderr
    changes = [[event[name] for name in ("sync", "loaded", "inserted", "updated", "deleted")]
               for event in run.events("t") if event["result"] == "changed"]
    assert changes == [[1, 6, 0, 0, 0], [2, 0, 1, 3, 1]]
    assert [path.name for path in tool.path.parent.glob("sap.db*")] == ["sap.db"]
    assert tool.sql("PRAGMA journal_mode") == [("delete",)]


def test_log_lines_carry_the_local_time_and_quick_idle_polls_have_none(sim, mirror):
    add_items(sim, mirror)
    started = datetime.now(timezone.utc).replace(microsecond=0)
    with Scheduled(mirror, "--every", "10ms", env={"TZ": "<-0330>3:30"}) as run:
        run.wait_for(lambda: len(sim.requests("delta")) > 10)
    assert len(run.lines) == 1 and "-03:30 t: 6 rows loaded" in run.lines[0]
    for line in run.lines + run.errors:
        assert TIMED.match(line)
        assert started <= datetime.fromisoformat(line.split()[0]) <= datetime.now(timezone.utc)


def test_a_table_has_its_own_interval(sim, mirror):
    add_items(sim, mirror, "--every", "10ms")
    add_other(sim, mirror)
    with Scheduled(mirror, "--every", "1d", "--json") as run:
        run.wait_for_result("t", "idle", 5)
    assert len(run.events("u")) == 1
    mirror("set", "t", "--unset", "every")
    mirror("set", "u", "--every", "1d")
    with Scheduled(mirror, *OFTEN) as run:
        run.wait_for_result("t", "idle", 5)
    assert run.events("u") == []
    assert "u: no changes" in mirror("sync").stdout


@pytest.mark.parametrize("synced_hours_ago, window, syncs", [(100, None, 1), (0, None, 0), (100, "4h", 1),
                                                             (100, "2h", 0)])
def test_a_missed_cron_time_is_made_up_once_within_the_window(sim, mirror, synced_hours_ago, window, syncs):
    load_items(sim, mirror)
    mirror.sql("UPDATE odp_tables SET synced_at = datetime('now', ?)", f"-{synced_hours_ago} hours")
    with Scheduled(mirror, "--cron", daily(3), *(["--window", window] if window else []), env={"TZ": "UTC0"}) as run:
        run.wait_for(lambda: any(re.search("next sync in 2[01]h", line) for line in run.errors))
    assert len(sim.requests("delta")) == len(run.lines) == syncs


def test_a_lost_network_is_ridden_out(sim, mirror):
    load_items(sim, mirror)
    with Scheduled(mirror, *OFTEN) as run:
        run.wait_until_fresh()
        sim.stop()
        run.wait_for_result("t", "failed", 2)
        sim.sql(CHANGES)
        sim.start()
        run.wait_until_fresh()
    assert mirror.rows() == sim.rows("T")
    assert {event["error"]["exit"] for event in run.events("t") if event["result"] == "failed"} == {4}
    assert mirror.status()["error"] is None


def test_a_password_that_expires_ends_the_run_after_one_attempt(sim, mirror):
    add_items(sim, mirror, "--every", "1d")
    for name in "UVW":
        mirror("add", sim.create(name, ITEM, ITEMS), "--as", name.lower())
    mirror("sync")
    sim.clear_requests()
    mirror("sync", "u", "v", "w")
    # It expires between two rounds, when no request is under way.
    sim.fault("status", status=401, nth=len(sim.requests()) + 1, times=0)
    with Scheduled(mirror, "--every", "1ms", "--jobs", 3, "--json") as run:
        run.wait_for_exit(3)
    assert [run.events(name)[0]["result"] for name in "uvw"] == ["idle"] * 3
    assert [request["status"] for request in sim.requests()].count(401) == 1
    assert sum("refused the logon" in line for line in run.errors) == 1


def test_a_table_that_needs_a_decision_is_set_aside(sim, mirror):
    source = load_items(sim, mirror)
    other = add_other(sim, mirror)
    sim.pages(source, track=True)
    with Scheduled(mirror, *OFTEN) as run:
        run.wait_until_fresh("u")
        sim.sql("UPDATE U SET QTY = 0")
        run.wait_until_fresh("u")
        assert mirror.rows("u") == sim.rows("U")
        assert "taken over" in mirror.status()["error"]
    (event,) = run.events("t")
    assert (event["result"], event["error"]["exit"]) == ("set_aside", 5) and "--take-over" in event["error"]["hint"]
    assert "stop this schedule" in "".join(run.errors)

    sim.pages(other, track=True)
    assert "every table is set aside" in mirror("sync", *OFTEN, exit=5).stderr
    mirror("sync", "t", "--take-over")
    with Scheduled(mirror, *OFTEN) as run:
        run.wait_until_fresh()


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_stop_during_a_load_is_clean(sim, mirror, stop):
    add_items(sim, mirror)
    sim.hold(on="page", nth=2)
    with Scheduled(mirror, *OFTEN) as run:
        sim.wait_until_held()
        run.process.send_signal(stop)
        run.wait_for_exit(0)
    sim.release()
    assert [event["result"] for event in run.events("t")] == ["stopped"]
    mirror("sync")
    assert mirror.rows() == ITEMS and len(sim.requests("init")) == 1


def test_idle_polls_leave_memory_and_files_flat(sim, mirror):
    polls = int(os.environ.get("IDLE_POLLS", 300))
    load_items(sim, mirror)
    size = mirror.path.stat().st_size
    no_quarantine = os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0:detect_stack_use_after_return=0"
    with Scheduled(mirror, "--every", "1ms", "--json", env={"ASAN_OPTIONS": no_quarantine}) as run:
        run.wait_for(lambda: len(run.lines) >= 100)
        before = run.private_kb()
        run.wait_for(lambda: len(run.lines) >= 100 + polls, timeout_s=120 + polls)
        after = run.private_kb()
        log_size = os.path.getsize(f"{mirror.path}-wal")
    print(f"{polls} polls: {before} to {after} kB; file {size} to {mirror.path.stat().st_size} B; log {log_size} B")
    assert after - before < 1024
    assert log_size < 5_000_000 and mirror.path.stat().st_size == size
    assert mirror.sql("SELECT count(*) FROM odp_syncs") == [(1,)]


def test_json_of_a_single_run(sim, mirror):
    add_items(sim, mirror)
    add_other(sim, mirror)
    sim.fault("status", status=503, path="ZU_SRV", times=0)
    paused, failed = map(json.loads, mirror("sync", "--json", "--max-rows", 2, exit=4).stdout.splitlines())
    assert (paused["result"], paused["sync"], paused["error"]) == ("paused", None, None)
    assert (failed["table"], failed["result"]) == ("u", "failed") and "503" in failed["error"]["message"]
    sim.clear_faults()
    events = map(json.loads, mirror("sync", "--json", "--label", "both").stdout.splitlines())
    assert [(event["sync"], event["loaded"]) for event in events] == [(1, 6), (1, 6)]


@pytest.mark.parametrize("arguments, message", [
    (["--every", "15"], "with its unit"),
    (["--every", "1m", "--cron", "@daily"], "not both"),
    (["--every", "1m", "--window", "1h"], "needs --cron"),
    (["--cron", "0 25 * * *"], "25 is no hour"),
    (["--every", "1m", "--reload"], "single sync"),
    (["--cron", "@daily", "--take-over"], "single sync"),
    (["--every", "1m", "--label", "x"], "single sync"),
    (["--jobs", "1000"], "at most"),
])
def test_wrong_usage_sends_nothing(sim, mirror, arguments, message):
    load_items(sim, mirror)
    assert message in mirror("sync", *arguments, exit=2).stderr
    assert sim.requests() == []


def test_a_feed_follows_each_sync_and_catches_up_after_failing(sim, mirror, tmp_path):
    load_items(sim, mirror)
    gate, received = tmp_path / "open", tmp_path / "received"
    with Scheduled(mirror, *OFTEN, "--feed", "exec:test -e open && cat >>received", "--format", "jsonl") as run:
        run.wait_until_fresh()
        assert all(event["feed"]["error"] for event in run.events("t"))
        gate.mkdir()
        run.wait_until_fresh()
        assert len(received.read_text().splitlines()) == len(ITEMS)
        sim.sql(CHANGES)
        run.wait_until_fresh()
    replayed = {}
    for record in map(json.loads, received.read_text().splitlines()):
        replayed[record["ID"]] = None if record["_op"] == "D" else record["QTY"]
    assert sorted(row for row in replayed.items() if row[1] is not None) == sim.rows("T")
    assert sum(event["feed"]["records"] for event in run.events("t") if event["feed"]) == len(ITEMS) + 5

    shutil.rmtree(gate)
    sim.sql("DELETE FROM T WHERE ID = '1'")
    done = mirror("sync", "--feed", "exec:test -e open && cat >>received", "--format", "jsonl", exit=None)
    assert done.returncode in (1, 4) and "the feed failed" in done.stderr
    assert mirror.rows() == sim.rows("T")
