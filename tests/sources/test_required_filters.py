"""Which filters SAP gets: those that it requires always, and from verify no others. Also preview's filters."""

import shlex
import sqlite3

import pytest

from asking import live, previewed, sap_fixture  # noqa: F401
from canned import page
from served import SOURCE, served_fixture  # noqa: F401

FIELDS = "N Int32 key, LEDGER String(2) required_in_filter filter_restriction=single-value, KIND String(1)"
PLAIN_FIELDS = "N Int32 key, LEDGER String(2), KIND String(1)"
ROWS = [(n, ["0L", "2L", ""][n % 3], "AB"[n % 2]) for n in range(60)]


def where(test):
    return [row for row in ROWS if test(*row)]


@pytest.fixture
def ledger(sim):
    sim.switch(max_page_size=8)
    return sim.create("T", FIELDS, ROWS, process="ordinary", requires_filter=1)


def filters_sent(sim):
    sent = {each["options"].get("$filter") for each in sim.requests("snapshot")}
    sim.clear_requests()
    return sent


@pytest.mark.parametrize("filters", [[], ["KIND=A"], ["LEDGER=0L,2L"], ["LEDGER!=0L"], ["LEDGER=0*"]])
def test_what_sap_would_refuse_is_refused_by_name(sim, sap, ledger, filters):
    options = [word for text in filters for word in ("--filter", text)]
    assert "--filter LEDGER=VALUE" in sap("add", ledger, *options, exit=2).stderr
    assert "--filter LEDGER=VALUE" in sap.run("preview", ledger, *options, exit=2).stderr
    assert sim.requests("data") == [] and not sap.path.exists()


@pytest.mark.parametrize("value", ["0L", ""])
def test_a_required_filter_is_sent_by_syncs_and_alone_by_verify(sim, sap, ledger, value):
    sap.load(ledger, "--filter", f"ledger={value}", "--filter", "KIND=A")
    assert sap.rows() == where(lambda n, ledger, kind: (ledger, kind) == (value, "A"))
    assert filters_sent(sim) == {f"LEDGER eq '{value}' and KIND eq 'A'"}
    assert "the filter that SAP requires was sent" in sap("verify").stdout
    assert filters_sent(sim) == {f"LEDGER eq '{value}'"}
    assert live(ledger, f"SELECT * FROM t WHERE LEDGER = '{value}' AND KIND = 'A'") == sap.rows()
    assert "LEDGER" in sap("set", "t", "--unset", "filter", exit=2).stderr


def test_a_rejected_filter_falls_back_to_the_required_one(sim, sap, ledger):
    expected = where(lambda n, ledger, kind: (ledger, kind) == ("0L", "A"))
    options = ("--filter", "LEDGER=0L", "--filter", "KIND=A")
    sap("add", ledger, "--as", "t", *options)
    for read, refusals in [(lambda: sap("sync") and sap.rows(), 2),
                           (lambda: live(ledger, "SELECT * FROM t WHERE LEDGER = '0L' AND KIND = 'A'"), 2),
                           (lambda: previewed(sap, ledger, *options, "--rows", 50), 1)]:
        sim.fault("status", status=400, on="data", times=refusals)
        assert read() == expected
        assert filters_sent(sim) == {"LEDGER eq '0L' and KIND eq 'A'", "LEDGER eq '0L'"}


def test_describe_names_the_filter(sap, ledger):
    text = sap.run("describe", ledger).stdout
    assert "SAP requires a filter on LEDGER." in text and text.endswith("--filter LEDGER=YOUR_VALUE\n")
    assert "YOUR_VALUE is no value for LEDGER" in sap.run(*shlex.split(text.splitlines()[-1])[1:], exit=2).stderr
    sap.run(*shlex.split(sap.run("describe", ledger, "--filter", "ledger=2L").stdout.splitlines()[-1])[1:])
    sap("sync")
    assert sap.rows("T") == where(lambda n, ledger, kind: ledger == "2L")


