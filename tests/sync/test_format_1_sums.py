"""Format 1 did not note whether a field with a record mode's name had marked loaded rows.

As a script, with ODP_BUILD naming a build of 0.1.0, this wrote the kept archive. It is never written again.
"""
import shutil
import tempfile
from pathlib import Path

import pytest

from simulator import Simulator
from tool import Tool

ARCHIVE = Path(__file__).resolve().parents[1] / "fixtures" / "format-1-sums.tar.xz"
FIELDS = "ID Int32 key, UPDMOD String(1) {}, NET Decimal(9,2) measure, ALL String(1)"
# Each table's kind of UPDMOD, the first row's value of it, its delta process and its options.
TABLES = {"data": ("dimension", "R", "cdc", []), "grouped": ("dimension", "R", "cdc", ["--key", "ALL"]),
          "marks": ("record_mode", "", "abr", [])}


def write_archive(folder):
    with Simulator(folder) as sim:
        for name, (role, mark, process, options) in TABLES.items():
            source = sim.create(name, FIELDS.format(role), [(1, mark, "1.00", "a"), (2, "", "2.00", "a")],
                                process=process)
            Tool(folder / "sap.db", sim.env()).load(source, "--apply", "sum", *options, name=name)
    shutil.make_archive(str(ARCHIVE).removesuffix(".tar.xz"), "xztar", folder)


@pytest.mark.parametrize("name, exit, total", [("data", 5, 3), ("grouped", 5, 3), ("marks", 0, 2)])
def test_a_delete_has_to_prove_that_it_is_negated(tmp_path, name, exit, total):
    shutil.unpack_archive(ARCHIVE, tmp_path)
    with Simulator(tmp_path) as sim:
        tool = Tool(tmp_path / "sap.db", sim.env())
        sim.sql(f"DELETE FROM {name} WHERE ID = 1")
        assert ("is a delete" in tool("sync", name, "--new-host", exit=exit).stderr) == bool(exit)
        assert tool.sql(f"SELECT sum(NET) FROM {name}") == [(total,)]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_archive(Path(scratch))
