"""Mirrors of every format still open, whole.

Run as a script, this writes the fixtures of a new format. Those of a released format are never written again.
"""
import json
import shutil
import tempfile
from pathlib import Path

import pytest

from simulator import Simulator
from tool import Tool

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
FIELDS = "ID Numc(6) key, DAY Date key, NAME String(20), NET Decimal(23,2), QTY Int32, KIND String(1), PLACE String(2)"
CHANGES = ["""DELETE FROM T WHERE QTY = 3; UPDATE T SET NET = '123456789012345678.91' WHERE ID = '000001';
              INSERT INTO T VALUES ('999999', NULL, '', NULL, -1, '', '')""",
           "ALTER TABLE T ADD COLUMN EXTRA TEXT; UPDATE T SET EXTRA = 'new' WHERE QTY = 5"]
LABELS = ["first", "second", "third"]


def create_source(sim):
    """The kept mirrors came from these rows and CHANGES, so neither may change."""
    rows = [(f"{i:06}", f"2026-01-{i % 28 + 1:02}" if i % 9 else None, f"Jäger {i * i % 47}",
             f"{i * 7919 % 9973}.{i % 100:02}", i // 40, "SHK"[i * i % 7 % 3], f"P{i * i % 7}") for i in range(1100)]
    return sim.create("T", FIELDS, rows)


def write_fixture(folder, storage):
    with Simulator(folder) as sim:
        tool = Tool(folder / "sap.db", sim.env(), storage)
        tool("add", create_source(sim), "--as", "t")
        for label, change in zip(LABELS, [""] + CHANGES):
            sim.sql(change)
            tool("sync", "--label", label)
    (version,), = tool.sql("PRAGMA user_version")
    shutil.copyfile(tool.path, FIXTURES / f"format-{version}-{storage}.db")


@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("*.db")), ids=lambda path: path.stem)
def test_a_kept_mirror_has_its_rows_and_its_history(sim, tmp_path, fixture):
    tool = Tool(shutil.copy(fixture, tmp_path), {})
    create_source(sim)
    states = []
    for change in [""] + CHANGES:
        sim.sql(change)
        states.append(sim.rows("T"))
    for storage in (None, "plain", "compressed"):
        if storage:
            tool("convert", "--storage", storage)
        tool("verify", "--offline")
        for when, rows in zip(LABELS, states):
            objects = json.loads(tool("export", "t", "--format", "json", "--as-of", when).stdout, parse_float=str)
            assert [tuple(row.values()) for row in objects] == rows
        assert tool.sql("SELECT ID, DAY, NAME FROM t ORDER BY ID") == [row[:3] for row in states[-1]]


if __name__ == "__main__":
    for kind in ("plain", "compressed"):
        with tempfile.TemporaryDirectory() as scratch:
            write_fixture(Path(scratch), kind)
