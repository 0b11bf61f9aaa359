"""Joins and groups give an ordinary table's rows with any amount of memory, and keep within it."""
import subprocess
from contextlib import closing

import pytest

import queries
from tool import EXTENSION, Tool

PADS = 60
FIELDS = ("DOC String(8) key, ITEM Int32 key, PART Int32, SKEWED Int32, DAY Date, NET Decimal(15,2), F Double, "
          "WIDE String(600), " + "".join(f"N{i} Int32, " for i in range(PADS)) + "LATE String(8), LAST Int64")
TOTALS = ", ".join(f"sum(b.N{i})" for i in range(0, PADS, 3))
JOINS = [
    "SELECT a.PART, b.DOC, b.ITEM, b.DAY, b.NET, b.F, b.WIDE, b.LATE, b.LAST FROM {t} a CROSS JOIN {t} b "
    "ON b.PART = a.PART WHERE a.ITEM = 0",
    "SELECT count(*), max(b.LATE), count(DISTINCT b.rowid) FROM {t} a CROSS JOIN {t} b "
    "ON b.PART = a.LAST AND b.SKEWED = 5 AND b.DAY > '2026-03'",
    # Columns that are read only late in the statement are not in its first index.
    f"SELECT {TOTALS}, min(b.WIDE) FROM {{t}} a CROSS JOIN {{t}} b ON b.PART = a.PART AND a.DOC || b.ITEM > '00002'",
    "SELECT a.DOC, b.NET, b.DAY, b.WIDE FROM {t} a LEFT JOIN {t} b ON b.DOC = printf('%08d', a.PART) AND b.ITEM = a.N0",
    "SELECT count(*), sum(b.LAST) FROM {t} a CROSS JOIN {t} b ON b.LATE IS a.LATE AND b.PART = a.PART",
    "SELECT count(*), sum(b.ITEM) FROM {t} a CROSS JOIN {t} b ON b.SKEWED = a.ITEM + 4 WHERE a.DOC < '00000020'",
    "SELECT (SELECT DOC FROM {t} b WHERE b.PART = a.PART ORDER BY DOC DESC, ITEM DESC LIMIT 1 OFFSET 1) FROM {t} a",
    "SELECT count(*) FROM {t} a CROSS JOIN {t} b ON b.NET BETWEEN a.NET AND a.NET + 9 AND b.DAY < a.DAY "
    "WHERE a.DOC < '00000020'",
    "SELECT count(*), sum(PART) FROM {t} WHERE LAST IN (SELECT PART * 1.0 FROM {t} WHERE SKEWED <> 5)",
]
GROUPS = [
    "SELECT WIDE, count(*), sum(PART), count(DISTINCT rowid) FROM {t} GROUP BY WIDE",
    f"SELECT SKEWED, count(*), {TOTALS}, max(WIDE), sum(LAST), group_concat(LATE) FROM {{t}} b GROUP BY 1",
    "SELECT N1, DAY, min(WIDE), sum(iif(N1 = 2, LAST, 0)) FROM {t} WHERE N3 < 4 GROUP BY N1, DAY",
    "SELECT (SELECT sum(n * n) FROM (SELECT sum(LAST) n FROM {t} b WHERE b.N40 = a.N40 GROUP BY DAY)) FROM {t} a "
    "WHERE DOC < '00000040'",
]


@pytest.fixture
def mirror(tmp_path, sim):
    source = sim.create("T", FIELDS)
    sim.sql(f"""WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 19999)
                INSERT INTO T SELECT printf('%08d', i / 4), i % 4, i * 7919 % 9973, iif(i % 10, 5, i % 70),
                    iif(i % 9, date('2026-01-01', (i * 31 % 300) || ' days'), NULL), (i * 17 % 5000 - 99) || '.25',
                    i / 8.0, printf('%*d', i % 500, i * 7919 % 15000), {', '.join(f'i % {k + 2}' for k in range(PADS))},
                    CASE i % 5 WHEN 0 THEN NULL WHEN 1 THEN '' ELSE 'L' || (i % 77) END,
                    i * 13 % 12000 - 1000 FROM n""")
    tool = Tool(tmp_path / "sap.db", sim.env(), "compressed")
    tool.load(source)
    return tool


def test_joins_and_groups_are_right_with_much_memory_and_with_little(sim, mirror):
    with closing(mirror.connect()) as db:
        queries.copy_source(db, sim, "T")
        db.execute("CREATE INDEX by_part ON reference (PART, DOC, ITEM)")
        for sql in JOINS + GROUPS:
            expected = sorted(db.execute(sql.format(t="reference")), key=repr)
            assert any(expected[0] + expected[-1]), sql
            for limit in 0, 1, 2 << 20:
                with queries.heap_limit(db, limit):
                    assert sorted(db.execute(sql.format(t="t")), key=repr) == expected, (sql, limit)
        for sql in GROUPS:
            assert "B-TREE FOR GROUP" not in str(db.execute("EXPLAIN QUERY PLAN " + sql.format(t="t")).fetchall())


