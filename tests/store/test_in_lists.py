"""IN gives an ordinary table's rows on every virtual table. Where SQLite cannot, it fails with the way round."""
import itertools
import sqlite3
from contextlib import closing

import pytest

from tool import Tool

ROWS = [(f"{i % 4:04}", f"{name}{i // 6 or ''}", name, i)
        for i, name in enumerate(["Ulm", "ULM", "ulm ", "y", "2", "Bonn"] * 6)]
WAY_ROUND = r"write \(A, B\) IN \(SELECT ...\) IS TRUE"


@pytest.fixture(params=["compressed", "as of", "live"])
def db(request, sim, tmp_path, monkeypatch):
    """Has the table `v`, and the same rows in `reference`."""
    for name, value in sim.env().items():
        monkeypatch.setenv(name, value)
    tool = Tool(tmp_path / "sap.db", sim.env(), "compressed")
    source = sim.create("T", "A String(4) key, B String(8) key, C String(8), N Int32", ROWS)
    tool.load(source, name="v" if request.param == "compressed" else "t")
    with closing(tool.connect()) as db:
        if request.param != "compressed":
            module = "odp_asof(t, 1)" if request.param == "as of" else f"odp('{source}')"
            db.execute(f"CREATE VIRTUAL TABLE temp.v USING {module}")
        db.create_collation("initial", lambda a, b: (a[:1] > b[:1]) - (a[:1] < b[:1]))
        db.executescript("""CREATE TEMP TABLE reference (A TEXT, B TEXT, C TEXT, N BIGINT);
                            CREATE TEMP TABLE w (i INTEGER, s TEXT, u TEXT, f TEXT COLLATE NOCASE, loose);
                            INSERT INTO w VALUES (0, '0000', 'ulm', 'ulm', 2), (1, '0001', 'ULM', 'BONN', '0001'),
                                                 (3, '0003', 'y', 'Y', 'y'), (2, '0002', 'ulm', NULL, 2)""")
        db.executemany("INSERT INTO reference VALUES (?, ?, ?, ?)", ROWS)
        yield db


def rows(db, sql, table):
    return sorted(db.execute(sql.format(t=table)), key=repr)


def assert_same(db, sql):
    expected = rows(db, sql, "reference")
    assert rows(db, sql, "v") == expected, sql
    return expected


@pytest.mark.parametrize("collation", ["NOCASE", "rtrim", '"NOCASE"', "initial", "BINARY"])
def test_a_list_is_compared_by_the_collation_of_its_subquery(db, collation):
    for column, before in itertools.product("BC", ["", "A = '0000' AND", "A IN ('0000', '0001', '0002') AND"]):
        select = f"SELECT N FROM {{t}} WHERE {before} "
        assert_same(db, select + f"{column} IN (SELECT 'ulm' COLLATE {collation})")
        assert_same(db, select + f"{column} in/**/(SELECT (u collate -- )\n {collation}) || '' FROM w)")
        assert_same(db, select + f"{column} IN (VALUES ('ULM' COLLATE {collation}))")
        assert_same(db, select + f"({column} = 'ulm' COLLATE {collation} OR {column} = 'Y' COLLATE {collation})")
        assert_same(db, f"SELECT N, 'ulm' COLLATE {collation} AS k FROM {{t}} WHERE {before} {column} IN (SELECT k)")
        assert_same(db, f"SELECT N FROM w CROSS JOIN {{t}} WHERE {before} (f = {column} OR f || '' = {column})")
        assert assert_same(db, select + f"{column} IN (SELECT 'Ulm' COLLATE {collation})")


