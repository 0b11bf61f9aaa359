"""Damage is an error, never other values or fewer rows. FLIPS=10000 with -s runs the long trial and prints counts."""
import collections
import json
import os
import random
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from format_reader import place_checksum, raw_checksum, row_checksum
from simulator import Simulator
from tool import BINARY, Tool

FLIPS = int(os.environ.get("FLIPS", 150))
SEED = int(os.environ.get("FLIP_SEED", 11))
FIELDS = "ID Int32 key, NAME String(20), NET Decimal(23,2)"
LONG = "123456789012345678.91"
ROWS = [(n, f"name {n * 7919 % 101}", LONG if n == 5 else f"{n * 7919 % 9973}.{n % 100:02}") for n in range(3072)]
SYNCS = ["UPDATE T SET NAME = 'new' WHERE ID % 400 = 7", "UPDATE T SET NET = '1.00' WHERE ID % 300 = 9"]
EXPORT = ["export", "t"]
AS_OF = ["export", "t", "--as-of", "first"]
COUNT = ["query", "SELECT count(*) FROM t"]


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """A file in which t has three full blocks and three syncs, and the source's rows now."""
    folder = tmp_path_factory.mktemp("sound")
    with Simulator(folder) as sim:
        tool = Tool(folder / "sap.db", sim.env())
        tool("add", sim.create("T", FIELDS, ROWS), "--as", "t")
        for label, change in zip(["first", "second", "third"], ["", *SYNCS]):
            sim.sql(change)
            tool("sync", "--label", label)
        return tool.path, sim.rows("T")


@pytest.fixture
def mirror(sound, tmp_path):
    return Tool(shutil.copy(sound[0], tmp_path / "sap.db"), {})


def tamper(mirror, script):
    with closing(sqlite3.connect(mirror.path, isolation_level=None)) as db:
        db.executescript(script)


def lookup(key):
    return ["query", f"SELECT NAME FROM t WHERE ID = {key}"]


def nth_block(n):
    return f"(SELECT block FROM t_ranges ORDER BY last_key LIMIT 1 OFFSET {n})"


