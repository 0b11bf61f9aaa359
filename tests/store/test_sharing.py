"""Readers and a sync use one file at once."""
import json
import resource
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing, contextmanager

import pytest

from read_only import obey_permissions, read_only
from syncing import finish, start_held
from tool import EXTENSION, Tool

ROWS = [(n, f"{n:060}") for n in range(12000)]  # far more than a pipe and its buffers hold
CSV = ["ID,TEXT"] + [f"{n},{text}" for n, text in ROWS]
IMPATIENT = {"ODP_FILE_WAIT": "0"}
PATIENT = {"ODP_FILE_WAIT": "1m"}


@pytest.fixture
def mirror(sim, tmp_path):
    """SAP has a change for it."""
    tool = Tool(tmp_path / "sap.db", sim.env())
    tool.load(sim.create("T", "ID Int32 key, TEXT String(60)", ROWS))
    sim.sql("UPDATE T SET TEXT = 'new' WHERE ID % 500 = 499")
    return tool


@contextmanager
def stalled(mirror, *command, **options):
    """One of our readers, held up in the midst of its output. Afterwards the list has all of its lines."""
    with mirror.start(*command, **options) as process:
        lines = [process.stdout.readline().strip()]
        yield lines
        assert process.poll() is None
        lines += process.stdout.read().splitlines()
        assert process.wait() == 0, process.stderr.read()


@contextmanager
def foreign_read(mirror):
    with closing(mirror.connect()) as db:
        db.execute("BEGIN")
        db.execute("SELECT count(*) FROM t").fetchall()
        yield db


def assert_at_rest(sim, mirror):
    assert [path.name for path in mirror.path.parent.glob("sap.db*")] == ["sap.db"]
    assert mirror.sql("PRAGMA journal_mode") == [("delete",)]
    assert mirror.rows() == sim.rows("T")


def blocked_since(mirror):
    return json.loads(mirror("status", "--json").stdout)["sync_blocked_since"]


@pytest.mark.parametrize("command", [["export", "t"], ["export", "t", "--as-of", 1],
                                     ["query", "SELECT * FROM t", "--format", "csv"]])
def test_a_sync_passes_our_reader_which_keeps_its_state(sim, mirror, command):
    with stalled(mirror, *command) as lines:
        mirror("sync", env=PATIENT)
        assert_at_rest(sim, mirror)
        sim.sql("DELETE FROM T WHERE ID > 3000")
        mirror("sync", env=PATIENT)
        mirror("prune", "--before", "now", env=PATIENT)
    assert lines == CSV
    assert_at_rest(sim, mirror)


def test_a_sync_passes_a_list_of_changes(sim, mirror):
    sim.sql("UPDATE T SET TEXT = 'newer'")
    mirror("sync")
    with stalled(mirror, "changes", "t", "--since", 1, "--format", "csv") as lines:
        sim.sql("DELETE FROM T WHERE ID > 3000")
        mirror("sync", env=PATIENT)
    assert len(lines) == 1 + len(ROWS)
    assert_at_rest(sim, mirror)


def test_a_sync_passes_a_verify(sim, mirror):
    mirror("sync")
    sim.hold("snapshot")
    verify = mirror.start("verify")
    sim.wait_until_held()
    mirror("sync", env=PATIENT)
    finish(sim, verify)
    assert_at_rest(sim, mirror)


def test_a_sync_passes_several_readers_of_different_states(sim, mirror):
    sync = start_held(sim, mirror, on="delta")
    with stalled(mirror, "export", "t") as lines:
        finish(sim, sync)
    assert lines == CSV
    assert_at_rest(sim, mirror)
    with stalled(mirror, "export", "t") as newer, stalled(mirror, "export", "t", "--as-of", 1) as older:
        expected = ["ID,TEXT"] + [f"{n},{text}" for n, text in sim.rows("T")]
        sim.sql("UPDATE T SET TEXT = 'newest'")
        mirror("sync", env=PATIENT)
    assert (older, newer) == (CSV, expected)


def test_a_sync_passes_a_reader_that_may_not_write(sim, mirror):
    mirror.path.chmod(0o400)
    with stalled(mirror, "export", "t", preexec_fn=obey_permissions) as lines:
        mirror.path.chmod(0o600)
        mirror("sync", env=PATIENT)
    assert lines == CSV
    assert_at_rest(sim, mirror)