def test_a_join_and_a_grouping_that_outgrow_a_hard_limit_of_memory_succeed(sim, mirror):
    limit = 4 << 20
    sql = """SELECT sum(length(b.WIDE || 'x')) FROM t a CROSS JOIN t b ON b.PART = a.PART;
             SELECT sum(n) FROM (SELECT sum(length(WIDE || 'x')) n FROM t GROUP BY DAY)"""
    by_part = {}
    for row in sim.rows("T"):
        by_part.setdefault(row[2], []).append(len(row[7]) + 1)
    expected = [sum(len(sizes) * sum(sizes) for sizes in by_part.values()), sum(map(sum, by_part.values()))]
    assert expected[1] > limit
    printed = subprocess.check_output(["sqlite3", mirror.path, f".load {EXTENSION}", "PRAGMA cache_size = 10",
                                       f"PRAGMA hard_heap_limit = {limit}", f"PRAGMA soft_heap_limit = {limit // 4}",
                                       sql], text=True)
    assert list(map(int, printed.split())) == [limit, limit // 4, *expected]


def test_a_join_scans_the_large_table_and_looks_up_the_small_ones(sim, mirror):
    mirror.load(sim.create("P", "ID Int32 key, KIND Int32", [(i, i % 20) for i in range(9973)]), name="parts")
    mirror.load(sim.create("K", "ID Int32 key, NAME String(8)", [(i, f"K{i}") for i in range(20)]), name="kinds")
    plan = mirror.sql("EXPLAIN QUERY PLAN SELECT NAME, sum(NET) FROM kinds, parts, t "
                      "WHERE kinds.ID = KIND AND parts.ID = PART GROUP BY NAME || ''")
    assert [row[-1].split()[1] for row in plan[:3]] == ["t", "parts", "kinds"]


def test_statements_that_run_while_another_is_open_do_not_share_its_index(sim, mirror):
    sql = "SELECT count(*) FROM {} a CROSS JOIN {} b ON b.PART = a.PART AND b.N1 = {} WHERE a.ITEM = 0"
    with closing(mirror.connect()) as db:
        queries.copy_source(db, sim, "T")
        expected = [db.execute(sql.format("reference", "reference", n)).fetchall() for n in range(3)]
        outer = db.execute("SELECT b.DOC FROM t a CROSS JOIN t b ON b.PART = a.PART")
        seen = len(outer.fetchmany(5000))
        for n in range(70):
            assert db.execute(sql.format("t", "t", n % 3) + " " * n).fetchall() == expected[n % 3]
        assert [(seen + len(outer.fetchall()),)] == db.execute(
            "SELECT count(*) FROM reference a JOIN reference b USING (PART)").fetchall()


class Last:
    value = None

    def step(self, value):
        self.value = value

    def finalize(self):
        return self.value


def steps_of(db, sql):
    """The rows, and the thousands of steps that SQLite takes for them."""
    steps = []
    db.set_progress_handler(lambda: steps.append(1), 1000)
    return db.execute(sql).fetchall(), len(steps)


def test_min_of_a_key_field_ends_at_the_first_row_that_sqlite_takes(sim, tmp_path):
    companies = ["07", "7", "B", "C", "a", "b"]
    rows = [(companies[n % 6], f"2026-01-{9 - n % 6 + n % 5:02}" if n % 101 else None, n, 7) for n in range(9000)]
    tool = Tool(tmp_path / "sap.db", sim.env(), "compressed")
    tool.load(sim.create("T", "CO String(2) key, DAY Date key, N Int32 key, SEVEN Int32", rows))
    each = "SELECT (SELECT {} FROM {{t}} WHERE {}) FROM {{t}} a WHERE a.N % 97 = 0"
    quick = [each.format(*parts) for parts in [
        ("min(CO)", "CO > a.CO"), ("min(DAY)", "CO = a.CO"), ("min(DAY)", "CO = a.CO AND DAY > a.DAY"),
        ("min(CO)", "CO >= a.CO AND N % 7 = a.N % 5 AND CO <> 'B'"),
        ("min(N)", "CO = a.CO AND DAY IS a.DAY AND N > a.N")]]
    others = [each.format(*parts) for parts in [
        ("min(DAY)", "CO >= a.CO"), ("min(CO COLLATE NOCASE)", "CO > a.CO"), ("min(CO) || count(*)", "CO > a.CO"),
        ("min(coalesce(nullif(DAY, '2026-01-01') || '', CO))", "CO > a.CO"), ("min(ifnull(DAY, CO))", "CO > a.CO"),
        ("min(DAY)", "CO = a.CO COLLATE NOCASE"), ("min(DAY)", "CO IN (a.CO, '07')"), ("min(-N)", "CO > a.CO"),
        ("min(CO) || (SELECT count(CO) FROM {t} WHERE CO > a.CO)", "CO > a.CO"),
        ("min(DAY)", "CO = a.SEVEN"), ("min(CO) FILTER (WHERE N > a.N)", "CO > ''")]]
    with closing(tool.connect()) as db:
        queries.copy_source(db, sim, "T")
        for sql in quick + others:
            assert db.execute(sql.format(t="t")).fetchall() == db.execute(sql.format(t="reference")).fetchall(), sql
        db.execute("CREATE INDEX by_key ON reference (CO, DAY, N)")
        for sql in quick:
            ours, plain = (steps_of(db, sql.format(t=table))[1] for table in ("t", "reference"))
            assert ours < 2 * plain + 100, sql
        db.create_aggregate("min", 1, Last)
        expected = db.execute(quick[0].format(t="reference").replace("min(", "max(")).fetchall()
        assert db.execute(quick[0].format(t="t")).fetchall() == expected
