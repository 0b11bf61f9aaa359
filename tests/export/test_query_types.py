"""The digits and the types of what a query computes."""
import random
from decimal import Decimal

import pytest

from test_parquet import footer_of
from workbook import read_sheets, sheet_rows

FIELDS = "ID Int32 key, NET Decimal(9,2), LONG Decimal(23,2), BUDAT Date"
STRING, DECIMAL, DATE, TIMESTAMP = 1, 5, 6, 8


def values(tool, *arguments):
    done = tool("query", *arguments)
    assert done.stderr == ""
    return done.stdout.splitlines()[1:]


def parquet_types(tool, *arguments):
    """The logical type of each column, and its least value as it is stored."""
    tool("query", *arguments, "-o", "o.parquet")
    footer = footer_of(tool.path.with_name("o.parquet").read_bytes())
    return [(element.get(10), column[3][12][6]) for element, column in zip(footer[2][1:], footer[4][0][1])]


def test_a_long_amount_has_every_digit_now_and_in_the_past(sim, tool):
    amounts = ["18.00", "99999999999999.99", "1234567890123450.01", "-123456789012345678901.20"]
    tool.load(sim.create("T", FIELDS, [(i, "1.00", amount, None) for i, amount in enumerate(amounts)]))
    tool.sql("CREATE VIRTUAL TABLE q USING odp_query('SELECT LONG FROM t')")
    for sql in ["SELECT LONG FROM t", "SELECT * FROM q", "SELECT coalesce(LONG, NET) FROM t",
                "SELECT NET FROM t WHERE 0 UNION ALL SELECT LONG FROM t", "SELECT LONG FROM t WHERE random() NOTNULL"]:
        assert values(tool, sql) == amounts, sql
    assert values(tool, "SELECT LONG, ID FROM t ORDER BY LONG") == [
        f"{amount},{amounts.index(amount)}" for amount in sorted(amounts, key=Decimal)]
    assert values(tool, "SELECT max(LONG), min(LONG) FROM t") == [f"{amounts[2]},{amounts[3]}"]
    assert parquet_types(tool, "SELECT max(LONG) FROM t")[0][0] == {DECIMAL: {1: 2, 2: 38}}
    sim.sql("UPDATE T SET LONG = '99999999999999.98' WHERE ID = 1")
    tool("sync")
    assert values(tool, "SELECT LONG FROM t", "--as-of", 1) == amounts
    assert values(tool, "SELECT p.LONG, t.LONG FROM past.t p JOIN t USING (ID) WHERE ID = 1", "--past", 1) == [
        "99999999999999.99,99999999999999.98"]


@pytest.mark.parametrize("twins", [("99999999999999.99", "99999999999999.98"),
                                   ("1234567890123450.01", "1234567890123450.00")])
def test_amounts_that_share_a_double_are_never_mixed_up(sim, tool, twins):
    assert float(twins[0]) == float(twins[1])
    tool.load(sim.create("T", FIELDS, [(i, "1.00", amount, None) for i, amount in enumerate(twins)]))
    for sql in ["SELECT LONG FROM t", "SELECT max(LONG) FROM t"]:
        assert "cannot tell it from another" in tool("query", sql, exit=1).stderr
    done = tool("query", "SELECT ID, LONG FROM t", exit=None)
    assert done.returncode == 1 or done.stdout.split()[1:] == [f"{i},{twin}" for i, twin in enumerate(twins)]


def test_arithmetic_that_has_lost_cents_is_an_error(sim, tool):
    rows = [(i, "9999999999999.99", "99999999999999.99", None) for i in range(11)]
    rows.append((11, "0", "-99999999999999", None))
    tool.load(sim.create("T", FIELDS.replace("(9,2)", "(15,2)"), rows))
    for sql in ["SELECT sum(NET) FROM t", "SELECT -LONG FROM t", "SELECT sum(LONG) FROM t WHERE ID >= 10"]:
        assert "15 digits" in tool("query", sql, exit=1).stderr
    assert "rounded 1 amount" in tool("query", "SELECT LONG * 1 FROM t WHERE ID = 0").stderr
    done = tool("query", "SELECT CAST(sum(NET) AS REAL) FROM t")
    assert float(done.stdout.split()[-1]) == pytest.approx(11 * 9999999999999.99) and "rounded 1 amount" in done.stderr


