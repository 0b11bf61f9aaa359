"""A sum or average of amounts may differ from plain SQLite's only by being nearer to the exact one."""
import math
import random
from collections import defaultdict
from contextlib import closing
from decimal import Decimal
from fractions import Fraction

import pytest

from expressions import literal
from simulator import Simulator
from tool import Tool
from world import connect, insert

TERMS = {
    "NET": lambda net, rate, count, side: net,
    "CASE SIDE WHEN 'H' THEN -NET ELSE NET END": lambda net, rate, count, side: -net if side == "H" else net,
    "NET * N": lambda net, rate, count, side: net * count,
    "NET * (1 - RATE)": lambda net, rate, count, side: net * (1 - rate),
    "NET - RATE * 100": lambda net, rate, count, side: net - rate * 100,
}
GROUPINGS = {"0 * ID": lambda row: 0, "ACCOUNT": lambda row: row[1], "ID / 4": lambda row: row[0] // 4}


@pytest.fixture(scope="module")
def amounts(tmp_path_factory):
    """The source's rows, and a connection with them in the compressed table `t` and the plain one `reference`."""
    rng = random.Random(13)
    rows = [(n, rng.randrange(7), str(Decimal(rng.randrange(-10**3, 10**rng.choice([4, 6, 11]))).scaleb(-2)),
             f"0.{rng.randrange(300):03}", rng.randrange(50), rng.choice("SH")) for n in range(5000)]
    with Simulator(tmp_path_factory.mktemp("sim")) as sim:
        tool = Tool(tmp_path_factory.mktemp("mirror") / "sap.db", sim.env(), "compressed")
        tool.load(sim.create("T", "ID Int32 key, ACCOUNT Int32, NET Decimal(15,2), RATE Decimal(4,3), N Int32, "
                             "SIDE String(1)", rows))
    with closing(connect(tool.path)) as db:
        db.execute("CREATE TEMP TABLE reference (ID INT, ACCOUNT INT, NET DOUBLE, RATE DOUBLE, N INT, SIDE TEXT)")
        insert(db, "reference", [(*row[:2], float(row[2]), float(row[3]), *row[4:]) for row in rows])
        yield rows, db


def exact_terms(rows, term, grouping):
    groups = defaultdict(list)
    for row in rows:
        groups[GROUPINGS[grouping](row)].append(TERMS[term](Decimal(row[2]), Decimal(row[3]), *row[4:]))
    return groups


def sped_up(db, sql):
    assert db.execute("SELECT odp_explain(?)", (sql,)).fetchone()[0].startswith("sped up: ")
    db.execute(f"CREATE VIRTUAL TABLE temp.q USING odp_query({literal(sql)})")
    try:
        return dict(db.execute("SELECT * FROM q"))
    finally:
        db.execute("DROP TABLE temp.q")


@pytest.mark.parametrize("function", ["sum", "total", "avg"])
@pytest.mark.parametrize("grouping", GROUPINGS)
@pytest.mark.parametrize("term", TERMS)
def test_a_sum_is_no_further_from_the_exact_one_than_sqlites(amounts, term, grouping, function):
    rows, db = amounts
    sql = f"SELECT {grouping}, {function}({term}) FROM {{}} GROUP BY 1"
    ours, theirs = sped_up(db, sql.format("t")), dict(db.execute(sql.format("reference")))
    groups = exact_terms(rows, term, grouping)
    assert ours.keys() == groups.keys()
    for group, terms in groups.items():
        exact = Fraction(sum(terms)) / (len(terms) if function == "avg" else 1)
        # A result that was rounded twice can be a step further off than one that SQLite hit by luck.
        assert abs(Fraction(ours[group]) - exact) <= max(abs(Fraction(theirs[group]) - exact), math.ulp(exact)), group


@pytest.mark.parametrize("function", ["sum", "odp_sum"])
@pytest.mark.parametrize("term", list(TERMS)[:2])
def test_a_balance_is_exact(amounts, term, function):
    rows, db = amounts
    assert sped_up(db, f"SELECT ACCOUNT, {function}({term}) FROM t GROUP BY 1") == {
        group: float(sum(terms)) for group, terms in exact_terms(rows, term, "ACCOUNT").items()}
