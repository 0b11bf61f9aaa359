"""A mirror of format 1 that is in the midst of its work goes on from there.

As a script, with ODP_BUILD naming a build of 0.1.0, this wrote the kept archive. It is never written again.
"""
import itertools
import json
import shutil
import signal
import sqlite3
import subprocess
import tarfile
import tempfile
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import pytest

import faults
from fed import files, records, replay, without_repeats
from read_only import read_only
from simulator import Simulator
from tool import Tool

TESTS = Path(__file__).resolve().parents[1]
ARCHIVE = TESTS / "fixtures" / "format-1-unfinished.tar.xz"
FIELDS = "ID String(4) key, CODE String(4), NAME String(9), QTY Int32 measure"
ROWS = [(f"{n:02}", f"C{99 - n}", f"name {n % 3}", n) for n in range(1, 10)]
# Each table's source, its options, and its rows in terms of the source.
TABLES = {
    "upserted": ({}, [], "SELECT * FROM upserted"),
    "flat": ({}, ["--storage", "plain"], "SELECT * FROM flat"),
    "keyed": ({}, ["--key", "CODE", "--fields", "CODE,QTY"], "SELECT CODE, QTY FROM keyed"),
    "filtered": ({}, ["--filter", "NAME=name 1"], "SELECT * FROM filtered WHERE NAME = 'name 1'"),
    "summed": ({"process": "additive"}, ["--apply", "sum"], "SELECT ID, QTY FROM summed"),
    "appended": ({}, ["--apply", "append"], None),
    "paused": ({}, ["--page-size", 3], "SELECT * FROM paused"),
}
LONG_AMOUNT = "123456789012345678.91"
# Takes three batches, and more once there is a file named "ready".
TARGET = 'exec:n=$(ls lake | wc -l); [ -e ready ] || [ $n -lt 3 ] && cat >"lake/$((100 + n)).jsonl"'


def change(sim, number):
    for name in TABLES:
        sim.sql(f"""UPDATE {name} SET QTY = QTY + 100 WHERE ID < '05';
                    INSERT INTO {name} VALUES ('N{number}', 'D{number}', 'name 1', {number})""")
        if name != "summed":
            sim.sql(f"DELETE FROM {name} WHERE ID = '0{number + 5}'")


def write_archive(folder):
    (folder / "sim").mkdir()
    (folder / "lake").mkdir()
    with Simulator(folder / "sim") as sim:
        tool = Tool(folder / "sap.db", sim.env())
        for name, (description, options, _) in TABLES.items():
            source = sim.create(name, FIELDS, ROWS, **description)
            if name != "paused":
                tool("add", source, "--as", name, *options)
        tool("add", sim.create("exact", "ID Int32 key, NET Decimal(23,2)", [(1, LONG_AMOUNT)]), "--as", "exact",
             "--storage", "plain")
        tool("sync", "--label", "first")
        change(sim, 1)
        tool("sync", "--label", "second")
        tool("add", sim.describe("paused"), "--as", "paused", *TABLES["paused"][1])
        tool("sync", "paused", "--max-rows", 6)
        tool("feed", "upserted", "--to", TARGET, "--rows-per-file", 2, exit=1)
    assert tool.sql("PRAGMA user_version") == [(1,)]
    with tarfile.open(ARCHIVE, "w:xz") as archive:
        for path in sorted(path for path in folder.rglob("*") if path.is_file() and path.name != "requests.jsonl"):
            member = tarfile.TarInfo(path.relative_to(folder).as_posix())
            member.size = path.stat().st_size
            with path.open("rb") as contents:
                archive.addfile(member, contents)


@pytest.fixture
def sim(tmp_path):
    with tarfile.open(ARCHIVE) as archive:
        for member in archive:
            (tmp_path / member.name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / member.name).write_bytes(archive.extractfile(member).read())
    with Simulator(tmp_path / "sim") as simulator:
        yield simulator


@pytest.fixture
def old(sim, tmp_path):
    tool = Tool(tmp_path / "sap.db", sim.env())
    for table in ("odp_tables", "odp_loads"):  # the simulator has another port now
        tool.sql(f"UPDATE {table} SET origin = ? WHERE origin IS NOT NULL", sim.url.rstrip("/"))
    return tool


def exported(tool, name, *options, **more):
    return json.loads(tool("export", name, "--format", "json", *options, **more).stdout, parse_float=Decimal)


def assert_equals_source(sim, tool, names, *options, **more):
    for name in names:
        query = TABLES[name][2]
        columns = [column[0] for column in sim.db.execute(query).description]
        rows = [tuple(row[column] for column in columns) for row in exported(tool, name, *options, **more)]
        assert sorted(rows) == sorted(sim.rows(query)), name


LOADED = ["upserted", "flat", "keyed", "filtered", "summed"]