def test_a_row_value_is_right_or_fails_with_a_way_round_that_is_right(db):
    tables = ["{t}", "w CROSS JOIN {t} ON A = s", "w LEFT JOIN {t} ON C = u", "w RIGHT JOIN {t} ON C = u",
              "w FULL OUTER JOIN {t} ON C = u"]
    parts = ["(A, B)", "((A), {t}.B)", '(("A", [C]))', "(trim(A), B)", "(A, trim(C))", "(B, A)", "(N, C)"]
    lists = ["SELECT s, u FROM w", "SELECT i, u FROM w", "SELECT CAST(3 AS INTEGER), 'y'", "SELECT loose, s FROM w",
             "SELECT s, u COLLATE NOCASE FROM w", "SELECT s, f FROM w", "VALUES ('0003', 'y'), (2, '0000')",
             "SELECT s, u COLLATE initial FROM w", "SELECT A, B FROM reference"]
    refused = 0
    for table, part, members in itertools.product(tables, parts, lists):
        sql = f"SELECT N FROM {table} WHERE {part} IN ({members})"
        try:
            assert_same(db, sql)
        except sqlite3.OperationalError as error:
            assert "IS TRUE" in str(error)
            assert rows(db, sql + " IS TRUE", "v") == rows(db, sql, "reference"), sql
            assert rows(db, sql.replace("WHERE ", "WHERE +(", 1) + ")", "v") == rows(db, sql, "reference"), sql
            refused += 1
    assert 0 < refused < len(tables) * len(parts) * len(lists) * 2 / 3


@pytest.mark.parametrize("sql", [
    "SELECT N FROM {t} WHERE (A, B) IN (SELECT s, u FROM w) ORDER BY C COLLATE NOCASE",
    "SELECT N FROM {t} WHERE (N, B) IN (SELECT i, u FROM w) AND C = 'ulm' COLLATE NOCASE",
    "SELECT N FROM {t} WHERE (+A, +B) IN (SELECT i, u FROM w)",
    "SELECT N FROM w CROSS JOIN {t} ON A = i WHERE B IN (u, s) IN (SELECT 0 UNION SELECT 1)",
    "SELECT N FROM w CROSS JOIN {t} ON A = i WHERE substr(B, 1, 3) IN (SELECT u FROM w) -- (A, B) IN (",
    "SELECT N FROM w CROSS JOIN {t} ON A = i WHERE (A, B) NOT IN (SELECT i, u FROM w) AND C <> '(A, B) IN x'",
    "WITH unused AS (SELECT 1 FROM {t} WHERE (A, B) IN (SELECT i, u FROM w)) SELECT N FROM w CROSS JOIN {t} ON A = i",
    "SELECT N FROM w RIGHT JOIN {t} ON C = u WHERE (SELECT count(*) FROM w a JOIN w b USING (i, s)) IN (4, 5)",
    "SELECT N FROM w RIGHT JOIN {t} ON C = u WHERE (SELECT (1, 2) = (i, i)) IN (0, 1)",
])
def test_what_sqlite_gets_right_is_not_refused(db, sql):
    assert assert_same(db, sql)


@pytest.mark.parametrize("mixed", ["SELECT i x FROM w UNION SELECT '02' UNION ALL SELECT ' 3.0'",
                                   "SELECT column1 x FROM (VALUES (CAST(1 AS REAL)), ('2'), ('3e0'))"])