def test_any_filter_may_be_required(sim, sap):
    source = sim.create("T", PLAIN_FIELDS, ROWS, process="ordinary", requires_filter=1)
    assert sap.run("describe", source).stdout.endswith("--filter N=YOUR_VALUE\n")
    assert "--filter N=VALUE" in sap("add", source, "--filter", "KIND!=A", exit=2).stderr
    with pytest.raises(sqlite3.OperationalError, match="only with a filter"):
        live(source)
    sap.load(source, "--filter", "N>=50")
    sap("verify")
    assert sap.rows() == live(source, "SELECT * FROM t WHERE N >= 50") == ROWS[50:]


def test_a_live_table_names_the_condition_and_joins_on_it(sim, sap, ledger):
    with pytest.raises(sqlite3.OperationalError, match="add a condition such as LEDGER ="):
        live(ledger, "SELECT N FROM t WHERE KIND = 'A'")
    assert sim.requests("data") == []
    numbers = """WITH RECURSIVE c(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM c WHERE i < 29)
        SELECT t.* FROM c CROSS JOIN t"""
    assert live(ledger, f"{numbers} WHERE N = i AND LEDGER = '0L'") == ROWS[:30:3]
    assert live(ledger, f"{numbers} WHERE N = i AND LEDGER = iif(i % 3, '2L', '0L')") == \
        where(lambda n, ledger, kind: n < 30 and ledger)


def test_with_delta_a_required_filter_outside_the_key_is_a_choice(sim, sap):
    source = sim.create("T", FIELDS, ROWS)
    assert "--no-delta" in sap("add", source, "--filter", "LEDGER=0L", exit=2).stderr
    sap.run(*shlex.split(sap.run("describe", source, "--filter", "LEDGER=0L").stdout.splitlines()[-1])[1:])
    sap("sync")
    assert sap.rows("T") == ROWS[::3]


@pytest.mark.parametrize("process", ["ordinary", "cdc"])
def test_verify_does_not_send_the_filter_of_the_sync(sim, sap, process):
    source = sim.create("T", PLAIN_FIELDS, ROWS, process=process)
    sap.load(source, "--filter", "N=10..19")
    assert sim.requests("data")[0]["options"]["$filter"] == "N ge 10 and N le 19"
    sim.clear_requests()
    sap("verify")
    assert filters_sent(sim) == {None}


@pytest.mark.parametrize("storage", [None])
def test_verify_finds_the_row_that_a_sent_filter_has_lost(served):
    class Losing(dict):
        def get(self, route, otherwise):
            is_filtered = "$filter" in served.server.requests[-1][0]
            return page([]) if is_filtered else super().get(route, otherwise)

    served.declare({})
    served.send(page([{"ID": "A"}, {"ID": "B"}]))
    served.server.routes = Losing(served.server.routes)
    served.tool.load(SOURCE, "--filter", "ID=B")
    assert served.tool.rows() == []
    served.tool("verify", exit=6)


@pytest.mark.parametrize("process", ["ordinary", "cdc"])
@pytest.mark.parametrize("text, test", [("KIND=A", lambda n, ledger, kind: kind == "A"),
                                        ("n>57", lambda n, ledger, kind: n > 57),
                                        ("LEDGER!=0L,2L", lambda n, ledger, kind: not ledger)])
def test_preview_shows_only_rows_that_match(sim, sap, process, text, test):
    source = sim.create("T", PLAIN_FIELDS, ROWS, process=process)
    matching = {(row[0],) for row in where(test)}
    shown = previewed(sap, source, "--filter", text, "--fields", "N", "--rows", 5)
    assert len(set(shown)) == min(5, len(matching)) and set(shown) <= matching
    assert all("$top" in each["options"] for each in sim.requests("snapshot")) and sim.subscriptions() == []


def test_preview_says_how_far_it_has_searched(sim, sap):
    source = sim.create("T", "N Int32 key, KIND String(1) unfilterable", [(n, "A") for n in range(40)])
    assert "the first 40 rows" in sap.run("preview", source, "--filter", "KIND=B").stderr
    assert "did you mean KIND" in sap.run("preview", source, "--filter", "KINT=B", exit=2).stderr
