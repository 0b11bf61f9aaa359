"""odp-mirror query, and the table that it shows on a terminal."""

import json
import re
import signal
import time

import pytest

from sample_mirror import FIELDS, ROWS, load, on_terminal
from workbook import formats

NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"


@pytest.fixture
def mirror(tmp_path):
    return load(tmp_path, FIELDS, ROWS)


def as_json(mirror, sql):
    return json.loads(mirror("query", sql, "--format", "json").stdout, parse_float=str)


def test_a_field_keeps_its_type_and_scale_through_a_view(mirror):
    mirror.sql("CREATE VIEW open_items AS SELECT NETWR AS net, OPEN FROM orders WHERE OPEN")
    sql = "SELECT net, OPEN, net * 2 AS twice, 0.1 + 0.2 AS noise FROM open_items"
    assert mirror("query", sql).stdout == "net,OPEN,twice,noise\n18.00,1,36.0,0.3\n"
    assert as_json(mirror, sql)[0]["OPEN"] is True


def test_decimals_pads_computed_amounts_and_rounds_nothing(mirror):
    sql = "SELECT NETWR * 2, -0.5, 1.125, 1e20, count(*), '1.5', RATE FROM orders WHERE OPEN"
    assert mirror("query", sql, "--decimals", 2).stdout.splitlines()[1] == (
        "36.00,-0.50,1.125,1.0e+20,1,1.5,0.30000000000000004")
    assert "at most 15" in mirror("query", sql, "--decimals", 16, exit=2).stderr

    mirror("query", "SELECT NETWR, NETWR * 2, 1 + 1 FROM orders WHERE OPEN", "--decimals", 2, "-o", "o.xlsx")
    assert formats(mirror.path.with_name("o.xlsx")) == [["#,##0.00", "#,##0.00", "0"]]


def test_a_name_that_the_user_gives_replaces_the_label(mirror):
    sql = "SELECT vbeln, NETWR AS Umsatz FROM orders WHERE OPEN"
    assert mirror("query", sql, "--labels").stdout == "Document,Umsatz\n0000004711,18.00\n"


def test_the_users_own_tables_can_be_joined(mirror):
    mirror.sql("CREATE TABLE notes AS SELECT '0000004711' AS VBELN, 1.5 AS NETWR")
    assert as_json(mirror, "SELECT o.NETWR, n.NETWR FROM orders o JOIN notes n USING (VBELN)") == [
        {"NETWR": "18.00", "NETWR_2": "1.5"}]


@pytest.mark.parametrize("field", ["NETWR", "OPEN", "STAMP", "RATE", "RAW"])
def test_json_is_valid_whatever_a_union_puts_in_a_column(mirror, field):
    typed = f"SELECT {field} AS v FROM orders WHERE 0"
    values = ["'007'", "9e999", "x'0102'", "CAST(x'41FFEDA08000' AS TEXT)", "NULL"]
    sql = " UNION ALL ".join([typed, *(f"SELECT {value}" for value in values), typed])
    assert [row["v"] for row in as_json(mirror, sql)] == ["007", "INF", "AQI=", "A" + "\ufffd" * 4 + "\0", None]


def test_a_union_does_not_turn_a_count_into_true(mirror):
    flags = "SELECT OPEN AS v FROM orders WHERE OPEN"
    for sql in (f"{flags} UNION ALL SELECT 1", f"{flags} UNION ALL SELECT 1 ORDER BY 1",
                f"SELECT * FROM (SELECT 1 AS v UNION ALL {flags})"):
        assert [repr(row["v"]) for row in as_json(mirror, sql)] == ["1", "1"]


def test_a_union_does_not_pass_a_rounded_amount_for_exact(sim, tool):
    tool.load(sim.create("T", "ID String(1) key, NETWR Decimal(9,2)", [("1", "18.00")]))
    sql = "SELECT NETWR FROM t UNION ALL SELECT 0.1 + 0.2 UNION ALL SELECT 123456789012345678.91"
    assert "may have rounded 1 amount" in tool("query", sql, "-o", "o.csv").stderr
    assert tool.path.with_name("o.csv").read_text().split() == ["NETWR", "18.00", "0.30", "1.23456789012346e+17"]


def test_a_header_is_guarded_but_a_negative_amount_is_not(mirror):
    assert mirror("query", 'SELECT -0.02 AS "=A1"').stdout == "'=A1\n-0.02\n"


