"""query --past and --attach."""
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from rates import load_rates
from read_only import read_only
from syncing import mirror_fixture  # noqa: F401

ITEM = "ID String(1) key, NET Decimal(9,2)"
FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"


def lines(tool, *arguments, **options):
    return tool("query", *arguments, **options).stdout.splitlines()[1:]


def load_three_states(sim, tool):
    tool.load(sim.create("T", ITEM, [("1", "10.00"), ("2", "20.00")]))
    load_rates(sim, tool, [("M", "USD", "EUR", "2026-01-01", "0.5")])
    tool("label", "close")
    sim.sql("UPDATE T SET NET = '11.00' WHERE ID = '1'; UPDATE R SET UKURS = '2'")
    tool("sync", "--label", "later")
    sim.sql("DELETE FROM T WHERE ID = '2'; INSERT INTO T VALUES ('3', '30.00')")
    tool("sync")


def test_the_past_stands_beside_today(sim, tool):
    load_three_states(sim, tool)
    before = tool.path.read_bytes()
    both = "SELECT ID, p.NET, t.NET FROM past.t p FULL JOIN t USING (ID) ORDER BY 1"
    assert lines(tool, both, "--past", "close") == ["1,10.00,11.00", "2,20.00,", "3,,30.00"]
    assert lines(tool, both, "--past", "close", "--as-of", "later") == ["1,10.00,11.00", "2,20.00,20.00"]
    assert lines(tool, "SELECT (SELECT sum(NET) FROM t) - sum(NET) FROM past.t", "--past", "later") == ["10.0"]
    assert "give --past" in tool("query", both, exit=2).stderr
    assert "close" in tool("query", both, "--past", "clsoe", exit=2).stderr
    assert "had not been loaded" in tool("query", "SELECT * FROM past.kurse", "--past", 1, exit=1).stderr
    assert tool.path.read_bytes() == before


def test_a_view_of_the_past_has_its_rows_and_rates_and_the_users_own_tables(sim, tool):
    load_three_states(sim, tool)
    with closing(tool.connect()) as db:
        db.executescript("""
            CREATE TABLE "my map" (ID, twice AS (ID * 2), currency COLLATE NOCASE);
            INSERT INTO "my map" VALUES ('1', 'usd'), ('2', 'usd');
            CREATE VIEW total AS SELECT sum(x) AS x FROM converted;
            CREATE VIEW converted AS SELECT ODP_CONVERT (NET, currency, 'EUR', '2026-06-30') AS x
                FROM "main".t JOIN "my map" USING (ID) WHERE currency = 'USD' AND twice;
            CREATE VIRTUAL TABLE q USING odp_query('SELECT odp_convert(x, ''USD'', ''EUR'', 20260630) FROM total')""")
    assert lines(tool, "SELECT * FROM past.total, total, past.q, q", "--past", "close") == ["15.0,22.0,7.5,44.0"]


def test_another_mirror_keeps_its_own_types(sim, tool):
    tool.load(sim.create("T", ITEM, [("1", "10.00")]))
    other = tool.another("a b?#%=.db")
    other.load(sim.create("U", "ID String(1) key, NET Decimal(9,3)", [("1", "7.500")]))
    sql = "SELECT a.NET, b.NET FROM t a JOIN qa.t b USING (ID)"
    assert lines(tool, sql, "--attach", f"qa={other.path.name}") == ["10.00,7.500"]


@pytest.mark.parametrize("fixture", ["format-1-compressed.db", "format-1-plain.db"])
def test_a_mirror_of_format_1_is_attached_as_it_is(sim, mirror, tmp_path, fixture):
    mirror.load(sim.create("T", ITEM))
    old = mirror.another("old.db")
    shutil.copy(FIXTURES / fixture, old.path)
    (name,), *_ = old.sql("SELECT name FROM odp_tables")
    expected = old("export", name).stdout
    assert mirror("query", f"SELECT * FROM old.{name}", "--attach", "old=old.db").stdout == expected
    assert old.path.read_bytes() == (FIXTURES / fixture).read_bytes()


@pytest.mark.parametrize("mode", ["DELETE", "WAL"])
def test_both_work_in_a_folder_that_cannot_be_written(sim, mirror, tmp_path, mode):
    mirror.load(sim.create("T", ITEM, [("1", "10.00")]))
    with closing(sqlite3.connect(tmp_path / "plan.db")) as db:
        db.executescript(f"PRAGMA journal_mode = {mode}; CREATE TABLE budget AS SELECT '1' AS ID, 12 AS NET")
    mirror.sql(f"PRAGMA journal_mode = {mode}")
    sql = "SELECT b.NET - t.NET FROM past.t JOIN plan.budget b USING (ID)"
    with read_only(tmp_path) as options:
        assert lines(mirror, sql, "--attach", "plan=plan.db", "--past", 1, **options) == ["2.0"]


def test_what_cannot_be_attached_or_written(sim, mirror, tmp_path):
    mirror.load(sim.create("T", ITEM))
    (tmp_path / "plan.csv").write_text("ID,NET\n" * 100)
    mirror.another("plan.db").sql("CREATE TABLE budget (a)")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for arguments, exit, words in [
            (["SELECT 1", "--attach", "p=none.db"], 1, "no file none.db"),
            (["SELECT 1", "--attach", "p=plan.csv"], 2, "plan.csv: this is not a SQLite file"),
            (["SELECT 1", "--attach", "p=."], 1, "check that it is a file"),
            (["SELECT 1", "--attach", "plan.db"], 2, "NAME=FILE"),
            (["SELECT 1", "--attach", "MAIN=plan.db"], 2, "is taken"),
            (["SELECT 1", "--attach", "p=plan.db", "--attach", "P=plan.db"], 2, "is taken"),
            (["SELECT * FROM p.budgte", "--attach", "p=plan.db"], 2, "did you mean budget?"),
            (["SELECT aa FROM p.budget", "--attach", "p=plan.db"], 2, "did you mean a?"),
            (["DELETE FROM p.budget RETURNING a", "--attach", "p=plan.db"], 2, "only a statement that reads"),
            (["SELECT 1", "--attach", "p=plan.db", "-o", "./plan.db"], 2, "would be lost")]:
        assert words in mirror("query", *arguments, exit=exit).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_view_of_an_attached_mirror_never_converts_by_the_rates_of_another(sim, mirror):
    mirror.load(sim.create("T", ITEM))
    without_rates = mirror.another("bare.db")
    shutil.copy(mirror.path, without_rates.path)
    load_rates(sim, mirror, [("M", "USD", "EUR", "2026-01-01", "0.9")])
    mirror.sql("CREATE VIEW worth AS SELECT odp_convert(100, 'USD', 'EUR', 20260630) AS euros")
    archive = mirror.another("old.db")
    shutil.copy(mirror.path, archive.path)
    sql = "SELECT * FROM (SELECT euros FROM old.worth)"
    assert "old.worth would convert by" in mirror("query", sql, "--attach", "old=old.db", exit=2).stderr
    joined = "SELECT euros FROM worth LEFT JOIN old.t ON odp_convert(NET, 'USD', 'EUR', 20260630)"
    assert lines(mirror, joined, "--attach", "old=old.db") == ["90.0"]
    assert lines(without_rates, sql, "--attach", "old=old.db") == ["90.0"]
    archive("export", "worth", "-o", "copy.db")
    assert lines(mirror, sql, "--attach", "old=copy.db") == ["90.0"]
