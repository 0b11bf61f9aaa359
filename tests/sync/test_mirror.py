"""The main job: add, load, apply deltas, look, remove."""
import csv
import json
import shutil
import sqlite3
import stat
from contextlib import closing
from decimal import Decimal

import pytest

from simulator import CUSTOMER_TEXTS, LEDGER, ORDER_ITEMS
from tool import Tool

ITEM = "ID String(10) key, NAME String(20), QTY Int32"
ITEMS = [("0000000001", "Müller", 1), ("0000000002", " blank first", 2), ("0000000003", "", None)]


def test_a_sync_loads_and_the_next_applies_changes_in_order(sim, tool):
    source = sim.create("T", ITEM, ITEMS)
    tool("add", source, "--as", "t", "--page-size", 2)
    assert sim.requests("data") == [] and not tool.has()
    assert "3 rows loaded" in tool("sync").stdout
    assert tool.rows() == sim.rows("T")

    sim.sql("""INSERT INTO T VALUES ('4', 'new', 4); UPDATE T SET QTY = 5 WHERE ID = '4';
               DELETE FROM T WHERE ID = '0000000001'; INSERT INTO T VALUES ('0000000001', 'back', 9);
               UPDATE T SET QTY = 7 WHERE QTY = 2; DELETE FROM T WHERE QTY = 7;""")
    sim.clear_requests()
    assert "1 inserted, 1 updated, 1 deleted" in tool("sync").stdout
    assert tool.rows() == sim.rows("T")
    assert sim.requests("init", "snapshot") == []
    assert "no changes" in tool("sync").stdout
    assert tool.sql("SELECT sync FROM odp_syncs") == [(1,), (2,)]


def test_each_type_has_the_declared_column_and_value(sim, tool):
    cases = [
        ("String(4)", "007", "VARCHAR(4)", "007"),
        ("Guid", "0a71e5d7-e655-1eea-a8ad-416995d3be5e", "VARCHAR(36)", "0a71e5d7-e655-1eea-a8ad-416995d3be5e"),
        ("Byte", 255, "BIGINT", 255),
        ("Int64", 2**63 - 1, "BIGINT", 2**63 - 1),
        ("Decimal(18,0)", "123456789012345678", "BIGINT", 123456789012345678),
        ("Boolean", 1, "BOOLEAN", 1),
        ("Decimal(15,2)", "18.00", "DOUBLE", 18.0),
        ("Decimal(15,2)", "123.00-", "DOUBLE", -123.0),
        ("Double", 0.1, "DOUBLE", 0.1),
        ("Decimal(21,7)", "20141231230000.1234567", "VARCHAR(23)", "20141231230000.1234567"),
        ("Date", "2026-01-31", "DATE TEXT", "2026-01-31"),
        ("Date", None, "DATE TEXT", None),
        ("Date", "/Date(-62135769600000)/", "DATE TEXT", "0001-01-01"),
        ("Date", "9999-12-31", "DATE TEXT", "9999-12-31"),
        ("DateTime", "2026-01-31 13:05:09", "TIMESTAMP TEXT", "2026-01-31 13:05:09"),
        ("DateTimeOffset", "2026-01-31 13:05:09.250", "TIMESTAMP TEXT", "2026-01-31 13:05:09.250"),
        ("Time", "24:00:00", "VARCHAR(8)", "24:00:00"),
        ("Binary", b"\x01\x02", "BLOB", b"\x01\x02"),
    ]
    fields = ", ".join(f"F{i} {case[0]}" for i, case in enumerate(cases))
    source = sim.create("T", f"ID Decimal(20,0) key, {fields}", [["12345678901234567891"] + [c[1] for c in cases]])
    tool.env["TZ"] = "Pacific/Kiritimati"
    tool.load(source)
    declared = [row[0] for row in tool.sql("SELECT type FROM pragma_table_info('t')")]
    assert declared == ["VARCHAR(22)"] + [case[2] for case in cases]
    (row,) = tool.rows()
    expected = ["12345678901234567891"] + [case[3] for case in cases]
    assert [(type(value), value) for value in row] == [(type(value), value) for value in expected]


def test_an_amount_past_15_digits_stays_exact(sim, tool):
    amounts = ["123456789012345678.91", "123456789012345678.92"]
    tool.load(sim.create("T", "ID String(1) key, NET Decimal(23,2)", [("1", amounts[0]), ("2", "1.50")]))
    for amount in amounts:
        sim.sql("UPDATE T SET NET = ? WHERE ID = '1'", (amount,))
        tool("sync")
        assert tool.sql("SELECT key, field, text FROM odp_raw") == [('["1"]', "NET", amount)]
        assert tool("export", "t").stdout.split() == ["ID,NET", f"1,{amount}", "2,1.50"]
        assert tool.status()["raw_values"] == 1
    sim.sql("UPDATE T SET NET = '2.00'")
    tool("sync")
    assert tool.sql("SELECT * FROM odp_raw") == []