def assert_whole(sim, tool, **more):
    tool("verify", "--offline", **more)
    assert_equals_source(sim, tool, LOADED, **more)
    assert [tuple(row.values()) for row in exported(tool, "upserted", "--as-of", "first", **more)] == ROWS
    assert exported(tool, "exact", **more) == [{"ID": 1, "NET": Decimal(LONG_AMOUNT)}]
    assert json.loads(tool("status", "paused", "--json", **more).stdout)["tables"][0]["staged_rows"] == 6


def schema(tool):
    return tool.sql("SELECT type, name, sql FROM sqlite_schema WHERE tbl_name GLOB 'odp_*' OR tbl_name GLOB 'upserted*'"
                    "ORDER BY name")


def test_it_is_read_as_it_is_also_from_a_read_only_folder(sim, old):
    with read_only(old.path.parent) as restricted:
        assert_whole(sim, old, **restricted)
        assert "exec" in old("feed", "--list", **restricted).stdout
        assert "update" in old("changes", "upserted", "--since", "first", **restricted).stdout
    assert_whole(sim, old)
    assert old.rows("upserted") == sim.rows("upserted")
    with closing(old.connect()) as db:
        db.execute("CREATE VIRTUAL TABLE temp.loaded USING odp_asof(upserted, first)")
        assert db.execute("SELECT * FROM loaded").fetchall() == ROWS
    assert old.sql("PRAGMA user_version") == [(1,)]


def test_it_goes_on_from_its_positions_with_no_new_load(sim, old):
    old("sync")
    assert old.sql("PRAGMA user_version") == [(2,)]
    assert_equals_source(sim, old, LOADED + ["paused"])
    change(sim, 2)
    sim.sql("UPDATE exact SET NET = '1.50'")
    old("sync")
    assert sim.requests("init", "snapshot") == []
    assert_equals_source(sim, old, LOADED + ["paused"])
    modes = [row["odp_mode"] for row in exported(old, "appended")]
    assert modes == ["C"] * 9 + ["U", "U", "U", "U", "C", "D"] * 2
    assert [tuple(row.values()) for row in exported(old, "flat", "--as-of", "first")] == ROWS
    old("verify", "--offline")

    old.path.with_name("ready").touch()
    old("feed", "upserted", "--to", TARGET)
    delivered = records(files(old.path.with_name("lake")))
    assert delivered == without_repeats(delivered)
    assert replay(delivered) == [tuple(map(str, row)) for row in sim.rows("upserted")]


def test_a_migrated_schema_equals_a_fresh_one(sim, old):
    old("prune", "--before", "first")
    fresh = old.another("fresh.db")
    fresh.load(sim.create("U", FIELDS, ROWS), name="upserted")
    assert schema(old) == schema(fresh)


def test_a_kill_at_any_write_leaves_one_format_or_the_other(sim, old, tmp_path):
    library = tmp_path / "kill_at_write.so"
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, TESTS / "model" / "kill_at_write.c",
                    "-ldl"], check=True)
    env = faults.build(tmp_path)
    env["LD_PRELOAD"] = f"{library} {env['LD_PRELOAD']}"
    schemas = {1: schema(old)}
    copy = old.another("copy.db")
    for at in itertools.count(1):
        shutil.copy(old.path, copy.path)
        killed = copy("feed", "--forget", 99, env={**env, "KILL_AT_WRITE": str(at)}, exit=None)
        copy("verify", "--offline")
        (version,), = copy.sql("PRAGMA user_version")
        assert schemas.setdefault(version, schema(copy)) == schema(copy)
        assert copy.rows("upserted") == sim.rows("upserted")
        if killed.returncode != -signal.SIGKILL:
            break
    assert at > 20 and version == 2 and schemas[1] != schemas[2]
    assert_whole(sim, copy)


@pytest.mark.parametrize("version", [1, 2])
def test_a_mirror_restored_from_a_dump_opens_and_goes_on(sim, old, version):
    if version == 2:
        old("prune", "--before", "first")
    restored = old.another("restored.db")
    dump = subprocess.run(["sqlite3", old.path, ".dump"], check=True, capture_output=True).stdout
    subprocess.run(["sqlite3", "-bail", restored.path], input=dump, check=True)
    assert restored.sql("PRAGMA application_id") == [(0,)]
    assert_whole(sim, restored)
    assert restored.rows("upserted") == sim.rows("upserted")
    change(sim, 2)
    restored("sync")
    assert_equals_source(sim, restored, LOADED + ["paused"])
    assert sim.requests("init", "snapshot") == []
    assert restored.sql("SELECT * FROM pragma_application_id, pragma_user_version") == [(0x4F44504D, 2)]


def test_a_table_that_was_dropped_does_not_stop_the_migration(sim, old):
    old.sql("DROP TABLE keyed")
    old("sync", "upserted")
    assert_equals_source(sim, old, ["upserted"])


def test_a_newer_format_is_refused_and_left_as_it_is(old):
    with closing(sqlite3.connect(old.path)) as db:
        db.execute("PRAGMA user_version = 3")
    before = old.path.read_bytes()
    for command in ("sync", "status"):
        assert "format 3" in old(command, exit=1).stderr
    assert old.path.read_bytes() == before


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_archive(Path(scratch))
