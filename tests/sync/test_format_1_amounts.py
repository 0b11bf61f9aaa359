"""Format 1 stored all amounts as sent, and its users may have made up for that in their queries.

As a script, with ODP_BUILD naming a build of 0.1.0, this wrote the kept archive. It is never written again.
"""
import shutil
import tempfile
from pathlib import Path

import pytest

from amounts import DINAR, EURO, FIELDS, WHOLE_YEN, YEN, exported, internal_rows, true_rows
from simulator import Simulator
from tool import Tool
from workbook import about

ARCHIVE = Path(__file__).resolve().parents[1] / "fixtures" / "format-1-amounts.tar.xz"
# Each table's rows, delta process and options.
TABLES = {"proven": ([EURO, YEN, DINAR], "cdc", []), "undecided": ([EURO, DINAR], "cdc", ["--storage", "plain"]),
          "summed": ([YEN, DINAR], "additive", ["--apply", "sum"]), "whole": ([YEN, DINAR], "none", []),
          "euros": ([EURO], "cdc", []), "filtered": ([EURO, (3, "1.00", "JPY")], "cdc", ["--filter", "NET>=5"]),
          "paused": ([DINAR, WHOLE_YEN, YEN], "cdc", [])}


def write_archive(folder):
    with Simulator(folder) as sim:
        sim.switch(row_order="stored")
        tool = Tool(folder / "sap.db", sim.env())
        for name, (rows, process, options) in TABLES.items():
            tool("add", sim.create(name, FIELDS, rows, process=process), "--as", name, *options)
            tool("sync", name, *(["--max-rows", 2] if name == "paused" else []))
    shutil.make_archive(str(ARCHIVE).removesuffix(".tar.xz"), "xztar", folder)


@pytest.fixture
def released(tmp_path):
    shutil.unpack_archive(ARCHIVE, tmp_path)
    with Simulator(tmp_path) as sim:
        yield sim, Tool(tmp_path / "sap.db", sim.env())


@pytest.mark.parametrize("name", ["proven", "undecided", "summed", "whole"])
@pytest.mark.parametrize("answer, expected", [("shift", true_rows), ("as-sent", internal_rows)])
def test_the_values_stay_until_the_user_answers(released, name, answer, expected):
    sim, tool = released
    before = internal_rows(sim, name)
    assert "set --amounts" in tool("status", name).stdout
    sim.insert(name, [(6, "12.30", "KWD")])
    for options in [], ["--reload"]:
        assert "--amounts shift" in tool("sync", name, "--new-host", *options, exit=5).stderr
    assert exported(tool, table=name) == before

    tool("set", name, "--amounts", answer, env={"ODP_URL": ""})
    assert exported(tool, table=name) == expected(sim, name)[:-1]
    tool("sync", name, "--new-host")
    assert exported(tool, table=name) == expected(sim, name)
    assert not sim.requests("init")[len(TABLES) - 1:]
    tool("verify", name)


@pytest.mark.parametrize("name", ["euros", "paused"])
def test_a_table_that_holds_no_such_amount_goes_on_like_a_new_one(released, name):
    sim, tool = released
    sim.insert(name, [(6, "0.01", "JPY")])
    tool("sync", name, "--new-host")
    assert exported(tool, table=name) == true_rows(sim, name)


def test_a_workbook_and_changes_say_where_the_point_may_be_or_was_wrong(released, tmp_path):
    _, tool = released
    book = tmp_path / "o.xlsx"

    def remark(*arguments):
        said = tool("export", *arguments, "-o", book).stderr
        assert said.count("restated") == ("--as-of" in arguments)
        return "".join(about(book).get("Amounts", []))

    assert "not yet checked" in remark("proven") and remark("euros") == ""
    tool("label", "before")
    tool("set", "proven", "--amounts", "shift", env={"ODP_URL": ""})
    tool("label", "after")
    tool.sql("CREATE VIEW v AS SELECT sum(NET) FROM proven")
    assert "proven has amounts shifted" in remark("v")
    for names in ["proven", "euros"], ["proven", "v"]:
        assert "proven has amounts with the old values" in remark(*names, "--as-of", "before")
    for arguments in [], ["proven"], ["proven", "--rows"]:
        assert "not all of these changes were made in SAP" in tool("changes", *arguments, "--since", "before").stderr
        for span in ["--since", "after"], ["--until", "before"]:
            assert tool("changes", *arguments, *span).stderr == ""


def test_rows_that_a_filter_left_out_as_sent_take_a_reload(released):
    sim, tool = released
    sim.insert("filtered", [YEN])
    assert "filter on an amount" in tool("sync", "filtered", "--new-host", exit=5).stderr
    tool("sync", "filtered", "--reload")
    assert exported(tool, table="filtered") == true_rows(sim, "filtered")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_archive(Path(scratch))