def test_keys_that_differ_only_in_a_null_date_are_two_rows(sim, tool):
    source = sim.create("T", "ID String(1) key, DAY Date key, N Int32", [("1", None, 1), ("1", "2026-01-01", 2)])
    tool.load(source)
    sim.sql("UPDATE T SET N = N + 10")
    tool("sync")
    assert tool.rows() == [("1", None, 11), ("1", "2026-01-01", 12)]


@pytest.mark.parametrize("name, amount", [("BSEG", "DMBTR"), ("BKPF", "KURSF"), ("KONV", "KWERT")])
def test_a_real_table_equals_its_source_cell_for_cell(sim, tool, name, amount):
    tool.load(sim.load_sap_table(name), "--page-size", 1100)
    sim.sql(f"""UPDATE {name} SET {amount} = '-' || rowid WHERE rowid % 7 = 0;
                INSERT INTO {name} SELECT '999', {', '.join(sim.columns(name)[1:])} FROM {name} WHERE rowid % 50 = 0;
                DELETE FROM {name} WHERE rowid % 11 = 0;""")
    tool("sync")
    types = [row[0] for row in sim.rows("SELECT type FROM pragma_table_info(?)", (name,))]
    exact = [Decimal if kind.startswith("Decimal") else str for kind in types]

    def cells(rows, null=None):
        return sorted(([None if v == null and to is not str or v is None else to(str(v)) for to, v in zip(exact, row)]
                       for row in rows), key=lambda row: [str(value) for value in row[:5]])

    expected = cells(sim.rows(name))
    assert cells(tool.rows()) == expected
    objects = json.loads(tool("export", "t", "--format", "json").stdout, parse_float=Decimal)
    assert list(objects[0]) == sim.columns(name)
    assert cells(row.values() for row in objects) == expected
    lines = list(csv.reader(tool("export", "t", "--verbatim").stdout.splitlines()))
    blank = [["" if v is None and to is str else v for to, v in zip(exact, row)] for row in expected]
    assert cells(lines[1:], null="") == blank


def test_a_mirror_holds_many_tables_and_answers_offline(company, tmp_path, storage):
    tool = Tool(tmp_path / "sap.db", company.env(), storage)
    for name, source in [("ledger", LEDGER), ("orders", ORDER_ITEMS), ("customers", CUSTOMER_TEXTS)]:
        tool("add", source.split("/")[0], "--as", name)
    company.clear_requests()
    tool("sync")
    assert {request["user"] for request in company.requests()} == {company.user}
    company.stop()
    for name, table in [("ledger", "BSEG"), ("orders", "VAITM"), ("customers", "CUSTOMER_TEXT")]:
        (count,), = company.rows(f"SELECT count(*) FROM {table}")
        assert tool("query", f"SELECT count(*) AS n FROM {name}").stdout.split() == ["n", str(count)]
        assert tool.status(name)["rows"] == count
    assert "ready" in tool("status").stdout


def test_the_main_file_alone_is_the_whole_private_mirror(sim, tool):
    tool.load(sim.create("T", ITEM, ITEMS))
    assert [path.name for path in tool.path.parent.iterdir()] == ["sap.db"]
    assert stat.S_IMODE(tool.path.stat().st_mode) == 0o600
    copy = tool.another("copy.db")
    shutil.copy(tool.path, copy.path)
    assert copy.rows() == sim.rows("T")
    assert copy.sql("PRAGMA journal_mode") == [("delete",)]
    assert sim.password.encode() not in tool.path.read_bytes()


def test_a_plain_mirror_needs_no_extension(sim, tmp_path):
    tool = Tool(tmp_path / "sap.db", sim.env(), "plain")
    tool.load(sim.create("T", ITEM, ITEMS))
    with closing(sqlite3.connect(tool.path)) as db:
        assert db.execute("SELECT * FROM t ORDER BY 1").fetchall() == sim.rows("T")
        assert db.execute("SELECT name, is_key FROM odp_fields").fetchall() == [("ID", 1), ("NAME", 0), ("QTY", 0)]
        assert not db.execute("SELECT 1 FROM sqlite_schema WHERE sql LIKE '%VIRTUAL%' OR sql LIKE '%STRICT'").fetchall()


