"""What a query on a live table asks of SAP, and that its answer is an ordinary table's all the same."""

import os
import random
import re
import signal
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import ordinary
import queries
from canned import EXTENSION, connect

FIELDS = ("ID Int32 key, CODE String(10), NUMC Numc(4), DAY Date, NET Decimal(15,2), NOTE String(20) unfilterable, "
          "AREA String(4) display_format=UpperCase, ONE String(4) filter_restriction=single-value, "
          "MANY String(4) filter_restriction=multi-value")


@pytest.fixture
def db(sim, monkeypatch):
    for name, value in {**sim.env(), "ODP_RETRY_DELAY": "1ms"}.items():
        monkeypatch.setenv(name, value)
    with closing(connect()) as connection:
        yield connection


def attach(db, sim, source, options=""):
    """Creates `t`, and the oracle `reference`: the source's rows in an ordinary table with the same column types."""
    db.execute(f"CREATE VIRTUAL TABLE t USING odp('{source}'{options})")
    columns = db.execute("SELECT name || ' ' || type FROM pragma_table_info('t')").fetchall()
    db.execute(f"CREATE TEMP TABLE reference ({', '.join(column for column, in columns)})")
    db.executemany(f"INSERT INTO reference VALUES ({', '.join('?' * len(columns))})", sim.rows("T"))
    sim.clear_requests()


def items(db, sim, count, options=""):
    rows = [(i, f"C{i * 7919 % count}", f"{i % 100:04}", f"2026-01-{i % 28 + 1:02}", f"{i}.50", f"note {i}",
             "NS"[i % 2], f"O{i % 3}", f"M{i % 5}") for i in range(count)]
    attach(db, sim, sim.create("T", FIELDS, rows), options)
    db.execute("CREATE TEMP TABLE wanted (id INTEGER, code TEXT, note TEXT)")
    db.executemany("INSERT INTO wanted VALUES (?, ?, ?)", [(i, f"C{i}", f"note {i}") for i in range(0, 1500, 3)])


def sent(db, sim, sql, parameters=()):
    """The options of each request that a query over {t} makes. Its answer must be the reference's."""
    sim.clear_requests()
    got, expected = (sorted(map(repr, db.execute(sql.format(t=name), parameters))) for name in ("t", "reference"))
    assert got == expected
    return [request["options"] for request in sim.requests("data")]


def explain(db, sql, parameters=()):
    (*_, detail), *_ = db.execute("EXPLAIN QUERY PLAN " + sql, parameters)
    return re.search(r"INDEX \d+:(.*?) ?#[^#]*$", detail)[1]


SERVERS = [{}, {"filter": "ignored"}, {"filter": "rejected"}, {"filter": "ranges_only"}, {"literals": "converted"},
           {"literals": "rejected"}, {"select": "ignored"}, {"select": "rejected"}]


@pytest.mark.parametrize("seed", range(int(os.environ.get("ODP_DIFFERENTIAL_SEEDS", 1))))
@pytest.mark.parametrize("server", SERVERS, ids=lambda server: "-".join(*server.items()) if server else "usual")
def test_queries_give_the_answers_of_an_ordinary_table(db, sim, server, seed):
    seed = seed * len(SERVERS) + SERVERS.index(server)
    rng = random.Random(seed)
    sim.switch(row_order="random", **server)
    attach(db, sim, sim.create("T", queries.FIELDS, [queries.random_row(rng, n) for n in range(0, 4000, 25)]))
    queries.fill_other(db)
    queries.assert_same_answers(db, "t", "reference", seed, 80)
    assert any("$filter" in request["options"] for request in sim.requests("data"))
    if not {"filter", "select"} & server.keys():
        assert {request["status"] for request in sim.requests()} == {200}


