"""Timestamps with an offset become UTC, and never join the local times that format 1 stored."""

import tarfile
from pathlib import Path

import pytest

from canned import page
from served import SOURCE, served_fixture  # noqa: F401
from simulator import Simulator
from tool import Tool

ARCHIVE = Path(__file__).resolve().parents[1] / "fixtures" / "format-1-timestamps.tar.xz"
NOON = "2026-01-31 12:00:00"
SPELLINGS = ["/Date(1769868000000+0120)/", "2026-01-31T07:00:00-05:00", "2026-01-31T12:00:00Z",
             "/Date(1769841000000-0330)/", "2026-01-31T17:30:00+0530", "2026-02-01T01:00+13", "/Date(1769860800000)/"]


@pytest.mark.parametrize("edm", ["DateTimeOffset", "DateTime"])
def test_one_instant_has_one_form(served, edm):
    served.declare({"AT": f'Type="Edm.{edm}"'})
    served.send(page([{"ID": str(number), "AT": sent} for number, sent in enumerate(SPELLINGS)]))
    served.expect([(str(number), NOON) for number in range(len(SPELLINGS))])
    assert served.live(f"SELECT count(*) FROM t WHERE AT = '{NOON}'") == [(len(SPELLINGS),)]
    assert (SPELLINGS[1],) in [row[-1:] for row in served.tool.sql("SELECT * FROM odp_raw")]
    served.tool.load(SOURCE, "--filter", f"AT={NOON}", name="noon")
    assert len(served.tool.rows("noon")) == len(SPELLINGS)


def test_a_date_with_an_offset_stays_the_same_day(served):
    served.declare({"DAY": 'Type="Edm.DateTime" sap:display-format="Date"'})
    served.send(page([{"ID": "1", "DAY": "2026-01-31T00:00:00+02:00"}]))
    served.expect([("1", "2026-01-31")])


def write_archive(folder):
    """How the fixture was made, with ODP_BUILD naming release 0.1.0. SAP holds 12:00, and adds an offset to it."""
    with Simulator(folder) as sim:
        tool = Tool(folder / "sap.db", sim.env())
        for name, offset, description in ("utc", 0, {}), ("local", 60, {}), ("whole", 60, {"process": "none"}):
            sim.switch(offset_minutes=offset)
            rows = [("1", NOON), ("2", NOON)]
            tool.load(sim.create(name, "ID String(4) key, AT DateTimeOffset", rows, **description), name=name)
    with tarfile.open(ARCHIVE, "w:xz") as archive:
        for name in "sap.db", "source.db":
            archive.add(folder / name, name)


@pytest.fixture
def released(tmp_path):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path)
    with Simulator(tmp_path) as sim:
        yield sim, Tool(tmp_path / "sap.db", sim.env())


def test_a_format_1_table_in_utc_goes_on_without_a_load(released):
    sim, tool = released
    sim.sql("UPDATE utc SET AT = '2026-02-01 08:00:00' WHERE ID = '2'")
    tool("sync", "utc", "--new-host")
    assert tool.rows("utc") == [("1", NOON), ("2", "2026-02-01 08:00:00")]
    assert not sim.requests("init", "snapshot")
    tool("verify", "utc")


def test_a_format_1_table_with_offsets_is_reloaded_before_it_has_both_forms(released):
    sim, tool = released
    sim.switch(offset_minutes=60)
    tool("sync", "local", "--new-host")
    sim.insert("local", [("3", NOON)])
    for command in "sync", "sync", "verify":
        message = tool(command, "local", exit=5).stderr
        assert "AT with an offset" in message and "--reload" in message
    assert tool.rows("local") == [("1", NOON), ("2", NOON)]
    tool("sync", "local", "--reload")
    sim.insert("local", [("4", NOON)])
    tool("sync", "local")
    assert tool.rows("local") == [(key, "2026-01-31 11:00:00") for key in "1234"]


def test_a_format_1_table_without_delta_is_converted_by_its_next_sync(released):
    sim, tool = released
    sim.switch(offset_minutes=60)
    tool("sync", "whole", "--new-host")
    assert tool.rows("whole") == [(key, "2026-01-31 11:00:00") for key in "12"]
