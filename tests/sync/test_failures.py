"""A full disk, a failing write, a failing allocation and Ctrl-C each end in an error and a whole mirror."""
import csv
import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import faults
from tool import Tool

FAULTS = [("alloc", "once"), ("alloc", "lasting"), ("write", "once"), ("write", "lasting"), ("sync", "once")]
each_fault = pytest.mark.parametrize("call, effect", FAULTS)


@pytest.fixture(scope="session")
def preload(tmp_path_factory):
    return faults.build(tmp_path_factory.mktemp("faults"))


def items(sim, count=150):
    rows = [(f"{n:06}", f"item {n * 7919 % 1000} " * 8, n % 7, f"2026-01-{n % 28 + 1:02}") for n in range(count)]
    return sim.create("T", "ID String(10) key, NAME String(99), QTY Int32, DAY Date", rows)


def change(sim):
    sim.sql("""UPDATE T SET QTY = QTY + 1 WHERE ID % 3 = 0;
               INSERT INTO T SELECT printf('%06d', max(ID) + 1), 'new', 1, NULL FROM T;
               DELETE FROM T WHERE ID = (SELECT min(ID) FROM T)""")


def state(tool):
    assert tool.sql("PRAGMA integrity_check") == [("ok",)]
    rows = tool.rows() if tool.has() else []
    (token, count), = tool.sql("SELECT token, rows FROM odp_tables")
    assert count == len(rows)
    return rows, token


def check_ending(done):
    """No crash, no false alarm and no call for a decision: running it again is all that is needed."""
    assert done.returncode in (0, 1, 4), done.stderr
    assert done.returncode == 0 or done.stderr.startswith("odp-mirror: ") or "\nodp-mirror: " in done.stderr
    assert "damaged" not in done.stderr and "not valid" not in done.stderr


def sync_under_fault(sim, tool, env, *options):
    old_rows, old_token = state(tool)
    done = tool("sync", *options, env=env, exit=None)
    check_ending(done)
    rows, token = state(tool)
    if done.returncode == 0 or token != old_token:
        assert rows == sim.rows("T") and token != old_token and token in sim.tokens("T")
    else:
        assert rows == old_rows
    tool("sync")
    assert state(tool)[0] == sim.rows("T")
    return done


def check_causes(results, call, effect):
    errors = "".join(done.stderr for done in results if done.returncode)
    assert ("memory" if call == "alloc" else "space" if effect == "lasting" else "error") in errors


@each_fault
def test_a_load_is_absent_or_whole(sim, tool, preload, tmp_path, call, effect):
    source = items(sim)
    tool("add", source, "--as", "t", "--page-size", 60)
    added = shutil.copy(tool.path, tmp_path / "added.db")

    def trial(env):
        sim.fetch(source.replace("/", "/TerminateDeltasFor"))
        shutil.copy(added, tool.path)
        return sync_under_fault(sim, tool, env)

    check_causes(faults.sweep(preload, tmp_path, call, effect, trial), call, effect)


@each_fault
@pytest.mark.parametrize("options", [(), ("--reload",)], ids=["delta", "reload"])
def test_rows_and_position_move_together(sim, tool, preload, tmp_path, options, call, effect):
    tool.load(items(sim), "--page-size", 60)

    def trial(env):
        change(sim)
        sim.expire("old_tokens")
        return sync_under_fault(sim, tool, env, *options)

    check_causes(faults.sweep(preload, tmp_path, call, effect, trial), call, effect)


@each_fault
def test_an_export_replaces_its_file_whole_or_not_at_all(sim, tool, preload, tmp_path, call, effect):
    tool.load(items(sim, 2500))
    expected = [sim.columns("T")] + [[str(value) for value in row] for row in sim.rows("T")]
    folder = tmp_path / "out"
    folder.mkdir()
    target = folder / "t.csv"

    def trial(env):
        target.write_text("earlier")
        done = tool("export", "t", "--output", target, env=env, exit=None)
        check_ending(done)
        lines = list(csv.reader(target.read_text(encoding="utf-8-sig").splitlines()))
        assert lines == (expected if done.returncode == 0 else [["earlier"]])
        assert list(folder.iterdir()) == [target]
        return done

    check_causes(faults.sweep(preload, tmp_path, call, effect, trial), call, effect)


def test_a_load_stops_before_the_disk_is_full_and_resumes(sim, tool, preload):
    tool("add", items(sim, 30000), "--as", "t", "--page-size", 2000)
    done = tool("sync", env={**preload, "FAULT_FREE_BYTES": str((1 << 20) + 150_000)}, exit=1)
    assert "the disk has 1 MB free" in done.stderr and "free some space" in done.stderr
    assert len(sim.requests("init", "page")) < 15 and not tool.has()
    tool("sync")
    assert tool.rows() == sim.rows("T")
    assert sum(request["rows"] for request in sim.requests("init", "page")) == 30000


QUERIES = [
    "SELECT QTY, count(*), max(NAME), min(DAY) FROM {t} GROUP BY QTY",
    "SELECT * FROM {t} WHERE ID IN ('000003', '001400') OR ID BETWEEN '001020' AND '001030' ORDER BY ID",
    "SELECT ID FROM {t} WHERE QTY IN (1, 2) AND NAME LIKE 'item 9%' AND DAY > '2026-01-20' ORDER BY ID",
    "SELECT count(*), sum(b.QTY) FROM {t} a JOIN {t} b ON a.NAME = b.NAME WHERE a.ID < '000004'",
]