@pytest.mark.parametrize("seed", range(int(os.environ.get("ODP_DIFFERENTIAL_SEEDS", 1))))
@pytest.mark.parametrize("service", ["offset_links", "capped", "no_count", "own_order", "no_order", "only_links"])
def test_queries_on_an_ordinary_set_give_those_answers_while_other_rows_change(db, sim, service, seed):
    rng = random.Random(f"{service} {seed}")
    sim.switch(**{**ordinary.SERVICES[service], "max_page_size": 40, "digits": "unpadded"})
    rows = [queries.random_row(rng, n) for n in range(0, 4000, 40)]
    rows = [[row[0], row[1] or "2026-01-01", *row[2:]] for row in rows]
    attach(db, sim, sim.create("T", queries.FIELDS, rows, process="ordinary"))
    db.execute("UPDATE reference SET NUMC = CAST(NUMC AS INTEGER)")
    queries.fill_other(db)
    # The rows that come and go lie among the others, and the view hides them without a word to SAP.
    db.execute("CREATE TEMP VIEW lasting AS SELECT * FROM t WHERE K3 % 40 = 0")

    def change():
        number = rng.randrange(100) * 40
        return rng.choice([
            f"INSERT OR IGNORE INTO T (K1, K2, K3) SELECT K1, K2, K3 + {rng.randrange(1, 40)} FROM T "
            f"WHERE K3 % 40 = 0 AND K3 BETWEEN {number} AND {number + 120}",
            f"DELETE FROM T WHERE K3 % 40 AND K3 BETWEEN {number - 900} AND {number}"])

    # A service that has to be read again needs some quiet now and then.
    quiet = [] if service in ordinary.STEADY else [""] * 25
    sim.between_pages(*[script for _ in range(1500 // (1 + len(quiet))) for script in (change(), *quiet)])
    queries.assert_same_answers(db, "lasting", "reference", seed, 40)
    assert sim.rows("SELECT min(id) > 40 FROM sim_changes") == [(1,)]


def test_conditions_are_sent_where_that_is_safe_and_the_plan_shows_them(db, sim):
    items(db, sim, 200)
    for where, expected in {
        "CODE = 'C7' AND NET > 3": "CODE eq 'C7' and NET ge 3M",
        "CODE = 'it''s #1&2'": "CODE eq 'it''s #1&2'",
        "ID > 3 AND ID > 9 AND ID < 20": "ID ge 9 and ID le 20",
        "ID = '7'": "ID eq 7",
        "DAY BETWEEN '2026-01-03' AND '2026-01-05'":
            "DAY ge datetime'2026-01-03T00:00:00' and DAY le datetime'2026-01-05T00:00:00'",
        "NUMC = '0007' AND NOTE = 'note 7'": "NUMC eq '0007'",
        "NUMC BETWEEN '0007' AND '0031'": "NUMC ge '0007' and NUMC le '0031'",
        "NUMC <= '1000' AND NUMC > '0007'": "NUMC le '1000'",
        "ONE = 'O1'": "ONE eq 'O1'",
        **dict.fromkeys(["NUMC = 7", "NUMC = CAST(7 AS INTEGER)", "NUMC >= '7'", "CODE = 'c7' COLLATE NOCASE",
                         "CODE <> 'C7'", "CODE = ''", "CODE = 'longer than ten'", "AREA = 'n'", "NET = 1.505",
                         "DAY > '2026'", "DAY IS NULL", "ONE > 'O1'", "NOTE LIKE 'note 1%'",
                         "CODE >= 'C7'", "CODE GLOB 'C7*'", "NUMC >= '0007'"]),
    }.items():
        sql = "SELECT * FROM {t} WHERE " + where
        assert [options.get("$filter") for options in sent(db, sim, sql)] == [expected], where
        assert explain(db, sql.format(t="t")) == (f"$filter={expected}" if expected else ""), where


def test_lists_and_parameters_are_sent_once_their_values_are_known(db, sim):
    items(db, sim, 200)
    for where, planned, expected in [("MANY IN (?, 'M3', NULL)", "MANY in ?", "(MANY eq 'M1' or MANY eq 'M3')"),
                                     ("CODE IN (?, 'C5')", "CODE in ?", "(CODE eq 'C5' or CODE eq 'M1')"),
                                     ("MANY = ? AND ID < 9", "ID le 9 and MANY eq ?", "MANY eq 'M1' and ID le 9")]:
        sql = "SELECT * FROM {t} WHERE " + where
        assert [options["$filter"] for options in sent(db, sim, sql, ["M1"])] == [expected]
        assert explain(db, sql.format(t="t"), ["M1"]) == f"$filter={planned}"
    assert sent(db, sim, "SELECT * FROM {t} WHERE CODE = ?", [None]) == []


def test_only_the_columns_used_and_the_key_are_requested(db, sim):
    pads = "".join(f"P{i} String(1), " for i in range(70))
    fields = f"ID Int32 key, At_City String(9) complex=At, At_Zip String(5) complex=At, {pads} LATE String(1)"
    attach(db, sim, sim.create("T", fields, [(1, "Köln", "50667", *"x" * 70, "y")]))
    late = ",".join(f"P{i}" for i in range(59, 70))
    for columns, expected in {"count(*)": "ID", "P3": "ID,P3", "At_Zip, At_City": "ID,At", "P58": "ID,P58",
                              "LATE": f"ID,{late},LATE", "*": None}.items():
        assert [options.get("$select") for options in sent(db, sim, f"SELECT {columns} FROM {{t}}")] == [expected]
        assert explain(db, f"SELECT {columns} FROM t") == (f"$select={expected}" if expected else "")


@pytest.mark.parametrize("key_form, select", [("all", "A"), ("none", "A"), ("generated", None)])
def test_a_source_without_a_true_key_keeps_its_equal_rows(db, sim, key_form, select):
    source = sim.create("T", "A String(1), B String(1), NET Decimal(9,2) measure",
                        [("a", "x", "1.00"), ("a", "y", "2.00"), ("b", "x", "3.00")], key_form=key_form)
    db.execute(f"CREATE VIRTUAL TABLE t USING odp('{source}')")
    assert db.execute("SELECT A FROM t ORDER BY 1").fetchall() == [("a",), ("a",), ("b",)]
    assert db.execute("SELECT count(*) FROM t").fetchall() == [(3,)]
    assert {request["options"].get("$select") for request in sim.requests("data")} == {select}
    assert db.execute("SELECT count(*) FROM t WHERE A = ? OR B = ?", ["a", "x"]).fetchall() == [(3,)]


def test_a_rejected_select_is_not_sent_again_and_filters_still_are(db, sim):
    items(db, sim, 20)
    sim.switch(select="rejected")
    assert len(sent(db, sim, "SELECT CODE FROM {t} WHERE ID = 7")) == 3
    options, = sent(db, sim, "SELECT CODE FROM {t} WHERE ID = 7")
    assert options["$filter"] == "ID eq 7" and "$select" not in options


def test_a_field_that_sap_no_longer_filters_or_has(db, sim, tmp_path):
    items(db, sim, 20)
    db.execute("VACUUM INTO ?", [str(tmp_path / "live.db")])
    sim.describe_field("T", "CODE", filterable=0)
    sim.sql("ALTER TABLE T DROP COLUMN DAY")
    with closing(connect(tmp_path / "live.db")) as later:
        later.execute("SELECT odp_allow('main')")
        assert later.execute("SELECT ID FROM t WHERE CODE = 'C0'").fetchall() == [(0,)]
        assert ["$filter" in request["options"] for request in sim.requests("data")] == [False]
        with pytest.raises(sqlite3.Error, match="DAY is missing"):
            later.execute("SELECT DAY FROM t").fetchall()


@pytest.mark.parametrize("limit, rows, top", [("10", 10, 10), ("10 OFFSET 5", 10, 15)])
def test_a_limit_costs_one_small_request(db, sim, limit, rows, top):
    items(db, sim, 90)
    got = db.execute(f"SELECT * FROM t LIMIT {limit}").fetchall()
    assert len(set(got)) == rows and set(got) <= set(db.execute("SELECT * FROM reference"))
    assert [(request["options"]["$top"], request["rows"]) for request in sim.requests()] == [(str(top), top)]
    assert explain(db, f"SELECT * FROM t LIMIT {limit}") == f"$top={top}"


@pytest.mark.parametrize("cap", [0, 7])
def test_a_reply_that_is_short_of_the_limit_is_not_taken_for_the_whole_table(db, sim, cap):
    items(db, sim, 90)
    sim.switch(max_page_size=cap)
    assert sorted(db.execute("SELECT ID FROM t LIMIT 500")) == sorted(db.execute("SELECT ID FROM reference"))


def test_top_is_never_sent_with_a_condition_or_an_order(db, sim):
    items(db, sim, 200, ", page_size=300")
    for sql in ("ID FROM {t} WHERE ID > 195 LIMIT 9", "ID FROM {t} WHERE ID % 99 = 98 LIMIT 9",
                "ID FROM {t} WHERE NOTE <> 'x' LIMIT 200", "ID FROM {t} ORDER BY NOTE LIMIT 3",
                "ID FROM {t} ORDER BY -ID LIMIT 3", "DISTINCT AREA FROM {t} LIMIT 2", "count(*) FROM {t} LIMIT 1",
                "ID FROM {t} LIMIT -1", "ID FROM {t} LIMIT 301"):
        assert ["$top" in options for options in sent(db, sim, "SELECT " + sql)] == [False], sql


# Before 3.46, each arm of a compound is told the LIMIT and a share of the OFFSET, and may be asked for more.
def test_limits_on_compounds_and_subqueries_count_right(db, sim):
    items(db, sim, 30)
    sim.switch(row_order="random")
    for limit, offset in [(5, 28), (40, 10), (100, 35), (1, 59)]:
        rows = db.execute(f"SELECT ID FROM t UNION ALL SELECT -1 - ID FROM t LIMIT {limit} OFFSET {offset}").fetchall()
        assert len(rows) == len(set(rows)) == min(limit, 60 - offset)


# Old versions tell a virtual table of the LIMIT, and not of a condition that compares two of its columns.
hides_a_condition = pytest.mark.skipif(sqlite3.sqlite_version_info >= (3, 46), reason="SQLite withholds the LIMIT")


@hides_a_condition
@pytest.mark.parametrize("server", [{}, {"max_page_size": 7}, {"select": "rejected"}])
def test_a_query_that_goes_on_after_its_top_gets_each_row_once(db, sim, server):
    rows = [(i % 40, 30, "") for i in range(1500)]
    attach(db, sim, sim.create("T", "ID Int32 key, BOUND Int32, PAD String(1)", rows, unique=False))
    sim.switch(row_order="random", **server)
    options = sent(db, sim, "SELECT ID FROM {t} WHERE ID > BOUND LIMIT 1100")
    assert options[0]["$top"] == "1100" and "$top" not in options[-1]


@hides_a_condition
def test_a_query_that_goes_on_after_its_top_fails_if_those_rows_have_changed(db, sim):
    attach(db, sim, sim.create("T", "ID Int32 key, BOUND Int32", [(i, 10) for i in range(30)]))
    sim.switch(row_order="stored")
    rows = db.execute("SELECT ID FROM t WHERE ID < BOUND LIMIT 20")
    sim.sql("UPDATE T SET BOUND = 11 WHERE ID = 3")
    with pytest.raises(sqlite3.Error, match="rows changed in SAP"):
        rows.fetchall()


JOINS = [
    "SELECT w.id, NET FROM wanted AS w JOIN {t} AS t ON t.ID = w.id",
    "SELECT w.id, NET FROM wanted AS w LEFT JOIN {t} AS t ON t.CODE = w.code",
    "SELECT w.id, NET FROM wanted AS w CROSS JOIN {t} AS t ON t.NOTE = w.note",
    "SELECT w.id, NET FROM wanted AS w CROSS JOIN {t} AS t ON t.ID = w.id OR t.CODE = w.code",
    "SELECT w.id, NET FROM wanted AS w CROSS JOIN {t} AS t ON t.ID BETWEEN w.id AND w.id + 1",
    "SELECT w.id, NET FROM wanted AS w RIGHT JOIN {t} AS t ON t.ID = w.id",
    "SELECT (SELECT NET FROM {t} AS t WHERE t.CODE = w.code) FROM wanted AS w",
    "SELECT (SELECT count(*) FROM {t} AS t WHERE t.ID + 0 = w.id) FROM wanted AS w",
    "SELECT (SELECT w.id + 0 * ID FROM {t} LIMIT 1) FROM wanted AS w",
    "SELECT (SELECT b.NET FROM {t} AS a JOIN {t} AS b ON b.CODE = a.CODE WHERE a.ID = w.id) FROM wanted AS w",
    "SELECT id FROM wanted AS w WHERE NOT EXISTS (SELECT 1 FROM {t} AS t WHERE t.ID = w.id AND AREA = 'N')",
    "SELECT NET FROM {t} WHERE CODE IN (SELECT code FROM wanted)",
    "SELECT a.ID, b.ID FROM {t} AS a JOIN {t} AS b ON b.NET = a.NET + 1",
    "WITH RECURSIVE up(n) AS (SELECT 0 UNION ALL SELECT ID + 1 FROM up JOIN {t} ON ID = n WHERE n < 500) "
    "SELECT n FROM up",
]


@pytest.mark.parametrize("filters", ["honoured", "ignored", "rejected"])
def test_500_lookups_take_at_most_30_requests(db, sim, filters):
    items(db, sim, 1300, ", page_size=700")
    sim.switch(filter=filters, row_order="random")
    for sql in JOINS:
        assert len(sent(db, sim, sql)) <= 30, sql


def test_a_few_lookups_fetch_only_their_rows(db, sim):
    items(db, sim, 200)
    db.execute("DELETE FROM wanted WHERE id > 6")
    assert [options["$filter"] for options in sent(db, sim, JOINS[0])] == ["ID eq 0", "ID eq 3", "ID eq 6"]


def test_the_one_read_keeps_the_conditions_that_never_change(db, sim):
    items(db, sim, 1300)
    *_, last = sent(db, sim, JOINS[1] + " AND AREA = 'N' AND ONE = ? AND MANY IN ('M1', 'M2')", ["O0"])
    assert set(last["$filter"].split(" and ")) == {"AREA eq 'N'", "ONE eq 'O0'", "(MANY eq 'M1' or MANY eq 'M2')"}
    assert last["$select"] == "ID,CODE,NET,AREA,ONE,MANY"
    *_, narrow, whole = sent(db, sim, JOINS[1] + " AND AREA = iif(w.id < 900, 'N', 'S')")
    assert narrow["$filter"] == "AREA eq 'N'" and "$filter" not in whole


@pytest.mark.parametrize("sql", [JOINS[0], JOINS[6]])
def test_each_statement_reads_anew_even_while_another_is_open(db, sim, sql):
    items(db, sim, 200)
    unfinished = db.execute(sql.format(t="t") + " /* another statement */")
    unfinished.fetchmany(30)
    for net in ("1.00", "2.00"):
        sim.sql("UPDATE T SET NET = ?", [net])
        db.execute("UPDATE reference SET NET = ?", [net])
        assert sent(db, sim, sql)
    assert unfinished.fetchall()


def test_a_failed_read_or_a_bad_value_fails_a_join(db, sim):
    items(db, sim, 1300, ", page_size=700")
    sim.fault("status", status=403, on="page")
    with pytest.raises(sqlite3.Error, match="page 2"):
        db.execute(JOINS[0].format(t="t")).fetchall()
    sim.sql("UPDATE T SET NET = 'abc' WHERE ID = 900")
    for sql in (JOINS[0], "SELECT t.ID FROM wanted AS w CROSS JOIN {t} AS t ON t.NET = w.id + 0.5"):
        with pytest.raises(sqlite3.Error, match="ID=900, the field NET holds 'abc'"):
            db.execute(sql.format(t="t")).fetchall()


def shell(*commands):
    return subprocess.Popen(["sqlite3", "-init", os.devnull, ":memory:", f".load '{EXTENSION}'", *commands],
                            stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_a_large_join_holds_little_of_the_table_in_memory(db, sim):
    rows, width = 30_000, 1000
    source = sim.create("T", f"ID Int32 key, NOTE String({width})")
    sim.sql(f"""WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < {rows - 1})
                INSERT INTO T SELECT i, hex(randomblob({width // 2})) FROM n""")
    sim.switch(gzip="off", row_order="stored")
    output, _ = shell(f"CREATE VIRTUAL TABLE t USING odp('{source}')", ".stats on",
                      "SELECT sum(length(NOTE)) FROM generate_series(1, 500) CROSS JOIN t ON ID = value").communicate()
    assert output.splitlines()[0] == str(500 * width)
    assert int(re.search(r"Memory Used: +\d+ \(max (\d+)\)", output)[1]) < rows * width / 2


def test_ctrl_c_stops_a_join_that_waits_for_its_one_read(db, sim):
    source = sim.create("T", "ID Int32 key", [(i,) for i in range(50)])
    sim.hold("page")
    with shell(f"CREATE VIRTUAL TABLE t USING odp('{source}', page_size=10)",
               "SELECT count(*) FROM generate_series(1, 500) CROSS JOIN t ON ID = value") as waiting:
        sim.wait_until_held()
        waiting.send_signal(signal.SIGINT)
        output, errors = waiting.communicate(timeout=60)
    sim.release()
    assert not output and "interrupted" in errors


def test_a_logon_that_is_refused_during_a_join_is_the_last_request(db, sim):
    items(db, sim, 50)
    db.execute("CREATE VIRTUAL TABLE u USING odp(ZT_SRV, system=DEFAULT)")
    sim.fault("status", status=401, on="data", nth=3, times=0)
    for sql in (JOINS[0].format(t="t"), "SELECT * FROM u LIMIT 1", "SELECT * FROM t WHERE ID = 1"):
        with pytest.raises(sqlite3.Error, match="refused the logon"):
            db.execute(sql).fetchall()
    assert [request["status"] for request in sim.requests("data")] == [200, 200, 401]


def test_connections_on_several_threads_do_not_disturb_each_other(db, sim):
    items(db, sim, 1300)

    def total_of(remainder):
        with closing(connect()) as own:
            own.execute("CREATE VIRTUAL TABLE t USING odp(ZT_SRV, page_size=500)")
            return own.execute("SELECT sum(b.ID) FROM t AS a JOIN t AS b ON b.CODE = a.CODE WHERE a.MANY = ?",
                               [f"M{remainder % 5}"]).fetchone()[0]

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(total_of, range(12))) == [sum(range(n % 5, 1300, 5)) for n in range(12)]
