"""odp_query as a table, in temp and stored in a mirror, and what --explain says."""
import sqlite3
from contextlib import closing

import pytest

from tool import Tool

FIELDS = "ID Int32 key, ACCOUNT String(4), NET Decimal(15,2)"
BALANCES = "SELECT ACCOUNT, sum(NET) AS BALANCE FROM t GROUP BY ACCOUNT"


def create(name, sql):
    return f"""CREATE VIRTUAL TABLE {name} USING odp_query('{sql.replace("'", "''")}')"""


@pytest.fixture
def mirror(tmp_path, sim):
    tool = Tool(tmp_path / "sap.db", sim.env(), "compressed")
    tool.load(sim.create("T", FIELDS, [(n, f"{n % 3:04}", f"{n}.25") for n in range(1500)]))
    return tool


@pytest.fixture
def db(mirror):
    with closing(mirror.connect()) as connection:
        yield connection


def test_a_stored_query_follows_the_syncs_and_looks_back(mirror, sim):
    before = sim.rows(BALANCES)
    mirror.sql(create("balances", BALANCES))
    mirror.sql("CREATE VIEW shown AS SELECT * FROM balances")
    sim.sql("DELETE FROM T WHERE ID < 700")
    mirror("sync")
    assert mirror.sql("SELECT * FROM balances") == sim.rows(BALANCES) != before
    for option, rows in [([], sim.rows(BALANCES)), (["--as-of", "1"], before)]:
        lines = mirror("query", "SELECT * FROM shown", *option).stdout.splitlines()[1:]
        assert [(line.split(",")[0], float(line.split(",")[1])) for line in lines] == rows
    assert [column[1:3] for column in mirror.sql("PRAGMA table_info(balances)")] == [("ACCOUNT", "VARCHAR(4)"),
                                                                                     ("BALANCE", "")]


def test_a_stored_query_reads_its_own_file_wherever_that_is_attached(mirror, sim):
    mirror.sql(create("balances", BALANCES))
    with closing(mirror.another("other.db").connect()) as db:
        db.execute("CREATE TABLE t (ACCOUNT, NET)")
        db.execute("CREATE TEMP TABLE t (ACCOUNT, NET)")
        db.execute("ATTACH ? AS sap", (f"file:{mirror.path}?mode=ro",))
        assert db.execute("SELECT * FROM sap.balances").fetchall() == sim.rows(BALANCES)


@pytest.mark.parametrize("sql, cause", [
    ("SELECT load_extension('x')", r"load_extension\(\) is not known to be harmless"),
    ("SELECT count(*) FROM t WHERE ID IN (SELECT noted(1))", r"noted\(\) is not known to be harmless"),
    ("SELECT odp_explain('SELECT 1')", "not known to be harmless"),
    ("SELECT * FROM temp.own", "another database"),
    ("SELECT * FROM pragma_database_list", "not an ordinary table of this file"),
    ("DELETE FROM t", "no SELECT")])
def test_a_file_cannot_make_its_reader_do_more_than_a_view_could(mirror, sql, cause):
    calls = []
    with closing(mirror.connect()) as db:
        with pytest.raises(sqlite3.Error):
            db.execute(create("q", sql))
        db.execute("PRAGMA writable_schema = ON")
        db.execute("INSERT INTO sqlite_schema VALUES ('table', 'q', 'q', 0, ?)", (create("q", sql),))
    with closing(mirror.connect()) as db:
        db.create_function("noted", 1, calls.append)
        db.execute("CREATE TEMP TABLE own (x)")
        with pytest.raises(sqlite3.OperationalError, match=cause):
            db.execute("SELECT * FROM q")
        db.execute("DROP TABLE q")
    assert not calls


def test_one_whose_table_is_gone_fails_and_can_be_dropped(mirror):
    mirror.sql(create("balances", BALANCES))
    mirror("remove", "t")
    with pytest.raises(sqlite3.OperationalError, match="no such table: t"):
        mirror.sql("SELECT * FROM balances")
    mirror.sql("DROP TABLE balances")
    assert not mirror.has("balances")


