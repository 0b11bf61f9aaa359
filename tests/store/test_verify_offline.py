"""verify --offline: damage to the file is found, and the table named."""
import json
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from simulator import Simulator
from tool import Tool

FIELDS = "ID String(10) key, NAME String(20), ROCANCEL String(1)"
ROWS = [(f"{n:05}", f"name {n * 7919 % 10007}", "") for n in range(3500)]


@pytest.fixture(scope="module")
def sound_file(tmp_path_factory):
    """Tables `packed` and `flat` have a history, and `paused` has staged rows."""
    folder = tmp_path_factory.mktemp("sound")
    with Simulator(folder) as sim:
        tool = Tool(folder / "sap.db", sim.env())
        for name, storage in ("packed", "compressed"), ("flat", "plain"):
            tool.load(sim.create(name, FIELDS, ROWS), "--storage", storage, name=name)
            sim.sql(f"UPDATE {name} SET NAME = 'new' WHERE ID < '01500'; DELETE FROM {name} WHERE ID = '03000'")
            tool("sync", name)
        reversals = [(*row[:2], "R") for row in ROWS]  # so that the staged blocks have ops
        tool("add", sim.create("PAUSED", FIELDS, reversals), "--as", "paused", "--page-size", 1000,
             "--record-mode", "ROCANCEL")
        tool("sync", "paused", "--max-rows", 2000)
    return tool.path


@pytest.fixture
def mirror(sound_file, tmp_path):
    return Tool(shutil.copy(sound_file, tmp_path / "sap.db"), {})


def tamper(mirror, script, seed=0):
    def flip(data):
        changed = bytearray(data)
        changed[random.Random(seed).randrange(len(data))] ^= 0xFF
        return bytes(changed)

    with closing(sqlite3.connect(mirror.path, isolation_level=None)) as db:
        db.create_function("flip", 1, flip)
        db.executescript("PRAGMA synchronous = OFF;" + script)


def damage(mirror):
    report = json.loads(mirror("verify", "--offline", "--json", exit=6).stdout)
    return {table["name"]: " ".join(table["damage"]) for table in report["tables"] if table["result"] != "sound"}


def swap(table, column, first, second):
    return f"""CREATE TEMP TABLE pair AS SELECT id, {column} FROM {table} WHERE id IN ({first}, {second});
               UPDATE {table} SET {column} = (SELECT {column} FROM pair WHERE pair.id != {table}.id)
               WHERE id IN (SELECT id FROM pair)"""


FIRST = "(SELECT min(id) FROM packed_blocks)"
LAST = "(SELECT max(id) FROM packed_blocks)"


def test_a_sound_file_passes_with_no_system(mirror):
    assert mirror("verify", "--offline").stdout.count("no damage found") == 3


@pytest.mark.parametrize("table, column, name, part", [
    ("packed_blocks", "data", "packed", "rows"), ("odp_history", "data", "packed", "history"),
    ("odp_history", "ops", "packed", "history"), ("odp_stage", "data", "paused", "staged rows"),
    ("odp_stage", "ops", "paused", "staged rows")])
def test_a_flipped_byte_is_found(mirror, sound_file, table, column, name, part):
    for seed in range(12):
        shutil.copy(sound_file, mirror.path)
        tamper(mirror, f"UPDATE {table} SET {column} = flip({column}) WHERE id = (SELECT min(id) FROM {table})", seed)
        found = damage(mirror)
        assert list(found) == [name] and found[name].startswith(part), seed


@pytest.mark.parametrize("script, name, words", [
    (swap("packed_blocks", "data", FIRST, LAST), "packed", "belongs elsewhere"),
    (f"DELETE FROM packed_blocks WHERE id = {LAST}", "packed", "missing"),
    (f"DELETE FROM packed_ranges WHERE block = {FIRST}", "packed", "no range"),
    (f"DELETE FROM packed_ranges WHERE block = {FIRST}; DELETE FROM packed_blocks WHERE id = {FIRST}", "packed",
     "odp_tables says 3499"),
    ("UPDATE packed_ranges SET rows = rows + 1", "packed", "belongs elsewhere"),
    ("DROP TABLE packed_blocks", "packed", "packed_blocks"),
    (swap("odp_history", "data", 1, 2), "packed", "belongs elsewhere"),
    ("DELETE FROM odp_history WHERE id = 2", "packed", "a block is missing"),
    ("UPDATE odp_history SET ops = NULL WHERE id = (SELECT max(id) FROM odp_history)", "flat", "history"),
    ("UPDATE odp_steps SET deleted = 0 WHERE sync = 4", "flat", "checksum"),
    ("DELETE FROM odp_stage WHERE id = 1", "paused", "staged rows"),
    ("DROP TRIGGER odp_delete_flat; DELETE FROM flat WHERE ID = '00001'", "flat", "there are 3498"),
    ("DROP INDEX odp_key_flat; DROP TRIGGER odp_update_flat; UPDATE flat SET ID = '00001' WHERE ID = '00002'", "flat",
     "repeated"),
    ("PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = sql || 's' WHERE name = 'packed'", "packed",
     "no such module"),
    ("DROP TABLE flat", "flat", "dropped"),
    ("UPDATE odp_layouts SET fields = '{' WHERE table_id = 2", "flat", "description"),
])
def test_swapped_and_missing_parts_are_found(mirror, script, name, words):
    tamper(mirror, script)
    found = damage(mirror)
    assert list(found) == [name] and words in found[name]


@pytest.mark.parametrize("script, words", [
    ("UPDATE t_blocks SET data = (SELECT data FROM t_blocks ORDER BY id DESC)", "out of order"),
    ("UPDATE t_ranges SET last_key = last_key || 1", "not where its keys belong"),
    ("UPDATE t_ranges SET rows = rows - 1", "another number of rows"),
    ("UPDATE odp_steps SET deleted = 0", "changes that it counts")])
def test_format_1_is_checked_without_checksums(tmp_path, script, words):
    old = Tool(shutil.copy(Path(__file__).parents[1] / "fixtures" / "format-1-compressed.db", tmp_path), {})
    tamper(old, script)
    assert words in damage(old)["t"]


def test_a_lost_step_is_found(mirror):
    tamper(mirror, "DELETE FROM odp_steps WHERE sync = 2")
    assert "a step is missing" in mirror("verify", "--offline", exit=6).stdout


def test_a_broken_page_names_its_table(mirror):
    (page, size), = mirror.sql("SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size WHERE name = 'flat'")
    with open(mirror.path, "r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * 8)
    assert list(damage(mirror)) == ["flat"]
    assert "flat: damaged" in mirror("verify", "--offline", exit=6).stdout


def test_a_file_that_is_cut_short_is_damaged(mirror):
    mirror.path.write_bytes(mirror.path.read_bytes()[:50000])
    assert json.loads(mirror("verify", "--offline", "--json", exit=6).stdout)["damage"]


def test_a_comparison_that_meets_damage_says_so(sim, tmp_path):
    tool = Tool(tmp_path / "sap.db", sim.env())
    tool.load(sim.create("T", FIELDS, ROWS[:5]))
    tamper(tool, "DELETE FROM t_blocks")
    assert "t: damaged" in tool("verify", exit=6).stdout
