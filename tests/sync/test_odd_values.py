"""Values that do not parse or do not fit a column, and currencies without two decimals."""
import pytest

import canned
from tool import Tool

ITEM = "ID String(4) key, NET Decimal(9,2) measure, DAY Date"

one_storage = pytest.mark.parametrize("storage", ["compressed"])


@pytest.mark.parametrize("declared, text", [
    ("Decimal(9,2)", "abc"), ("Decimal(9,2)", "1,50"), ("Int32", "1.5x"), ("Date", "someday"), ("Time", "noon"),
])
@one_storage
def test_a_value_that_does_not_parse_stops_a_load_until_it_is_let_through(sim, tool, declared, text):
    tool("add", sim.create("T", f"ID String(4) key, ODD {declared}", [("4711", text)]), "--as", "orders")
    message = tool("sync", exit=1).stderr
    assert all(word in message for word in ("orders", "4711", "ODD", text, "--ignore-unexpected"))
    assert not tool.has("orders")
    tool("set", "orders", "--ignore-unexpected")
    tool("sync")
    assert tool.rows("orders") == [("4711", None)]
    assert tool.rows("odp_raw") == [("orders", '["4711"]', "ODD", text)]


def test_unexpected_values_are_summed_up_per_field_and_forgotten_once_corrected(sim, tool):
    tool.load(sim.create("T", ITEM, [("1", "1.00", None), ("2", "2.00", None)]))
    sim.sql("UPDATE T SET NET = 'n/a'; UPDATE T SET DAY = 'soon' WHERE ID = '1'")
    tool("sync", exit=1)
    tool("set", "t", "--ignore-unexpected")
    summary = tool("sync").stderr
    assert "NET: 2 unexpected values" in summary and "DAY: 1 unexpected value " in summary
    assert tool.rows() == [("1", None, None), ("2", None, None)]
    assert "exact text of 3 values" in tool("status").stdout and len(sim.requests("init")) == 1
    tool("verify")
    sim.sql("DELETE FROM T WHERE ID = '1'; UPDATE T SET NET = '3.00'")
    assert tool("sync").stderr == ""
    assert tool.rows() == [("2", 3, None)] and tool.rows("odp_raw") == []


def test_odp_raw_follows_changes_of_fields_and_key(sim, tool):
    tool.load(sim.create("T", ITEM + ", CODE String(1)", [("1", "abc", "soon", "x")]), "--ignore-unexpected")
    tool("set", "t", "--fields", "NET,CODE")
    tool("set", "t", "--key", "CODE")
    assert tool.rows("odp_raw") == [("t", '["x"]', "NET", "abc")]


@pytest.mark.parametrize("options", [["--key", "NET"], ["--apply", "sum"]])
@one_storage
def test_a_key_or_a_summed_field_is_never_let_through(sim, tool, options):
    tool("add", sim.create("T", ITEM, [("1", "abc", None)]), "--as", "t", "--ignore-unexpected", *options)
    assert "must have a value" in tool("sync", exit=1).stderr and not tool.has()


@one_storage
def test_a_bad_value_in_a_row_that_is_filtered_out_or_deleted_does_no_harm(sim, tool):
    tool.load(sim.create("T", ITEM, [("1", "abc", None), ("2", "1.00", None)]), "--filter", "ID!=1")
    sim.sql("DELETE FROM T WHERE ID = '1'")
    tool("sync")
    assert tool.rows() == [("2", 1, None)]


def test_a_missing_property_is_unexpected_too(monkeypatch, tmp_path, storage):
    with canned.default_system(monkeypatch) as server:
        properties = {"ID": 'Type="Edm.String"', "NAME": 'Type="Edm.String"'}
        server.routes[f"{canned.SERVICES}/Z/$metadata"] = canned.metadata("S", properties, ["ID"])
        server.routes[f"{canned.SERVICES}/Z/S"] = canned.page([{"ID": "1"}, {"ID": "2", "NAME": "b"}])
        tool = Tool(tmp_path / "sap.db", {}, storage)
        tool("add", "Z/S", "--as", "t")
        assert "NAME" in tool("sync", exit=1).stderr
        tool("set", "t", "--ignore-unexpected")
        assert "NAME: 1 unexpected value" in tool("sync").stderr
        assert tool.rows() == [("1", None), ("2", "b")]


@pytest.mark.parametrize("spelling", ["padded", "trimmed", "trailing_minus", "blanks", "exponent"])
@one_storage
def test_every_spelling_of_an_amount_is_the_same_real_number(sim, tool, spelling):
    sim.switch(decimals=spelling)
    tool.load(sim.create("T", ITEM, [("1", "-123.00", None), ("2", "200.00", None)]))
    assert tool.sql("SELECT NET, typeof(NET) FROM t ORDER BY ID") == [(-123, "real"), (200, "real")]
    assert tool.sql("SELECT sum(NET) FROM t") == [(77,)] and tool.rows("odp_raw") == []


def test_a_null_date_is_null_and_one_before_year_1_keeps_its_text(sim, tool):
    early = "/Date(-62135769600000)/"
    tool.load(sim.create("T", "ID Int32 key, AUGDT Date required", [(1, None), (2, early)]))
    assert tool.rows() == [(1, None), (2, "0001-01-01")]
    assert tool.sql("SELECT text FROM odp_raw") == [(early,)]


def test_dates_as_text_keeps_saps_spelling(sim, tool):
    tool.load(sim.create("T", "ID Int32 key, DAY Date", [(1, "1970-01-02"), (2, "soon"), (3, None)]), "--dates-as-text")
    assert tool.rows() == [(1, "/Date(86400000)/"), (2, "soon"), (3, None)]
    assert tool.rows("odp_raw") == []
    assert "a reload is needed" in tool("set", "t", "--unset", "dates-as-text", exit=5).stderr
    sim.sql("DELETE FROM T WHERE ID = 2")
    tool("set", "t", "--unset", "dates-as-text", "--reload")
    assert tool.rows() == [(1, "1970-01-02"), (3, None)]


@pytest.mark.parametrize("fields", ["NET Decimal(9,2), CUR String(5) semantics=currency-code",
                                    "NET Decimal(9,2), WAERS String(5)"])
def test_status_points_out_amounts_that_sap_links_to_no_currency(sim, tool, fields):
    tool.load(sim.create("T", f"ID Int32 key, {fields}, NOTE String(3)", [(1, "1.00", "EUR", "KRW")]))
    assert "decimal point" not in tool("status").stdout
    sim.sql("INSERT INTO T VALUES (2, '100.00', 'JPY', ''), (3, '1.25', 'KWD', ''), (4, '1.00', 'JPY', '')")
    tool("sync")
    assert "JPY, KWD, for which SAP may shift the decimal point" in tool("status").stdout
    assert tool.status()["odd_currencies"] == ["JPY", "KWD"]
    assert tool.sql("SELECT NET FROM t WHERE ID = 2") == [(100,)]


def test_keys_that_differ_only_in_what_their_column_hides_stop_a_delta(sim, tool):
    tool.load(sim.create("T", "AT Time key, N Int32", [("PT13H05M09.5S", 1)]))
    sim.sql("UPDATE T SET N = 2")
    tool("sync")
    sim.sql("INSERT INTO T VALUES ('PT13H05M09.7S', 3)")
    assert "not unique" in tool("sync", exit=5).stderr
    assert tool.rows() == [("13:05:09", 2)]
