"""Which rows a filter keeps, and what of it is sent to SAP."""
import pytest

from tool import Tool

FIELDS = """ID Numc(4) key, CODE String(6) key, NAME String(12), KIND String(2) display_format=UpperCase, DAY Date,
            DATS String(8), STAMP DateTime, CLOCK Time, NET Decimal(23,2), OPEN Boolean,
            CUR String(5) semantics=currency-code"""
ROWS = [
    ("0001", "ab", "O'Neil", "TA", "2025-12-31", "20251231", "2025-12-31 23:59:59", "08:00:00", "-5.00", 1, "EUR"),
    ("0002", "abc", "a, b", "TA", "2026-01-01", "20260101", "2026-01-01 00:00:00", "13:05:09", "0.00", 0, "USD"),
    ("0003", "b", " x*", "RE", "2026-01-31", "20260131", "2026-01-31 18:00:00", "24:00:00", "10.50", 1, "EUR"),
    ("0010", "c&d", "", "", None, "00000000", None, "00:00:00", "123456789012345678.91", 0, ""),
    ("0011", "Zü", "Müller", "ZZ", "2026-02-01", "20260201", "2026-02-01 00:00:00", "13:59:59",
     "123456789012345678.92", 0, "JPY"),
]
# A filter, the IDs that it keeps, and the $filter that it becomes.
CASES = [
    ("ID=2", [2], "ID eq '0002'"),
    (" id = 1 , 3\r", [1, 3], "(ID eq '0001' or ID eq '0003')"),
    ("ID=1,3..10", [1, 3, 10], "ID ge '0001' and ID le '0010'"),
    ("ID==2..10", [2, 3, 10], "ID ge '0002' and ID le '0010'"),
    ("ID!=1,3", [2, 10, 11], None),
    ("ID<>2..10", [1, 11], None),
    ("ID<3", [1, 2], "ID le '0003'"),
    ("ID<=3", [1, 2, 3], "ID le '0003'"),
    ("ID>3", [10, 11], "ID ge '0003'"),
    ("ID>=3", [3, 10, 11], "ID ge '0003'"),
    ("ID=001*", [10, 11], None),
    ("CODE=ab*", [1, 2], None),
    ("CODE!=ab*", [3, 10, 11], None),
    ("CODE=ab*,Zü", [1, 2, 11], None),
    ("CODE=c&d", [10], "CODE eq 'c&d'"),
    ("NAME=O'Neil", [1], "NAME eq 'O''Neil'"),
    ("NAME='O''Neil'", [1], "NAME eq 'O''Neil'"),
    ('NAME="a, b"', [2], "NAME eq 'a, b'"),
    ("NAME=a\\, b", [2], "NAME eq 'a, b'"),
    ("NAME=' x*'", [3], "NAME eq ' x*'"),
    ("NAME=Müller", [11], "NAME eq 'Müller'"),
    ("kind=ta", [1, 2], "KIND eq 'TA'"),
    ("CUR=eur", [1, 3], "CUR eq 'EUR'"),
    ("CUR=''", [10], None),
    ("CUR=,EUR", [1, 3, 10], None),
    ("DAY=31.01.2026", [3], "DAY eq datetime'2026-01-31T00:00:00'"),
    ("DAY=20260101..2026/01/31", [2, 3],
     "DAY ge datetime'2026-01-01T00:00:00' and DAY le datetime'2026-01-31T00:00:00'"),
    ("DAY=2026-01*", [2, 3], None),
    ("DAY<2026-01-01", [1], "DAY le datetime'2026-01-01T00:00:00'"),
    ("DAY=", [10], None),
    ("DAY!=", [1, 2, 3, 11], None),
    ("DATS>=31.01.2026", [3, 11], None),
    ("DATS=20260130..20260131", [3], "DATS ge '20260130' and DATS le '20260131'"),
    ("CODE=ab..b", [1, 2, 3], None),
    ("STAMP=2026-01-31", [3], "STAMP ge datetime'2026-01-31T00:00:00'"),
    ("STAMP>2026-01-31", [11], None),
    ("STAMP<=2026-01-31", [1, 2, 3], None),
    ("CLOCK=13:00..24:00:00", [2, 3, 11], None),
    ("NET=-5..10.5", [1, 2, 3], "NET ge -5M and NET le 10.5M"),
    ("NET>123456789012345678.91", [11], None),
    ("OPEN=TRUE", [1, 3], "OPEN eq true"),
]


