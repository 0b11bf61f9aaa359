"""A project over two small sources, in a folder of its own."""
import textwrap

import pytest

from tool import Tool

ITEM = "ID Int32 key, ST String(4), NET Decimal(9,2) measure, NAME String(9)"
ITEMS = [(1, "open", "5.00", "a"), (2, "open", "-5.00", "b"), (3, "paid", "7.50", "c")]


class Project:
    def __init__(self, folder, sim):
        folder.mkdir()
        self.sim = sim
        self.folder, self.path, self.tool = folder, folder / "close.yaml", Tool(folder / "sap.db", sim.env())

    def write(self, text="", tables="t: ZT_SRV"):
        tables = textwrap.indent(textwrap.dedent(tables).strip("\n"), "  ")
        self.path.write_text(f"mirror: sap.db\ntables:\n{tables}\n{textwrap.dedent(text).lstrip()}")
        return self

    def run(self, *options, **keywords):
        return self.tool.run("run", self.path, *options, **keywords)

    def equals_source(self, condition="1"):
        return self.tool.rows() == self.sim.rows(f"SELECT ID, ST, CAST(NET AS REAL), NAME FROM T WHERE {condition}")

    def read(self, name):
        return (self.folder / name).read_text()

    def files(self):
        """Each file but the mirror, with what tells whether it was replaced."""
        return {str(path.relative_to(self.folder)): (path.stat().st_ino, path.stat().st_mtime_ns)
                for path in self.folder.rglob("*") if path.is_file() and not path.name.startswith("sap.db")}


@pytest.fixture
def project(tmp_path, sim):
    sim.create("T", ITEM, ITEMS)
    sim.create("U", "CODE String(4) key, TEXT String(9)", [("open", "Open"), ("paid", "Paid")])
    return Project(tmp_path / "job", sim)