JOIN = ["query", "SELECT count(*) FROM (VALUES (1), (2), (3), (4), (5), (6)) CROSS JOIN t ON NAME = 'name ' || column1"]
CHANGES = ["changes", "t", "--since", "first"]
DAMAGE = {
    "slot": ("""UPDATE odp_layouts SET fields = replace(fields, '"slot":2', '"slot":0')""", EXPORT, COUNT),
    "count": ("UPDATE odp_tables SET rows = rows - 1", EXPORT, COUNT),
    "position": ("UPDATE odp_tables SET token = token || '1'", ["sync"], ["status"]),
    "contract": ("UPDATE odp_tables SET contract = '{}'", ["sync"]),
    "settings": ("UPDATE odp_tables SET settings = settings || ' '", ["sync"]),
    "column name": ("ALTER TABLE odp_tables RENAME COLUMN token TO tokem", ["sync"], EXPORT),
    "lost table": ("DELETE FROM odp_tables", ["status"], ["export", "-o", "all.db"], ["sync"]),
    "lost range": (f"DELETE FROM t_ranges WHERE block = {nth_block(1)}", EXPORT, AS_OF, COUNT, lookup(1500), JOIN,
                   ["query", "SELECT count(*) FROM t WHERE ID BETWEEN 1000 AND 2500"],
                   ["query", "SELECT ID FROM t ORDER BY ID DESC"], ["feed", "t", "--to", "lake"],
                   ["convert", "--storage", "plain"]),
    "lost last range": (f"DELETE FROM t_ranges WHERE block = {nth_block(2)}", EXPORT, COUNT, lookup(3000)),
    "lowered key": (f"UPDATE t_ranges SET last_key = x'018000000000000400' WHERE block = {nth_block(1)}",
                    EXPORT, lookup(1500)),
    "another block": (f"UPDATE t_ranges SET block = {nth_block(0)} WHERE block = {nth_block(1)}", EXPORT, lookup(1500),
                      ["query", "SELECT sum(NET) FROM t"]),
    "step's sync": ("UPDATE odp_steps SET sync = 1 WHERE sync = 2", AS_OF, CHANGES),
    "step's table": ("UPDATE odp_steps SET table_id = 3 WHERE sync = 2", AS_OF, CHANGES),
    "lost last step": ("DELETE FROM odp_steps WHERE sync = 3", AS_OF, CHANGES),
    "history block": ("UPDATE odp_history SET (ops, data) = (SELECT ops, data FROM odp_history WHERE id = 2)", AS_OF,
                      CHANGES),
    "lost ops": ("UPDATE odp_history SET ops = NULL", AS_OF),
    "label": ("UPDATE odp_labels SET sync = 2 WHERE label = 'first'", AS_OF, [*COUNT, "--as-of", "first"]),
    "time": ("UPDATE odp_syncs SET time = '3' || substr(time, 2) WHERE sync = 3", [*EXPORT, "--as-of", "2999-01-01"],
             CHANGES),
    "lost sync": ("DELETE FROM odp_syncs WHERE sync = 3", [*EXPORT, "--as-of", "now"]),
    "pruned": ("UPDATE odp_mirror SET pruned_before = -1", AS_OF),
    "raw": ("UPDATE odp_raw SET text = replace(text, '9', '8')",),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_fails_whatever_depends_on_it(mirror, kind):
    script, *commands = DAMAGE[kind]
    tamper(mirror, script)
    for command in commands:
        assert "damaged" in mirror(*command, exit=1).stderr, command
    assert "damaged" in mirror("verify", "--offline", exit=6).stdout


def test_an_open_connection_checks_each_new_state(sim, tmp_path):
    tool = Tool(tmp_path / "sap.db", sim.env())
    tool.load(sim.create("T", FIELDS, ROWS))
    with closing(tool.connect()) as db:
        assert db.execute("SELECT count(*) FROM t").fetchall() == [(3072,)]
        sim.sql("DELETE FROM T WHERE ID = 1")
        tool("sync")
        assert db.execute("SELECT count(*) FROM t").fetchall() == [(3071,)]
        tamper(tool, f"DELETE FROM t_ranges WHERE block = {nth_block(1)}")
        with pytest.raises(sqlite3.DatabaseError, match="odp_tables says 3071"):
            db.execute("SELECT count(*) FROM t").fetchall()


@pytest.mark.parametrize("script", ["UPDATE odp_raw SET text = '1' || text", "DELETE FROM odp_raw",
                                    "DROP TRIGGER odp_delete_u; DELETE FROM u WHERE ID = 9"])
def test_a_plain_table_keeps_its_count_and_exact_texts_through_a_rename(sim, tmp_path, script):
    tool = Tool(tmp_path / "sap.db", sim.env(), "plain")
    tool.load(sim.create("T", FIELDS, ROWS[:20]))
    sim.sql(f"UPDATE T SET NET = iif(ID = 5, '5.00', '-{LONG}') WHERE ID < 7")
    tool("sync")
    tool("set", "t", "--as", "u")
    assert tool("export", "u").stdout.count(LONG) == 6
    tamper(tool, script)
    assert "damaged" in tool("export", "u", exit=1).stderr
    tool("verify", "--offline", exit=6)


@pytest.mark.parametrize("script", ["UPDATE odp_loads SET complete = 1", "UPDATE odp_loads SET staged = staged - 1",
                                    "UPDATE odp_stage SET run = 1", "UPDATE odp_stage SET id = -id"])
def test_a_damaged_paused_load_is_not_stored(sim, tmp_path, script):
    tool = Tool(tmp_path / "sap.db", sim.env())
    tool("add", sim.create("T", FIELDS, ROWS[:12]), "--as", "t", "--page-size", 3)
    tool("sync", "--max-rows", 3)
    tool("sync", "--max-rows", 3)
    tamper(tool, script)
    tool("verify", "--offline", exit=6)
    assert "damaged" in tool("sync", exit=1).stderr
    assert not tool.has()


def test_a_damaged_feed_position_sends_nothing(mirror):
    mirror("feed", "t", "--to", "exec:cat")
    tamper(mirror, "UPDATE odp_feeds SET step = step - 1")
    failed = mirror("feed", "t", "--to", "exec:cat", exit=1)
    assert "damaged" in failed.stderr and not failed.stdout
    mirror("verify", "--offline", exit=6)


def test_writing_to_a_damaged_row_does_not_make_it_pass(mirror):
    tamper(mirror, "UPDATE odp_steps SET inserted = 5 WHERE sync = 3")
    assert "checksum" in mirror("prune", "--before", "second", "--past-labels", exit=1).stderr
    assert "checksum" in mirror("export", "t", "--as-of", "second", exit=1).stderr


def test_checksums_are_as_the_format_page_says(mirror):
    with closing(sqlite3.connect(mirror.path)) as db:
        db.row_factory = sqlite3.Row
        rows = [row for table in ("mirror", "tables", "layouts", "syncs", "labels", "steps")
                for row in db.execute(f"SELECT * FROM odp_{table}")]
        assert len(rows) == 12 and all(row["checksum"] == row_checksum(row) for row in rows)
        blocks = db.execute("SELECT checksum, id, 0, ops, data FROM odp_history").fetchall()
        assert len(blocks) == 2 and all(stored == place_checksum(*place) for stored, *place in blocks)
        assert rows[1]["raw_checksum"] == raw_checksum(db.execute("SELECT key, field, text FROM odp_raw")) != 0


def csv(rows, header="ID,NAME,NET"):
    return "".join(",".join(map(str, row)) + "\n" for row in [[header], *rows])


def test_after_any_flipped_bit_each_answer_is_right_or_an_error(sound, mirror):
    path, rows = sound
    keys = [0, 1023, 1024, 1500, 2047, 2048, 3071]
    others = {
        "export --as-of": (AS_OF, csv(ROWS)),
        "query, scan": (["query", "SELECT ID, NAME FROM t"], csv([row[:2] for row in rows], "ID,NAME")),
        "query, lookups": (["query", f"SELECT ID, NAME FROM t WHERE ID IN {tuple(keys)}"],
                           csv([rows[key][:2] for key in keys], "ID,NAME")),
    }
    whole = path.read_bytes()
    choose = random.Random(SEED)
    filled = [at for at, byte in enumerate(whole) if byte]  # most of a small file is room that is not in use
    counts = collections.Counter()
    faults = []

    def run(command, *arguments):
        for stale in mirror.path.parent.glob("sap.db*"):
            stale.unlink()
        mirror.path.write_bytes(damaged)
        return subprocess.run([BINARY, command, mirror.path, *arguments], capture_output=True, timeout=120)

    for trial in range(FLIPS):
        at, bit = choose.choice(filled) if trial % 4 else choose.randrange(len(whole)), choose.randrange(8)
        damaged = whole[:at] + bytes([whole[at] ^ 1 << bit]) + whole[at + 1:]
        has_failed = False
        for name, (command, expected) in {"export": (EXPORT, csv(rows)), **(others if trial % 3 == 0 else {})}.items():
            done = run(*command)
            if done.returncode == 0:
                outcome = "right" if done.stdout.decode().splitlines() == expected.splitlines() else "wrong"
            else:
                outcome = "failed" if done.returncode in (1, 2, 5) and done.stderr.startswith(b"odp-") else "crashed"
            counts[name, outcome] += 1
            has_failed |= outcome == "failed"
            if outcome not in ("right", "failed"):
                faults.append((at, bit, name, outcome))
        if has_failed and run("verify", "--offline").returncode not in (1, 6):
            faults.append((at, bit, "verify --offline", "missed it"))
    print(len(whole), "bytes:", json.dumps({" ".join(key): count for key, count in sorted(counts.items())}))
    assert faults == []
    assert counts["export", "failed"] and counts["export", "right"]