@pytest.mark.parametrize("argument, cause", [
    ("", "one statement in quotes"), ("SELECT 1", "one statement in quotes"),
    ("'PRAGMA foreign_keys = ON'", "no SELECT"),
    ("'SELECT 1; SELECT 2'", "more than one statement"), ("'SELECT ?'", "a parameter with no value"),
    ("'SELECT NOPE FROM t'", "no such column: NOPE"), ("'WITH x AS (SELECT 1) DELETE FROM t'", "no SELECT")])
def test_what_is_not_one_select_is_refused(db, argument, cause):
    with pytest.raises(sqlite3.OperationalError, match=cause):
        db.execute(f"CREATE VIRTUAL TABLE temp.q USING odp_query({argument})")
    assert db.execute("PRAGMA foreign_keys").fetchall() == [(0,)]


def test_it_can_be_joined_with_itself_and_read_from_a_correlated_subquery(db, sim):
    db.execute(create("temp.q", BALANCES))
    sql = ("SELECT a.ACCOUNT, b.BALANCE, (SELECT count(*) FROM q WHERE BALANCE < a.BALANCE) "
           "FROM q a LEFT JOIN q b ON b.ACCOUNT > a.ACCOUNT ORDER BY 1, 2")
    assert db.execute(sql).fetchall() == sim.rows(f"WITH q AS ({BALANCES}) {sql}")


@pytest.mark.parametrize("link", ["q.ACCOUNT = t.ACCOUNT", "q.ACCOUNT = t.ID", "q.N = t.ACCOUNT", "q.N = t.ID / 2.0",
                                  "q.N = t.ID OR q.ACCOUNT = t.ACCOUNT"])
def test_the_inner_side_of_a_join_runs_twice_at_most(db, sim, link):
    calls = []
    db.create_function("counted", 1, lambda value: calls.append(value) or value)
    inner = "SELECT ACCOUNT, {}(ID % 5) AS N FROM t WHERE ID < 20"
    db.execute(create("temp.q", inner.format("counted")))
    sql = f"SELECT t.ID, q.* FROM t LEFT JOIN q ON {link} WHERE t.ID < 50 ORDER BY 1, 2, 3"
    assert db.execute(sql).fetchall() == sim.rows(f"WITH q AS ({inner.format('')}) {sql}")
    assert len(calls) <= 2 * 20 * (1 + link.count(" OR "))


def test_a_later_statement_sees_later_rows(db):
    db.executescript("CREATE TEMP TABLE wanted (ID); INSERT INTO wanted VALUES (1), (2), (3)")
    db.execute(create("temp.q", "SELECT ID, sum(NET) FROM t JOIN wanted USING (ID) GROUP BY ID"))
    still_open = db.execute("SELECT * FROM q")
    assert len(db.execute("SELECT * FROM q").fetchall()) == 3
    db.execute("INSERT INTO wanted VALUES (4)")
    assert len(db.execute("SELECT * FROM q").fetchall()) == 4 and still_open.fetchone() == (1, 1.25)


def test_its_columns_compare_as_those_of_a_view(db):
    db.execute(create("temp.q", "SELECT DISTINCT CAST(ACCOUNT AS INT) N, 'x' || ACCOUNT COLLATE NOCASE X FROM t"))
    assert db.execute("SELECT * FROM q WHERE N = '2' AND X = 'X0002'").fetchall() == [(2, "x0002")]


def test_a_cte_that_is_used_twice_is_still_computed_once(mirror):
    mirror.sql(create("q", "WITH s AS MATERIALIZED (SELECT ID FROM t ORDER BY random() LIMIT 100) "
                           "SELECT count(*) FROM s a JOIN s b USING (ID)"))
    assert mirror.sql("SELECT * FROM q") == [(100,)]


