"""The ways to read a source of the simulator beside a mirror: a live table, and preview."""

import json
from contextlib import closing

import pytest

import canned
from tool import Tool


@pytest.fixture(name="sap")
def sap_fixture(tmp_path, sim, monkeypatch):
    """odp-mirror, with the simulator as the default system of live tables too."""
    for name, value in sim.env().items():
        monkeypatch.setenv(name, value)
    return Tool(tmp_path / "sap.db", {**sim.env(), "ODP_RETRIES": "1"})


def quoted(text):
    return "'" + text.replace("'", "''") + "'"


def live(source, select="SELECT * FROM t", **lists):
    """live(source, parameter=["P=1"], option=["o=2"])"""
    arguments = "".join(f", {name}={quoted(text)}" for name, texts in lists.items() for text in texts)
    with closing(canned.connect()) as db:
        db.execute(f"CREATE VIRTUAL TABLE temp.t USING odp({quoted(source)}{arguments})")
        return sorted(db.execute(select))


def previewed(tool, source, *options):
    return sorted(tuple(row.values()) for row in json.loads(tool.run("preview", source, *options, "--json").stdout))
