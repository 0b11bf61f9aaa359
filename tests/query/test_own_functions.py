"""Our own functions are computed inside summaries, with the results and errors that they give on plain tables."""
import random
import shutil
from contextlib import closing

import pytest

from rates import load_rates
from simulator import Simulator
from tool import Tool

CURRENCIES = ["USD", "EUR", "JPY", "KWD"]
CONVERTED = "odp_convert(NET, CUR, 'EUR', DAY)"


@pytest.fixture(scope="module", name="mirrors")
def mirrors_fixture(tmp_path_factory):
    """Compressed and plain, with rows enough for several threads. Company 9 has a currency without a rate."""
    folder, dice = tmp_path_factory.mktemp("own"), random.Random(5)
    rates = [("M", a, b, f"2026-{month:02}-01", f"{dice.randint(20000, 500000) / 1e5:.5f}")
             for a in CURRENCIES for b in CURRENCIES if a != b for month in range(1, 13)]
    rows = [(n, n % 10, "CHF" if n % 10 == 9 else dice.choice(CURRENCIES), f"2026-{dice.randint(1, 12):02}-17",
             f"{dice.randint(-10**5, 10**11 if n % 9000 == 1 else 10**7) / 100:.2f}" if n % 13 else None,
             dice.choice([f"{n % 700:010}", f"Müller {n % 50}", "MÜLLER", None])) for n in range(40000)]
    with Simulator(folder) as sim:
        tool = Tool(folder / "sap.db", sim.env(), "compressed")
        fields = "ID Int32 key, CO Int32, CUR String(5), DAY Date, NET Decimal(15,2), PARTY String(10)"
        tool("add", sim.create("T", fields, rows), "--as", "t")
        load_rates(sim, tool, rates)
    plain = tool.another("plain.db")
    shutil.copy(tool.path, plain.path)
    plain("convert", "--storage", "plain")
    return tool, plain


@pytest.mark.parametrize("sql", [
    f"SELECT CO, odp_sum({CONVERTED}), max({CONVERTED}) FROM t WHERE CO < 9 GROUP BY 1",
    "SELECT odp_sum(odp_convert(NET, CUR, iif(CO % 2, 'JPY', 'KWD'), DAY, 'M')) FROM t WHERE CUR <> 'CHF'",
    f"SELECT odp_sum(CASE CUR WHEN 'CHF' THEN 0 ELSE {CONVERTED} END), count({CONVERTED}) FILTER (WHERE CO < 9) FROM t",
    "SELECT CUR, CASE WHEN CUR <> 'CHF' THEN odp_convert(odp_sum(NET), CUR, 'EUR', max(DAY)) END x FROM t "
    "GROUP BY 1 ORDER BY x",
    "SELECT CUR, odp_sum(odp_amount(NET, CUR)), count(*) FILTER (WHERE odp_amount(NET, CUR) > 9000) FROM t GROUP BY 1",
    "SELECT odp_unpad(PARTY), count(*) FROM t WHERE odp_fold(PARTY) NOT LIKE odp_fold('%MÜLLER 1%') GROUP BY 1",
    "SELECT count(*), min(odp_pad(CO, 4)) FROM t WHERE PARTY = odp_pad(77, 10) OR PARTY = odp_pad(CO, 10)",
    "SELECT CO, count(*) FROM t WHERE PARTY REGEXP '^M.ller [1-3]$' OR NET REGEXP '\\.25$' OR ID REGEXP CO GROUP BY 1",
    "SELECT CUR, median(NET), percentile(NET, 99.5), percentile_disc(ID, 0.25), stddev(NET), stddev_pop(DISTINCT CO), "
    "median(NET) FILTER (WHERE CO = 99), odp_sum(NET) FROM t GROUP BY 1",
    f"SELECT ID / 3, median({CONVERTED}), stddev(NET) FROM t WHERE CO < 9 GROUP BY 1 ORDER BY 3 DESC LIMIT 50",
    "SELECT median(NET), stddev(NET) FROM t WHERE CO > 9",
], ids=range(11))
def test_a_statement_that_calls_them_is_sped_up(mirrors, sql):
    compressed, plain = mirrors
    assert compressed("query", sql).stdout == plain("query", sql).stdout
    for options in [], ["--as-of", "1"]:
        line, = compressed("query", sql, "--explain", *options).stdout.splitlines()
        assert line.startswith("sped up: ")