@pytest.fixture
def tool(tmp_path, sim):
    """Filters act before rows reach a storage, so one is enough."""
    return Tool(tmp_path / "sap.db", sim.env())


def ids(tool, table="t"):
    return [int(number) for number, in tool.sql(f"SELECT ID FROM {table} ORDER BY ID")]


def sent(sim, kind="data"):
    return [request["options"].get("$filter") for request in sim.requests(kind)]


@pytest.mark.parametrize("switches", [
    {"filter": "ranges_only", "literals": "rejected"}, {"literals": "converted"}, {"filter": "ignored"},
    {"filter": "rejected"},
], ids=str)
def test_each_form_keeps_the_same_rows_whatever_the_server_does(sim, tool, switches):
    sim.switch(**switches)
    source = sim.create("T", FIELDS, ROWS, process="none")
    said = [tool("add", source, "--as", f"t{i}", "--filter", case[0]).stdout for i, case in enumerate(CASES)]
    tool("sync")
    asked = sent(sim)
    for i, (expression, kept, term) in enumerate(CASES):
        assert ids(tool, f"t{i}") == kept, expression
        assert ("is sent to SAP" if term else "is not sent") in said[i], expression
    rejected = {"rejected": " ", "ranges_only": " or "}.get(switches.get("filter"))
    assert asked == [each for _, _, term in CASES
                     for each in ([term, None] if term and rejected and rejected in term else [term])]


@pytest.mark.parametrize("expression, cause", [
    ("ID", "not understood"), ("=1", "not understood"), ("ID=1..", "not understood"), ("ID>1,2", "not understood"),
    ("NAME='a", "not understood"), ("NAME=a*b", "not understood"), ("NAME=>a", "not understood"),
    ("NAME=a AND ID=1", "its own --filter"), ("NAEM=a", "did you mean NAME"), ("ID=3..1", "range is empty"),
    ("KIND=ABC", "longer than the field"), ("DAY=2026-02-30", "2026-01-31"), ("DAY=01/31/2026", "2026-01-31"),
    ("DAY=202601*", "2026-01*"), ("NET=1*", "prefix"), ("NET=abc", "1234.50"), ("OPEN=maybe", "true or false"),
])
def test_a_filter_that_would_match_the_wrong_rows_is_refused(sim, tool, expression, cause):
    assert cause in tool("add", sim.create("T", FIELDS, ROWS), "--filter", expression, exit=2).stderr
    assert not tool.path.exists()


def test_dates_kept_as_text_cannot_be_compared(sim, tool):
    refused = tool("add", sim.create("T", FIELDS, ROWS), "--dates-as-text", "--filter", "DAY>=2026-01-01", exit=2)
    assert "--dates-as-text" in refused.stderr


@pytest.mark.parametrize("attribute, term", [
    ("unfilterable", None),
    ("filter_restriction=single-value", None),
    ("filter_restriction=multi-value", "(ID eq 1 or ID eq 3)"),
    ("filter_restriction=interval", None),
    ("", "(ID eq 1 or ID eq 3)"),
])
def test_only_what_the_field_allows_is_sent(sim, tool, attribute, term):
    tool.load(sim.create("T", f"ID Int32 key {attribute}", [(1,), (2,), (3,), (4,)]), "--filter", "ID=1,3")
    assert ids(tool) == [1, 3] and sent(sim, "init") == [term]


def test_a_source_that_rejects_a_list_still_gets_the_other_filters(sim, tool):
    sim.switch(filter="ranges_only", delta_options="must_match")
    loaded = tool.load(sim.create("T", FIELDS, ROWS), "--filter", "ID>=2", "--filter", "CODE=b,abc,' and x'")
    sim.sql("INSERT INTO T (ID, CODE) VALUES ('0020', 'b'), ('0021', 'x')")
    tool("sync")
    assert ids(tool) == [2, 3, 20] and "all rows are read" not in loaded.stderr
    assert sent(sim)[0].count(" or ") == 2 and set(sent(sim)[1:]) == {"ID ge '0002'"}


