"""A field's name is a reason to suspect a record mode, and never enough to lose a row."""
import json

import pytest

MARKED = [(1, "D", "1.00"), (2, "N", "2.00"), (3, "R", "3.00"), (4, "X", "4.00")]
ITEM = "ID Int32 key, UPDMOD String(1) dimension, NET Decimal(9,2)"

pytestmark = pytest.mark.parametrize("storage", ["compressed"])


def same(sim, tool):
    assert tool.sql("SELECT ID, UPDMOD FROM t ORDER BY 1") == sim.rows("SELECT ID, UPDMOD FROM T ORDER BY 1")
    tool("verify")


@pytest.mark.parametrize("process", ["none", "cdc"])
def test_a_name_alone_removes_no_loaded_row(sim, tool, process):
    said = tool.load(sim.create("T", ITEM, MARKED, process=process)).stderr
    assert ("were kept" in said) == (process == "cdc")
    same(sim, tool)


@pytest.mark.parametrize("change", ["UPDATE T SET UPDMOD = 'D'", "UPDATE T SET UPDMOD = 'X', NET = '9.00'",
                                    "UPDATE T SET UPDMOD = 'R'; UPDATE T SET UPDMOD = 'D'"])
def test_a_mark_that_reverses_nothing_stops_until_the_field_is_disowned(sim, tool, change):
    tool.load(sim.create("T", ITEM, [(1, "", "1.00")]))
    sim.sql(change)
    assert "--record-mode none" in tool("sync", exit=5).stderr
    tool("set", "t", "--record-mode", "none")
    tool("sync")
    same(sim, tool)
    assert len(sim.requests("init")) == 1


def test_a_reverse_image_without_amounts_passes_once_the_field_is_named(sim, tool):
    sim.switch(record_mode="field_only")
    tool.load(sim.create("T", "ID Int32 key, UPDMOD String(1) record_mode", [(1, ""), (2, "")], process="abr"))
    sim.sql("DELETE FROM T WHERE ID = 1")
    assert "UPDMOD is a record mode" in tool("sync", exit=5).stderr
    tool("set", "t", "--record-mode", "updmod")
    tool("sync")
    same(sim, tool)


@pytest.mark.parametrize("between", [["sync"], ["set", "t", "--apply", "upsert"]], ids=" ".join)
def test_a_field_that_sap_adds_is_no_record_mode(sim, tool, between):
    tool.load(sim.create("T", "ID Int32 key, N Int32", [(1, 1), (2, 2)]))
    sim.sql("ALTER TABLE T ADD COLUMN UPDMOD VARCHAR(1)")
    tool(*between)
    sim.sql("UPDATE T SET UPDMOD = 'D' WHERE ID = 1")
    tool("sync")
    same(sim, tool)
    tool("sync", "--reload")
    same(sim, tool)


def test_verify_counts_the_rows_that_settings_leave_out(sim, tool):
    rows = MARKED + [(5, "", "5.00"), (6, "", "6.00"), (7, "", "7.00")]
    tool.load(sim.create("T", ITEM, rows), "--record-mode", "UPDMOD", "--filter", "NET!=5", "--load-filter", "ID<7")
    report = json.loads(tool("verify", "--json").stdout)["tables"][0]
    assert report["received"] == len(rows) and report["rows"] == {"mirror": 2, "sap": 2}
    assert report["left_out"] == {"filter": 1, "load_filter": 1, "record_mode": 3}
    assert "3 of the 7 rows that SAP sent, marked as removed by the record mode" in tool("verify").stdout


def test_verify_disagrees_where_a_name_and_a_sign_have_removed_a_row(sim, tool):
    tool.load(sim.create("T", ITEM, [(1, "", "1.00"), (2, "", "2.00")]))
    sim.sql("UPDATE T SET UPDMOD = 'R', NET = '-1.00' WHERE ID = 1")
    tool("sync")
    said = tool("verify", exit=6).stdout
    assert "1 key only in SAP" in said and "--record-mode none" in said


@pytest.mark.parametrize("apply", ["upsert", "sum", "append"])
def test_a_new_image_equals_the_row_in_a_snapshot(sim, tool, apply):
    sim.switch(record_mode="new_images")
    source = sim.create("T", "ID Int32 key, ROCANCEL String(1), NET Decimal(9,2) measure", [(1, "", "1.00")],
                        process="abr")
    tool.load(source, "--apply", apply)
    sim.sql("INSERT INTO T VALUES (2, '', '2.00')")
    tool("sync")
    tool("verify")


@pytest.mark.parametrize("key", [[], ["--key", "ALL"]], ids=" ".join)
@pytest.mark.parametrize("mark, change", [
    ("N", "UPDATE T SET NET = '9.00'"), ("X", "UPDATE T SET NET = '9.00'"), ("R", "DELETE FROM T WHERE ID = 1"),
    ("", "UPDATE T SET UPDMOD = 'X' WHERE ID = 1"),
    ("", "INSERT INTO T VALUES (3, 'R', '3.00', 'a'); DELETE FROM T WHERE ID = 3")])
def test_a_name_alone_lets_no_whole_row_into_a_sum(sim, tool, key, mark, change):
    source = sim.create("T", ITEM + " measure, ALL String(1)", [(1, mark, "1.00", "a"), (2, "", "2.00", "a")])
    tool.load(source, "--apply", "sum", *key)
    sim.sql(change)
    tool("sync", exit=5)
    assert tool.sql("SELECT sum(NET) FROM t") == [(3,)]


@pytest.mark.parametrize("marks, key", [("both", ["--key", "ALL"]), ("both", []), ("field_only", [])])
def test_reversals_that_prove_themselves_pass_in_a_sum(sim, tool, marks, key):
    sim.switch(record_mode=marks)
    source = sim.create("T", "ID Int32 key, ROCANCEL String(1), NET Decimal(9,2) measure, ALL String(1)",
                        [(1, "", "1.00", "a"), (2, "", "2.00", "a")], process="abr")
    tool.load(source, "--apply", "sum", *key)
    for change in "DELETE FROM T WHERE ID = 1", "UPDATE T SET NET = '7.00'":
        sim.sql(change)
        tool("sync")
        assert tool.sql("SELECT sum(NET) FROM t") == sim.rows("SELECT sum(NET) FROM T")


def test_a_marked_row_that_is_created_is_kept(sim, tool):
    tool.load(sim.create("T", ITEM, [(1, "", "1.00")]), "--load-filter", "NET>0")
    sim.sql("INSERT INTO T VALUES (2, 'D', '1.00')")
    tool("sync")
    same(sim, tool)


def test_verify_compares_the_marked_records_of_an_append_table(sim, tool):
    tool.load(sim.create("T", ITEM, MARKED), "--apply", "append")
    assert "rows: 4 in the mirror, 4 in SAP" in tool("verify").stdout
    sim.sql("UPDATE T SET NET = '9.00' WHERE UPDMOD = 'D'")
    tool("verify", exit=6)
    tool("sync")
    tool("verify")


def test_a_before_image_leaves_a_dropped_field_alone(sim, tool):
    sim.switch(record_mode="field_only")
    fields = "ID Int32 key, ROCANCEL String(1), N Int32 measure, SALARY Int32"
    tool.load(sim.create("T", fields, [(1, "", 1, 7)], process="abr"))
    sim.sql("ALTER TABLE T DROP COLUMN SALARY; UPDATE T SET N = 2")
    tool("sync")
    assert tool.rows() == [(1, "", 2, 7)]
