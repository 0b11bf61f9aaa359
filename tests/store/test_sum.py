"""odp_sum() against Python's exact decimals."""
import random
import sqlite3
from contextlib import closing
from decimal import Decimal

import pytest

from tool import Tool


@pytest.fixture
def db(tmp_path):
    with closing(Tool(tmp_path / "any.db", {}).connect()) as connection:
        connection.execute("CREATE TEMP TABLE amounts (x)")
        yield connection


def fill(db, values):
    db.execute("BEGIN")
    db.executemany("INSERT INTO amounts VALUES (?)", [(float(v) if isinstance(v, Decimal) else v,) for v in values])
    db.execute("COMMIT")


def test_a_ledger_that_balances_adds_up_to_exactly_zero(db):
    rng = random.Random(1)
    debits = [Decimal(rng.randrange(10**11)) / 100 for _ in range(150000)]
    fill(db, debits + [-amount for amount in rng.sample(debits, len(debits))])
    assert db.execute("SELECT odp_sum(x) FROM amounts").fetchall() == [(0.0,)]


def test_a_moving_window_is_exact_at_every_row(db):
    rng = random.Random(2)
    values = [Decimal(rng.randrange(-10**8, 10**8)).scaleb(-rng.randrange(5)) for _ in range(3000)]
    fill(db, values)
    totals = db.execute("SELECT odp_sum(x) OVER (ORDER BY rowid ROWS 4 PRECEDING) FROM amounts").fetchall()
    assert totals == [(float(sum(values[max(0, i - 4):i + 1])),) for i in range(len(values))]


def test_amounts_that_sqlite_has_rounded_count_as_their_decimals(db):
    values = [Decimal(cents) / 100 for cents in range(10**9, 10**9 + 20000)]
    fill(db, values)
    assert db.execute("SELECT odp_sum(round(x * 3, 2)) FROM amounts").fetchall() == [(float(3 * sum(values)),)]


@pytest.mark.parametrize("values, total", [
    ([], None), ([None], None), ([1, None, 2], 3), ([0.1, 0.2], 0.3), ([1, 0.5, 2], 3.5),
    ([2**63 - 1, 2**63 - 1, -2**63], 2**63 - 2),
    (["123456789012345678.91", "-123456789012345678.00", "2.00-"], -1.09)])
def test_totals(db, values, total):
    fill(db, values)
    assert repr(db.execute("SELECT odp_sum(x) FROM amounts").fetchone()[0]) == repr(total)


@pytest.mark.parametrize("values, cause", [
    ([1 / 3], "more than 15 digits"), ([1e17], "too large"), (["abc"], "not a number"),
    ([9999999999999.99, 1.02], "10000000000001.01 has more digits"), ([2**63 - 1, 1], "more digits")])
def test_it_fails_rather_than_round(db, values, cause):
    fill(db, values)
    with pytest.raises(sqlite3.OperationalError, match=cause):
        db.execute("SELECT odp_sum(x) FROM amounts").fetchall()