@pytest.mark.parametrize("server", ["honoured", "ignored", "rejected"])
def test_on_a_delta_source_only_the_key_is_sent_and_rows_come_and_go(sim, tool, server):
    sim.switch(filter=server, delta_options="must_match", deletes="keys_only")
    said = tool("add", sim.create("T", FIELDS, ROWS), "--as", "t", "--fields", "NAME",
                "--filter", "ID>=2", "--filter", "ID<11", "--filter", "CUR=EUR,USD").stdout
    assert "ID>=2 is sent" in said and "ID<11 is sent" in said and "CUR=EUR,USD is not sent" in said
    tool("sync")
    assert ids(tool) == [2, 3]
    sim.sql("UPDATE T SET CUR = 'CHF' WHERE ID = '0002'; UPDATE T SET CUR = 'EUR' WHERE ID >= '0010';"
            "DELETE FROM T WHERE ID = '0003'")
    tool("sync")
    assert ids(tool) == [10]
    term = "ID ge '0002' and ID le '0011'"
    assert sent(sim) == ([term, None, None, None] if server == "rejected" else [term] * 3)


@pytest.mark.parametrize("leaving, kept", [("deleted", [3]), ("silent", [1, 3])])
def test_filter_in_sap_sends_other_fields_at_the_risk_that_its_help_names(sim, tool, leaving, kept):
    sim.switch(leaving_rows=leaving)
    tool.load(sim.create("T", FIELDS, ROWS), "--filter", "CUR=EUR", "--filter-in-sap")
    sim.sql("UPDATE T SET CUR = 'CHF' WHERE ID = '0001'")
    tool("sync")
    assert ids(tool) == kept and set(sent(sim)) == {"CUR eq 'EUR'"}
    tool("verify", exit=6 if leaving == "silent" else 0)
    assert "never report" in " ".join(tool.run("add", "--help").stdout.split())


def test_a_load_filter_is_never_sent_on_a_delta_source_and_leaves_deltas_whole(sim, tool):
    tool.load(sim.create("T", FIELDS, ROWS), "--load-filter", "ID>=10", "--filter-in-sap")
    assert ids(tool) == [10, 11]
    sim.sql("UPDATE T SET NAME = 'new' WHERE ID = '0001'")
    tool("sync")
    assert ids(tool) == [1, 10, 11] and set(sent(sim)) == {None}
    tool("verify")


def test_a_load_filter_is_sent_where_every_read_is_a_load(sim, tool):
    tool.load(sim.create("T", FIELDS, ROWS, process="none"), "--load-filter", "KIND=TA")
    assert ids(tool) == [1, 2] and sent(sim) == ["KIND eq 'TA'"]


def test_an_item_that_moves_out_of_the_filter_leaves_the_totals(sim, tool):
    source = sim.create("T", "ID Int32 key, REGION String(1), KIND String(1), NET Decimal(9,2) measure",
                        [(1, "N", "a", "1.00"), (2, "N", "a", "2.00"), (3, "N", "b", "4.00")], process="abr")
    tool.load(source, "--apply", "sum", "--key", "REGION", "--filter", "KIND=a")
    sim.sql("UPDATE T SET KIND = 'b' WHERE ID = 1; UPDATE T SET KIND = 'a' WHERE ID = 3")
    tool("sync")
    assert tool.sql("SELECT NET FROM t") == [(6,)]


def test_an_append_table_takes_no_filter_that_would_lose_reversals(sim, tool):
    source = sim.create("T", "ID Int32 key, NET Decimal(9,2) measure, ROCANCEL String(1) record_mode",
                        [(1, "1.00", ""), (2, "5.00", "")], process="abr")
    assert "would lose reversals" in tool("add", source, "--apply", "append", "--filter", "NET>=2", exit=2).stderr
    tool.load(source, "--apply", "append", "--filter", "ID>=2")
    sim.sql("UPDATE T SET NET = '7.00'")
    tool("sync")
    assert tool.sql("SELECT sum(NET) FROM t") == [(7,)]