def test_a_column_that_the_host_hides_stays_hidden(db):
    db.set_authorizer(lambda _, __, column, *rest: sqlite3.SQLITE_IGNORE if column == "NET" else sqlite3.SQLITE_OK)
    db.execute(create("temp.q", "SELECT max(NET), count(*) FROM t"))
    assert db.execute("SELECT * FROM q").fetchall() == [(None, 1500)]


@pytest.mark.parametrize("change", [["--fields", "NET"], ["--as", "renamed"]])
def test_a_change_that_would_break_a_stored_query_is_refused(mirror, sim, change):
    sql = """SELECT "ACCOUNT", count(*) FROM t WHERE NET <> '' GROUP BY 1;"""
    mirror.sql(create("counts", sql))
    assert "your odp_query counts would no longer work" in mirror("set", "t", *change, exit=5).stderr
    assert mirror.sql("SELECT * FROM counts") == sim.rows(sql)


@pytest.mark.parametrize("sql", [
    "SELECT substr(ACCOUNT, 1, ID % 5), count(*) FROM t GROUP BY 1",
    "SELECT count(*) FROM t a WHERE EXISTS (SELECT 1 FROM t WHERE NET < 0 AND a.ID > 5)",
    "SELECT count(*) FROM t a WHERE NOT EXISTS (SELECT 1 FROM t WHERE NET < 0 AND a.ID > 5)",
    f"SELECT * FROM ({BALANCES}) WHERE ACCOUNT > '0000' AND BALANCE > 0",
    "SELECT sum(ID) FROM t WHERE ID = 3 OR ID = 1400",
    f"SELECT * FROM ({BALANCES} ORDER BY 1 DESC LIMIT 1 + 1) ORDER BY 1",
    f"SELECT * FROM ({BALANCES} LIMIT 1 + 1) ORDER BY 1 DESC",
    "WITH c0 AS (SELECT count(*) n FROM t)" + "".join(f", c{i + 1} AS (SELECT n + 1 n FROM c{i})" for i in range(30))
    + " SELECT n FROM c30 UNION ALL SELECT n FROM c0"], ids=range(8))
def test_statements_of_rare_shapes(db, sim, sql):
    assert "sped up: " in db.execute("SELECT odp_explain(?)", (sql,)).fetchone()[0]
    db.execute(create("q", sql))
    assert db.execute("SELECT * FROM q").fetchall() == sim.rows(sql)


@pytest.mark.parametrize("sql", [
    "WITH c AS (SELECT {} v FROM t WHERE ID < 3) SELECT typeof(a.v), count(*) FROM c a, c b GROUP BY 1",
    "WITH c AS MATERIALIZED (SELECT v FROM (SELECT {} v FROM t)) SELECT typeof(v), count(*) FROM c GROUP BY 1",
    "SELECT typeof(v), count(*) FROM t CROSS JOIN (SELECT {} v FROM t GROUP BY ID LIMIT 2) GROUP BY 1",
    "SELECT typeof(v), count(*) FROM (SELECT {} v FROM t) GROUP BY 1"])
def test_a_cast_to_numeric_has_the_type_that_sqlite_gives_it_in_a_subquery(db, sim, sql):
    sql = sql.format("CAST(ID + 0.0 AS NUMERIC)")
    db.execute(create("temp.q", sql))
    assert db.execute("SELECT * FROM q").fetchall() == sim.rows(sql)


def test_one_that_reads_itself_is_an_error(db):
    db.execute("CREATE TEMP VIEW v AS SELECT 1 AS x")
    db.execute(create("temp.q", "SELECT +x AS x FROM v"))
    db.executescript("DROP VIEW v; CREATE TEMP VIEW v AS SELECT x FROM q")
    with pytest.raises(sqlite3.OperationalError, match="in terms of itself|called recursively"):
        db.execute("SELECT * FROM q")