def test_a_text_of_numeric_affinity_finds_every_spelling_of_its_number(db, mixed):
    db.execute(f"CREATE TEMP VIEW c AS {mixed}")
    db.execute("CREATE VIRTUAL TABLE temp.q USING odp_query('SELECT i x FROM w UNION SELECT ''02'' || i FROM w')")
    tables = ["c CROSS JOIN {t}", "q CROSS JOIN {t}", f"({mixed}) LEFT JOIN {{t}}"]
    for table, column, test in itertools.product(tables, "ABC", ["=", "IS", "<", ">="]):
        assert_same(db, f"SELECT x, N FROM {table} ON {column} {test} x")
    assert_same(db, "SELECT N FROM (SELECT x A FROM c) CROSS JOIN {t} USING (A)")
    assert_same(db, "SELECT x, (SELECT count(*) FROM {t} WHERE (A, B) = (x, 'y') AND random() NOT NULL) FROM c")
    assert assert_same(db, "SELECT N FROM {t} WHERE A = (SELECT '2' UNION ALL SELECT i FROM w)")
    bound = "SELECT count(*) FROM {} WHERE A = (SELECT ? UNION ALL SELECT i FROM w)"
    assert db.execute(bound.format("v"), ["2"]).fetchall() == db.execute(bound.format("reference"), ["2"]).fetchall()
    assert assert_same(db, "SELECT N FROM (SELECT rowid x FROM w WHERE 0 UNION SELECT '02') CROSS JOIN {t} ON A = x "
                           "UNION ALL SELECT 1")
    db.execute("UPDATE w SET loose = (SELECT count(*) FROM v WHERE A = (SELECT '2' UNION ALL SELECT i FROM w))")
    assert db.execute("SELECT DISTINCT loose FROM w").fetchall() == [(len(ROWS) // 4,)]
    db.execute("CREATE TEMP TABLE found AS SELECT N FROM v WHERE A = (SELECT '2' UNION ALL SELECT i FROM w)")
    assert rows(db, "SELECT * FROM found", "") == rows(db, "SELECT N FROM {t} WHERE A = '0002'", "reference")


@pytest.mark.parametrize("db", ["live"], indirect=True)
@pytest.mark.parametrize("sql", [
    "SELECT N FROM c CROSS JOIN v ON A = s",
    "SELECT N, w.rowid, random() FROM w, c CROSS JOIN v ON A = c.s WHERE w.i = 0",
    "INSERT INTO w (i) SELECT N FROM c CROSS JOIN v ON A = s",
    "UPDATE OR IGNORE w SET i = (SELECT max(N) FROM v WHERE A = w.s) FROM c WHERE c.s = w.s",
    "DELETE FROM w WHERE i IN (SELECT N FROM c CROSS JOIN v ON A = s)"])
def test_a_compound_of_texts_is_still_looked_up_by_key(db, sim, sql):
    db.execute(f"WITH c AS (SELECT s, i FROM w WHERE i = 1 UNION SELECT '0002', 'x') {sql}").fetchall()
    assert {request["options"].get("$filter") for request in sim.requests("data")} >= {"A eq '0001'", "A eq '0002'"}


def test_a_list_is_found_in_views_and_triggers(db):
    db.executescript("""CREATE TEMP VIEW "the ""rows" AS SELECT N FROM v WHERE (A, B) IN (SELECT i, u FROM w);
                        CREATE TEMP VIEW outermost AS SELECT * FROM "the ""rows";
                        CREATE TEMP TABLE log (n);
                        CREATE TEMP TRIGGER adding AFTER DELETE ON w BEGIN
                            INSERT INTO log SELECT N FROM v WHERE B IN (SELECT 'bonn' COLLATE NOCASE);
                        END""")
    with pytest.raises(sqlite3.OperationalError, match=WAY_ROUND):
        db.execute("SELECT * FROM OUTERMOST").fetchall()
    db.execute("DELETE FROM w WHERE i = 0")
    assert db.execute("SELECT * FROM log").fetchall() == [(5,)]


def test_a_list_after_many_other_conditions_keeps_its_affinity(db):
    others = " AND ".join(f"N <> {100 + i} + abs(0) AND N > -{i + 1}" for i in range(34))
    assert assert_same(db, f"SELECT N FROM {{t}} WHERE {others} AND A IN (SELECT i FROM w)")


def test_the_key_of_a_change_is_guarded_too(sim, tool):
    tool.load(sim.create("T", "ID String(2) key, N Int32", [("a", 1)]))
    sql = """SELECT count(*) FROM odp_changes('t') WHERE (key, field) IN (SELECT '["A"]' COLLATE NOCASE, 'N')"""
    sim.sql("UPDATE T SET N = 2")
    tool("sync")
    with pytest.raises(sqlite3.OperationalError, match=WAY_ROUND):
        tool.sql(sql)
    assert tool.sql(sql + " IS TRUE") == [(1,)]