@pytest.mark.parametrize("sql, options", [
    ("SELECT CO, odp_sum(odp_convert(NET, CUR, :to, DAY)) FROM t WHERE CO < :co AND DAY >= @day GROUP BY 1 "
     "ORDER BY 2 LIMIT $co - 3", ["--param", "to=JPY", "--param", "co=9", "--param", "day=2026-03-01"]),
    ("SELECT ID, NET, -:n FROM t WHERE PARTY = :p ORDER BY NET DESC, ID LIMIT :n",
     ["--param", "p=0000000077", "--param", "n=3"]),
    ("SELECT count(*), max(:odp_rows_0) FROM t WHERE PARTY <> :odp_rows_0", ["--param", "odp_rows_0=x' OR 1 --"]),
    (f"SELECT CO, odp_sum({CONVERTED}) FROM past.t WHERE CO < 9 GROUP BY 1", ["--past", "1"]),
    ("SELECT a.CUR, odp_sum(a.NET), median(b.NET) FROM t a JOIN past.t b USING (ID) GROUP BY 1", ["--past", "1"]),
    ("SELECT a.CUR, odp_sum(b.NET) FROM t a JOIN other.t b USING (ID) GROUP BY 1", ["--attach", "other=sap.db"]),
], ids=range(6))
def test_so_is_one_with_parameters_the_past_or_another_mirror(mirrors, sql, options):
    compressed, plain = mirrors
    rows = plain("query", sql, *options).stdout
    assert compressed("query", sql, *options).stdout == rows and rows.count("\n") > 1
    line, = compressed("query", sql, "--explain", *options).stdout.splitlines()
    assert line.startswith("sped up: ")


@pytest.mark.parametrize("sql, cause", [
    (f"SELECT odp_sum({CONVERTED}) FROM t", "no exchange rate from CHF to EUR"),
    ("SELECT count(*) FROM t WHERE PARTY REGEXP '('", "is no pattern"),
    ("SELECT median(PARTY) FROM t", "is not a number"),
    ("SELECT percentile(NET, 101) FROM t", "from 0 to 100"),
    ("SELECT percentile(NET, CO) FROM t", "the same for all rows")])
def test_they_fail_as_on_plain_tables(mirrors, sql, cause):
    compressed, plain = (mirror("query", sql, exit=None) for mirror in mirrors)
    assert (compressed.returncode, compressed.stderr) == (plain.returncode, plain.stderr) and cause in plain.stderr


def test_a_function_of_the_host_is_never_taken_for_ours(mirrors):
    class Constant:
        def step(self, value):
            calls.append(value)

        def finalize(self):
            return 7

    calls = []
    with closing(mirrors[0].connect()) as db:
        db.create_aggregate("odp_sum", 1, Constant)
        db.create_aggregate("median", 1, Constant)
        for name, count in ("odp_convert", 4), ("odp_fold", 1), ("regexp", 2):
            db.create_function(name, count, lambda *values: calls.append(values[0]) or 7, deterministic=True)
        for result in ["odp_sum(ID)", "median(ID)", "max(odp_convert(ID, 1, 2, 3))", "max(odp_fold(ID))",
                       "max(1 REGEXP ID)"]:
            db.execute(f"CREATE VIRTUAL TABLE temp.q USING odp_query('SELECT {result} FROM t')")
            assert db.execute("SELECT * FROM q").fetchall() == [(7,)] and calls == list(range(40000))
            db.execute("DROP TABLE q")
            calls.clear()