def test_comments_and_a_semicolon_are_allowed(mirror):
    assert mirror("query", "-- how many\nSELECT count(*) AS n FROM orders; -- done").stdout == f"n\n{len(ROWS)}\n"


@pytest.mark.parametrize("sql, message", [
    ("DELETE FROM odp_tables RETURNING name", "only a statement that reads"),
    ("CREATE TABLE mine(a)", "only a statement that reads"),
    ("ATTACH 'new.db' AS new", "only a statement that reads"),
    ("VACUUM INTO 'copy.db'", "only a statement that reads"),
    ("PRAGMA user_version = 9", "only a statement that reads"),
    ("PRAGMA journal_mode = WAL", "only a statement that reads"),
    ("SELECT 1; DROP TABLE orders", "more than one statement"),
    ("SELECT 1;; nonsense", "more than one statement"),
    (" ; ", "no statement"),
    ("SELECT :month", "parameter"),
    ("SELEKT 1", "syntax error"),
    ("SELECT * FROM main.ordres", "did you mean orders?"),
    ("SELECT o.netwrr FROM orders o", "did you mean NETWR?"),
    ("SELECT x.NETWR FROM orders o", "check the name before it"),
    ("SELECT * FROM orders WHERE NOTE = EUR", "single quotes"),
])
def test_sql_that_is_refused_changes_nothing(mirror, tmp_path, sql, message):
    before = mirror.path.read_bytes(), set(tmp_path.iterdir())
    done = mirror("query", sql, exit=2)
    assert message in done.stderr and done.stdout == ""
    assert (mirror.path.read_bytes(), set(tmp_path.iterdir())) == before


def test_a_late_error_leaves_no_file(mirror, tmp_path):
    before = set(tmp_path.iterdir())
    done = mirror("query", f"{NUMBERS} SELECT iif(i < 99999, i, json('{{')) FROM n", "-o", "o.csv", exit=1)
    assert "malformed JSON" in done.stderr
    assert set(tmp_path.iterdir()) == before


def test_ctrl_c_stops_an_endless_query_and_leaves_no_file(mirror, tmp_path):
    before = set(tmp_path.iterdir())
    with mirror.start("query", f"{NUMBERS} SELECT count(*) FROM n", "-o", "o.csv") as process:
        while not list(tmp_path.glob(".*.tmp")) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read()) == (1, "odp-mirror: interrupted\n")
    assert set(tmp_path.iterdir()) == before


def test_a_terminal_gets_aligned_columns_with_labels(mirror):
    sql = "SELECT VBELN, iif(OPEN, '漢字', 'e' || char(769, 27, 10) || 'x') AS t, NETWR FROM orders WHERE OPEN IS NOT 0"
    assert on_terminal("query", mirror.path, sql).splitlines() == [
        "VBELN       t         NETWR",
        "Document          Net value",
        "----------  ----  ---------",
        "0000004711  漢字      18.00",
        "0000004713  e\u0301  x       NULL",
    ]


def test_a_narrow_terminal_cuts_text_but_no_number(mirror):
    sql = f"SELECT '{'漢' * 30}' AS a, 1234567890123456789 AS b, 'left out' AS c, 1 AS d"
    assert on_terminal("query", mirror.path, sql, columns=37).splitlines()[2:] == [
        "漢" * 7 + "…   1234567890123456789", "odp-mirror: the terminal is too narrow for 2 more columns",
        "odp-mirror: --vertical shows all columns"]


def test_a_long_table_widens_for_later_rows(mirror):
    shown = on_terminal("query", mirror.path, f"{NUMBERS} SELECT i * i FROM n LIMIT 4000")
    assert re.findall(r"\d+\S*", shown) == [str(i * i) for i in range(1, 4001)]
    assert re.findall("-+", shown) == ["-" * 7, "-" * 8]


def test_a_table_that_is_not_on_a_terminal_is_never_cut(mirror):
    assert mirror("query", f"SELECT '{'x' * 500}'", "--format", "table").stdout.splitlines()[-1] == "x" * 500


def test_a_file_is_announced_only_on_a_terminal(mirror, tmp_path):
    arguments = ["SELECT VBELN FROM orders", "-o", tmp_path / "o.csv"]
    assert f"wrote {len(ROWS)} rows to" in on_terminal("query", mirror.path, *arguments)
    assert mirror("query", *arguments).stderr == ""