def test_a_sync_outwaits_our_reader_that_has_no_room_for_a_copy(sim, mirror):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    with stalled(mirror, "export", "t", preexec_fn=limit) as lines:
        sync = mirror.start("sync", env={"ODP_FILE_WAIT": "3s"})
        assert any("waiting for another odp-mirror" in line for line in sync.stderr)
        with pytest.raises(subprocess.TimeoutExpired):
            sync.wait(3)
    assert lines == CSV
    finish(sim, sync)
    assert_at_rest(sim, mirror)


def test_a_sync_says_once_that_it_waits_and_goes_on_when_the_read_ends(sim, mirror):
    assert blocked_since(mirror) is None
    with foreign_read(mirror):
        sync = mirror.start("sync")
        assert "waiting up to 10m for another program" in sync.stderr.readline()
        assert blocked_since(mirror)
        assert "another odp-mirror" in mirror("sync", exit=4).stderr
        assert mirror("export", "t").stdout.splitlines() == CSV
    assert finish(sim, sync) == ""
    assert blocked_since(mirror) is None
    assert_at_rest(sim, mirror)


def test_status_shows_a_sync_that_gave_up_until_another_starts(sim, mirror):
    sim.clear_requests()
    with foreign_read(mirror):
        assert "another program has kept a read open" in mirror("sync", env=IMPATIENT, exit=4).stderr
    assert sim.requests() == []
    mirror("prune", "--before", "now")
    assert f"a sync could not start at {blocked_since(mirror)} UTC" in mirror("status").stdout
    mirror("sync")
    assert "could not start" not in mirror("status").stdout
    assert_at_rest(sim, mirror)


def test_the_wait_can_be_interrupted(sim, mirror):
    with foreign_read(mirror):
        sync = mirror.start("sync")
        assert "waiting" in sync.stderr.readline()
        sync.send_signal(signal.SIGTERM)
        assert "interrupted" in sync.communicate(timeout=60)[1]
    assert mirror.rows() == ROWS


def test_a_wait_that_is_no_duration_is_named(mirror):
    assert "ODP_FILE_WAIT" in mirror("sync", env={"ODP_FILE_WAIT": "long"}, exit=2).stderr


def test_a_killed_reader_is_cleaned_up_after(sim, mirror):
    with mirror.start("export", "t") as export:
        export.stdout.readline()
        export.kill()
    mirror("sync", env=PATIENT)
    assert_at_rest(sim, mirror)


@pytest.mark.parametrize("endings", [[""], ["", "-wal"], ["", "-wal", "-shm"]])
def test_a_copy_taken_beside_an_idle_reader_is_read_in_a_read_only_folder(sim, mirror, tmp_path, endings):
    folder = tmp_path / "a ?#%20 ü"
    folder.mkdir()
    copy = Tool(folder / "sap.db", {})
    sync = start_held(sim, mirror, on="delta")
    with closing(mirror.connect()) as idle:
        idle.execute("SELECT count(*) FROM t").fetchall()
        finish(sim, sync)
        for ending in endings:
            shutil.copy(f"{mirror.path}{ending}", f"{copy.path}{ending}")
    with read_only(folder) as restricted:
        assert copy("query", "SELECT count(*) FROM t WHERE TEXT = 'new'", **restricted).stdout.split()[-1] == "24"
        copy("verify", "--offline", **restricted)
        with closing(sqlite3.connect(copy.path.as_uri() + "?immutable=1", uri=True)) as db:
            db.enable_load_extension(True)
            db.load_extension(str(EXTENSION))
            assert db.execute("SELECT * FROM t").fetchall() == sim.rows("T")
    mirror("status")
    assert_at_rest(sim, mirror)


def test_a_log_that_cannot_be_read_is_not_passed_over(sim, mirror, tmp_path):
    folder = tmp_path / "copied"
    folder.mkdir()
    sync = start_held(sim, mirror, on="delta")
    with foreign_read(mirror):
        finish(sim, sync)
        for ending in ("", "-wal"):
            shutil.copy(f"{mirror.path}{ending}", folder)
    with read_only(folder) as restricted:
        assert "-wal" in Tool(folder / "sap.db", {})("export", "t", exit=1, **restricted).stderr