def test_the_functions_of_the_host_are_used_where_it_has_replaced_sqlites(db):
    class Counted:
        steps = 0

        def step(self, _):
            self.steps += 1

        def finalize(self):
            return self.steps

    db.create_aggregate("sum", 1, Counted)
    db.create_function("lower", 1, lambda _: "x", deterministic=True)
    db.execute("PRAGMA case_sensitive_like = ON")
    for sql, expected in [("SELECT sum(NET) FROM t", 1500), ("SELECT max(lower(ACCOUNT)) FROM t", "x"),
                          ("SELECT count(*) FROM t WHERE ACCOUNT || 'a' LIKE '%A'", 0)]:
        db.execute(create("temp.q", sql))
        assert db.execute("SELECT * FROM q").fetchall() == [(expected,)]
        db.execute("DROP TABLE q")


@pytest.mark.parametrize("condition, count", [
    ("(ACCOUNT, ID) IN (SELECT CAST(2 AS INTEGER), 5)", 1),
    ("(ID, ACCOUNT) IN (SELECT 5, '0002 ' COLLATE RTRIM)", 1),
    ("(ID, ACCOUNT) IN (SELECT 5, '0002 ' COLLATE RTRIM) AND random() IS NOT NULL", 1),
    ("ACCOUNT IN (SELECT '0002 ' COLLATE RTRIM)", 500)])
def test_in_finds_the_rows_of_a_plain_table(mirror, db, condition, count):
    sql = f"SELECT ID FROM t WHERE {condition} LIMIT 1000"
    db.execute(create("temp.q", sql))
    assert len(db.execute("SELECT * FROM q").fetchall()) == count
    assert len(mirror("query", sql).stdout.splitlines()) == 1 + count


@pytest.mark.parametrize("sql, lines", [
    (BALANCES, ["sped up: t (1,500 rows), grouped into 3"]),
    ("SELECT group_concat(n) FROM (SELECT count(*) n FROM t GROUP BY ACCOUNT)",
     ["left to SQLite: a subquery: it has the aggregate group_concat()", "sped up: t (1,500 rows), grouped into 3"]),
    ("SELECT count(*) FROM t GROUP BY random()", ["left to SQLite: random() is not deterministic"]),
    ("SELECT 1", ["left to SQLite: the statement reads no compressed table itself"])])
def test_explain_says_what_was_sped_up_and_what_stood_in_the_way(mirror, sql, lines):
    assert mirror("query", sql, "--explain").stdout.splitlines() == lines
    assert mirror("query", sql, "--explain", "--as-of", "1").stdout.splitlines() == lines
    assert mirror.sql("SELECT odp_explain(?)", sql)[0][0].splitlines() == lines


@pytest.mark.parametrize("condition, cause", [
    ("ID" + " + 0" * 250 + " >= 0", "nested more than 200 deep"), ("1 /*" + " " * 2**20 + "*/", "longer than 1048576")],
    ids=["nesting", "size"])
def test_a_statement_past_a_limit_runs_unchanged(db, condition, cause):
    sql = f"SELECT count(*) FROM t WHERE {condition}"
    db.execute(create("temp.q", sql))
    assert db.execute("SELECT * FROM q").fetchall() == [(1500,)]
    assert cause in db.execute("SELECT odp_explain(?)", (sql,)).fetchone()[0]


def test_a_summary_that_outgrows_the_memory_is_left_to_sqlite(db):
    sql = "SELECT count(DISTINCT printf('%.*c', 200000, 'x') || (3 * a.ID + b.ID)) FROM t a, t b WHERE b.ID < 3"
    assert "more than 640 MB of memory" in db.execute("SELECT odp_explain(?)", (sql,)).fetchone()[0]


def test_groups_that_outgrow_the_memory_are_made_in_passes(db, sim):
    sql = "SELECT min(ID), count(*), sum(NET) FROM t GROUP BY {0} || ID, {0} || -ID, ID || {0} HAVING min(ID) % 7 = 0"
    wide = sql.format("CAST(zeroblob(160000) AS TEXT)")
    assert db.execute("SELECT odp_explain(?)", (wide,)).fetchone()[0].startswith("sped up: ")
    db.execute(create("temp.q", wide))
    assert sorted(db.execute("SELECT * FROM q")) == sorted(sim.rows(sql.format("''")))