def test_totals_are_free_of_noise_and_go_to_parquet_as_decimals(sim, tool):
    dice = random.Random(5)
    cents = [dice.randint(-10**9 + 1, 10**9 - 1) for _ in range(400)]
    cents += [-cent for cent in sorted(cents)]
    tool.load(sim.create("T", FIELDS, [(i, str(Decimal(cent) / 100), None, None) for i, cent in enumerate(cents)]))
    assert values(tool, "SELECT sum(NET), sum(iif(ID >= 0, -NET, 0) * 1.19) FROM t") == ["0.0,0.0"]
    assert values(tool, "SELECT sum(odp_convert(NET, 'EUR', 'EUR', NULL) + 0.01) FROM t") == ["8.0"]
    totals = "SELECT sum(NET), count(*), 'x', avg(NET) FROM t GROUP BY ID % 7"
    expected = [sum(cents[rest::7]) for rest in range(7)]
    assert [Decimal(line.split(",")[0]) * 100 for line in values(tool, totals)] == expected
    total, count, text, average = parquet_types(tool, totals, "--decimals", 2)
    assert total == ({DECIMAL: {1: 2, 2: 38}}, min(expected).to_bytes(16, "big", signed=True))
    assert count[0] is None and STRING in text[0] and average[0][DECIMAL][1] > 2


def test_a_computed_date_is_a_date(sim, tool):
    tool.load(sim.create("T", FIELDS, [(1, "1", "1", "2026-01-31"), (2, "1", "1", "2026-06-30"), (3, "1", "1", None)]))
    tool.sql("CREATE VIEW latest AS SELECT max(BUDAT) AS day FROM t")
    dates = ["max(BUDAT)", "(SELECT day FROM latest)", "date(min(BUDAT), '+150 days')",
             "coalesce(max(BUDAT), '9999-12-31')", "CASE WHEN count(*) THEN max(BUDAT) END"]
    sql = f"SELECT {', '.join(dates)}, datetime(max(BUDAT), '+12 hours'), max(BUDAT) || '', '2026-06-30' FROM t"
    assert tool("query", sql, "-o", "o.xlsx").stderr == ""
    sheet, *_ = read_sheets(tool.path.with_name("o.xlsx")).values()
    assert sheet_rows(sheet, 8)[1] == [46203] * 5 + [46203.5, "2026-06-30", "2026-06-30"]
    assert [list(logical) for logical, _ in parquet_types(tool, sql)] == [[DATE]] * 5 + [[TIMESTAMP]] + [[STRING]] * 2
    mixed = "SELECT max(BUDAT) FROM t UNION ALL SELECT 'Total'"
    assert STRING in parquet_types(tool, mixed)[0][0]


def test_a_table_shows_computed_amounts_with_the_decimals_of_their_field(sim, tool):
    tool.load(sim.create("T", FIELDS, [(1, "42282.30", "1", None), (2, "7.70", "1", None)]))
    shown = {"max(NET)": "42282.30", "odp_sum(NET)": "42290.00", "avg(NET)": "21145.00", "count(NET)": "2",
             "coalesce(sum(iif(0, NET, NULL)), 0)": "0.00", "min(NET * 1.19)": "9.163", "round(max(NET))": "42282",
             "round(min(NET), 1)": "7.7", "odp_convert(min(NET), 'JPY', 'JPY', NULL)": "8", "avg(ID)": "1.5",
             "odp_amount(min(NET), 'KWD')": "0.77"}
    sql = f"SELECT {', '.join(shown)} FROM t"
    tool.sql(f"CREATE VIEW v AS {sql}")
    for command in ["query", sql], ["export", "v"]:
        assert tool(*command, "--format", "table").stdout.splitlines()[-1].split() == list(shown.values())
    assert values(tool, "SELECT max(NET) FROM t") == ["42282.3"]