def test_a_source_without_delta_is_read_whole_and_its_differences_applied(sim, tool):
    tool.load(sim.create("T", ITEM, ITEMS, process="none"))
    sim.sql("UPDATE T SET QTY = 8 WHERE QTY = 1; DELETE FROM T WHERE QTY = 2")
    assert "0 inserted, 1 updated, 1 deleted" in tool("sync").stdout
    assert tool.rows() == sim.rows("T")
    assert sim.subscriptions() == []


def test_remove_ends_the_subscription_and_leaves_the_other_tables(sim, tool):
    tool.load(sim.create("T", ITEM, ITEMS))
    tool.load(sim.create("U", ITEM, ITEMS), name="u")
    tool("remove", "T")
    assert sim.subscriptions() == [(sim.user, "U")]
    assert tool.sql("SELECT name FROM odp_tables") == [("u",)]
    assert not tool.has("t") and not tool.has("t_blocks")
    assert tool.rows("u") == sim.rows("U")


def test_names_stay_text(sim, tool):
    name = 'a "b\'; DROP TABLE odp_tables --%s'
    tool.load(sim.create("T", ITEM, ITEMS), name=name)
    sim.sql("DELETE FROM T WHERE QTY = 1")
    tool("sync")
    assert tool.rows(name.replace('"', '""')) == sim.rows("T")


@pytest.mark.parametrize("arguments, suggestion", [
    (["add", "ZT_SRV", "--as", "u", "--fields", "NAEM"], "NAME"),
    (["add", "ZT_SRV/EntityOfTT"], "EntityOfT"),
    (["sync", "itmes"], "items"),
    (["remove", "item"], "items"),
])
def test_a_mistyped_name_gets_the_nearest(sim, tool, arguments, suggestion):
    tool("add", sim.create("T", ITEM, ITEMS), "--as", "items")
    failed = tool(*arguments, exit=None)
    assert failed.returncode in (1, 2) and f"did you mean {suggestion}?" in failed.stderr.replace("ZT_SRV/", "")


def test_an_unknown_source_makes_no_file(sim, tool):
    assert "ZNOPE_SRV" in tool("add", "ZNOPE_SRV", exit=1).stderr
    assert not tool.path.exists()


@pytest.mark.parametrize("logon", ["refused", "page_200", "page_401"])
def test_a_refused_logon_is_tried_once(sim, tool, logon):
    tool.load(sim.create("T", ITEM, ITEMS))
    tool.load(sim.create("U", ITEM, ITEMS), name="u")
    sim.switch(logon=logon)
    sim.clear_requests()
    assert tool("sync", exit=3).stderr.count("odp-mirror:") == 1
    assert len(sim.requests()) == 1
    assert tool.rows() == ITEMS


def test_a_page_that_is_always_cut_leaves_no_table(sim, tool):
    tool("add", sim.create("T", ITEM, ITEMS), "--as", "t", "--page-size", 2)
    sim.fault("cut", on="page", bytes=40, times=1000)
    assert tool("sync", exit=4).stderr.count("odp-mirror:") == 1
    assert not tool.has()
    assert "not loaded" in tool("export", "t", exit=1).stderr
    sim.clear_faults()
    tool("sync")
    assert tool.rows() == ITEMS


def test_a_value_that_does_not_parse_is_named_and_changes_nothing(sim, tool):
    tool.load(sim.create("T", "ID String(4) key, NET Decimal(9,2)", [("4711", "1.00")]), name="orders")
    sim.sql("INSERT INTO T VALUES ('1', '2.00'); UPDATE T SET NET = 'abc' WHERE ID = '4711'")
    message = tool("sync", exit=1).stderr
    assert all(word in message for word in ("orders", "4711", "NET", "abc"))
    assert tool.rows("orders") == [("4711", 1.0)]
    assert "abc" in tool.status("orders")["error"]


@pytest.mark.parametrize("command", [["sync"], ["status"], ["add", "ZT_SRV"], ["query", "SELECT 1"]])
@pytest.mark.parametrize("content", ["text", "one byte", "database", "newer"])
def test_a_file_that_we_cannot_read_is_left_as_it_is(sim, tmp_path, command, content):
    tool = Tool(tmp_path / "sap.db", sim.env())
    source = sim.create("T", ITEM, ITEMS)
    if content == "newer":
        tool("add", source, "--as", "t")
        tool.sql("PRAGMA user_version = 3")
    elif content == "database":
        tool.sql("CREATE TABLE mine (x)")
    else:
        tool.path.write_text("a;b\n1;2\n" * 30 if content == "text" else "x")
    before = tool.path.read_bytes()
    assert ("format 2" if content == "newer" else "not a mirror") in tool(*command, exit=1).stderr
    assert tool.path.read_bytes() == before
