"""One ordinary entity set on a server with prepared replies, and the three ways to read it."""

import json
from contextlib import closing
from urllib.parse import parse_qs, urlsplit

import pytest

import canned
from tool import Tool

SOURCE = "ZX_SRV/Items"
METADATA = f"{canned.SERVICES}/ZX_SRV/$metadata"
ITEMS = f"{canned.SERVICES}/{SOURCE}"
TEXT = 'Type="Edm.String"'


class Served:
    def __init__(self, server, tool):
        self.server, self.tool = server, tool

    def declare(self, properties, more=""):
        """Each set has the key ID."""
        self.server.routes[METADATA] = canned.metadata("Items", {"ID": TEXT, **properties}, ["ID"], more)

    def send(self, reply):
        self.server.routes[ITEMS] = reply

    def queries(self):
        return [parse_qs(urlsplit(path).query) for path, _ in self.server.requests if urlsplit(path).path == ITEMS]

    def live(self, select="SELECT * FROM t ORDER BY 1", source=SOURCE):
        with closing(canned.connect()) as db:
            db.execute(f"CREATE VIRTUAL TABLE temp.t USING odp('{source}')")
            return db.execute(select).fetchall()

    def expect(self, rows, source=SOURCE):
        """That a mirror, a live table and preview all have these rows."""
        self.tool.load(source)
        assert self.tool.rows() == rows
        self.tool("verify")
        assert self.live(source=source) == rows
        previewed = json.loads(self.tool.run("preview", source, "--json").stdout)
        assert sorted(tuple(row.values()) for row in previewed) == rows


@pytest.fixture(name="served")
def served_fixture(tmp_path, monkeypatch, storage):
    with canned.default_system(monkeypatch) as server:
        yield Served(server, Tool(tmp_path / "sap.db", {}, storage))