def check_starved(sim, preload, path, setup, query, trials, asked=None):
    host = Path(faults.__file__).with_name("starved_host.py")
    command = [sys.executable, host, path, setup + (asked or query.format(t="t")), trials]
    env = {**Tool(path, sim.env()).env, **preload, "FAULT_CALL": "alloc", "LSAN_OPTIONS": "detect_leaks=0"}
    done = subprocess.run(list(map(str, command)), env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    report = json.loads(done.stdout)
    assert report["results"] == [[list(row) for row in sim.rows(query.format(t="T"))]]
    assert report["errors"] > 0 and report["leaked"] == 0


@pytest.mark.parametrize("query", QUERIES)
def test_a_starved_query_on_a_compressed_table_fails_or_is_right(sim, preload, tmp_path, query):
    tool = Tool(tmp_path / "sap.db", sim.env(), "compressed")
    tool.load(items(sim, 1500))
    change(sim)
    tool("sync")
    check_starved(sim, preload, tool.path, "", query, 25 * faults.TRIALS)


@pytest.mark.parametrize("query", [QUERIES[0], QUERIES[3], "SELECT upper(NAME) FROM {t} a WHERE QTY = (SELECT max(QTY) "
                                   "FROM {t} b WHERE b.DAY = a.DAY) AND ID IN (SELECT ID FROM {t}) ORDER BY 1 LIMIT 3"])
def test_a_starved_summary_fails_or_is_right(sim, preload, tmp_path, query):
    tool = Tool(tmp_path / "sap.db", sim.env(), "compressed")
    tool.load(items(sim, 1500))
    text = query.format(t="t").replace("'", "''")
    create = f"CREATE VIRTUAL TABLE IF NOT EXISTS temp.q USING odp_query('{text}');"
    check_starved(sim, preload, tool.path, create, query, 50 * faults.TRIALS, "SELECT * FROM q")


def test_a_starved_look_at_the_statement_fails_or_is_right(sim, preload, tmp_path):
    tool = Tool(tmp_path / "sap.db", sim.env(), "compressed")
    tool.load(items(sim, 1500))
    query = ("SELECT (SELECT min(ID) FROM {t} WHERE ID > a.ID), (SELECT count(*) FROM {t} WHERE NAME = a.NAME) "
             "FROM (SELECT ID, NAME FROM {t} WHERE ID < '000012' UNION SELECT '3', 'x') a")
    check_starved(sim, preload, tool.path, "", query, 50 * faults.TRIALS)


def test_starved_commands_from_sql_fail_or_are_right(sim, preload, tmp_path):
    tool = Tool(tmp_path / "sap.db", sim.env())
    tool.load(sim.create("T", "ID String(4) key, QTY Int32", [("1", 5), ("2", 7)]))
    commands = """SELECT odp_set('t', '{"unset": ["every"]}'), odp_sync('["t"]'), odp_verify(),
                         odp_speed_up('SELECT ?');"""
    asked = "SELECT c0 FROM odp_rows(odp_statement('SELECT sum(QTY) FROM t WHERE ID > ?', '1'))"
    check_starved(sim, preload, tool.path, commands, "SELECT sum(QTY) FROM {t} WHERE ID > '1'", 8 * faults.TRIALS,
                  asked)


def test_a_starved_query_on_a_live_table_fails_or_is_right(sim, preload):
    create = f"CREATE VIRTUAL TABLE IF NOT EXISTS temp.t USING odp('{items(sim, 30)}', page_size=20);"
    check_starved(sim, preload, ":memory:", create, QUERIES[0], 25 * faults.TRIALS)
    assert all("sap-client=" in request["query"] for request in sim.requests("metadata", "data"))


def interrupt(process):
    process.send_signal(signal.SIGINT)
    errors = process.communicate(timeout=60)[1]
    assert process.returncode == 1 and "interrupted" in errors


@pytest.mark.parametrize("on, at", [("metadata", "before"), ("init", "after"), ("page", "body")])
def test_ctrl_c_stops_the_wait_for_a_silent_server(sim, tool, on, at):
    tool("add", items(sim), "--as", "t", "--page-size", 60)
    sim.hold(on, at)
    process = tool.start("sync")
    sim.wait_until_held()
    interrupt(process)
    assert not tool.has()
    sim.release(drop=True)
    tool("sync")
    assert tool.rows() == sim.rows("T")


def test_ctrl_c_stops_the_wait_between_retries(sim, tool):
    tool.load(items(sim))
    sim.clear_requests()
    sim.fault("status", on="delta", status=503, retry_after=3000)
    process = tool.start("sync")
    while not sim.requests("delta") and process.poll() is None:
        time.sleep(0.01)
    time.sleep(0.1)  # lets the reply arrive; a signal before it must stop the sync just the same
    interrupt(process)
    assert len(sim.requests("delta")) == 1


def test_ctrl_c_stops_the_storing_of_a_load_whose_pages_are_kept(sim, tool, preload, tmp_path):
    tool("add", items(sim, 20000), "--as", "t", "--page-size", 5000)
    sim.fault("status", on="links", nth=3, status=403)  # the check that follows the last page
    tool("sync", exit=1)
    assert tool.sql("SELECT complete FROM odp_loads") == [(1,)]
    staged = shutil.copy(tool.path, tmp_path / "staged.db")

    def trial(env):
        shutil.copy(staged, tool.path)
        sim.clear_requests()
        done = tool("sync", env=env, exit=None)
        assert done.returncode == 0 or "interrupted" in done.stderr
        stopped_while_storing = bool(sim.requests("links")) and not tool.has()
        tool("sync")
        assert tool.rows() == sim.rows("T") and not sim.requests("init", "page")
        return stopped_while_storing

    assert any(faults.sweep(preload, tmp_path, "alloc", "interrupt", trial, trials=4))
