"""Seeded rows and queries for checking a virtual table against an ordinary one."""
import random
from contextlib import contextmanager

FIELDS = ("K1 String(3) key, K2 Date key, K3 Int32 key, TXT String(8), NUMC Numc(4), AMT Decimal(15,2), N Int64, "
          "DAY Date, FLAG Boolean, BIN Binary, F Double, "
          + "".join(f"PAD{i} String(1), " for i in range(60)) + "LATE String(4)")
KEY = ["K1", "K2", "K3"]
COLUMNS = KEY + ["TXT", "NUMC", "AMT", "N", "DAY", "FLAG", "BIN", "F", "LATE"]
TEXTS = ["", "a", "A", "a ", "ab", "AB", "7", "007", "7.0", " 7", "7e0", "-3", "1.5", "Ä", "!", "zz", "12", "100"]
DAYS = [None, "2025-12-31", "2026-01-01", "2026-01-31", "9999-12-31"]
LITERALS = ([f"'{text}'" for text in TEXTS + DAYS[1:] + ["0007", "0012", "2026", "2026-01", "1.50"]]
            + ["NULL", "0", "1", "7", "12", "-3", "100", "2026", "1.5", "7.0", "0.1 + 0.2", "9007199254740993", "1e30",
               "x''", "x'01'", "CAST(7 AS INTEGER)", "CAST('7' AS TEXT)", "CAST(1.5 AS REAL)", "+7", "TRUE"])

# A table of the user's own, with a column of each affinity.
OTHER = "CREATE TEMP TABLE other (i INTEGER, r REAL, s TEXT, n NUMERIC, b, c TEXT COLLATE NOCASE)"
OTHER_COLUMNS = ["i", "r", "s", "n", "b", "c"]


def random_row(rng, number):
    """`number` makes the key unique, and drifts through some columns so that blocks have different ranges."""
    return [rng.choice(["7", "007", "a", "A"]), rng.choice(DAYS[:3]), number, rng.choice(TEXTS + [None]),
            f"{rng.choice([7, 12, number % 9000]):04}", rng.choice([None, "1.50", "7.00", "0.30", f"{number}.25"]),
            rng.choice([None, 7, 12, -3, 2**53 + 1, number]), rng.choice(DAYS), rng.choice([None, 0, 1]),
            rng.choice([None, b"", b"\x01", b"7"]), rng.choice([None, 1.5, 7.0, 2.0**53, 1e30, number / 7]),
            *[""] * 60, rng.choice(TEXTS[:9])]


@contextmanager
def heap_limit(db, size):
    """Scans keep within half of SQLite's soft heap limit, which holds for the whole process. 0 is none."""
    db.execute(f"PRAGMA soft_heap_limit = {size}")
    try:
        yield
    finally:
        db.execute("PRAGMA soft_heap_limit = 0")


def copy_source(db, sim, table):
    """The oracle for `t`: the source's rows in an ordinary table with the mirror's column types."""
    columns = ", ".join(f"{name} {kind}" for name, kind in db.execute("SELECT name, type FROM pragma_table_info('t')"))
    db.execute("DROP TABLE IF EXISTS temp.reference")
    db.execute(f"CREATE TEMP TABLE reference ({columns})")
    rows = sim.rows(table)
    db.executemany(f"INSERT INTO reference VALUES ({', '.join('?' * len(rows[0]))})", rows)


def fill_other(db):
    db.execute(OTHER)
    for literal in LITERALS:
        db.execute(f"INSERT INTO other VALUES ({', '.join([literal] * len(OTHER_COLUMNS))})")


def condition(rng, depth=0):
    if depth < 2 and rng.random() < 0.45:
        return f"({condition(rng, depth + 1)} {rng.choice(['AND', 'AND', 'OR'])} {condition(rng, depth + 1)})"
    column = "t." + rng.choice(COLUMNS + KEY) + rng.choice([""] * 8 + [" COLLATE NOCASE", " COLLATE RTRIM"])

    def literal():
        return rng.choice(LITERALS) if rng.random() < 0.8 else str(rng.randrange(4000))

    return rng.choice([
        lambda: f"{column} {rng.choice(['=', '=', '=', '<', '<=', '>', '>=', '<>', 'IS', 'IS NOT'])} {literal()}",
        lambda: f"{column} {rng.choice(['=', '<', '>='])} {literal()}",
        lambda: f"{literal()} {rng.choice(['=', '<', '>='])} {column}",
        lambda: f"{column} {rng.choice(['IN', 'IN', 'NOT IN'])} ({', '.join(literal() for _ in range(4))})",
        lambda: f"{column} IN (SELECT {rng.choice(OTHER_COLUMNS)} FROM other WHERE rowid % 3 = {rng.randrange(3)})",
        lambda: f"{column} IN (SELECT {literal()} COLLATE {rng.choice(['NOCASE', 'RTRIM'])})",
        lambda: f"{column} BETWEEN {literal()} AND {literal()}",
        lambda: f"{column} {rng.choice(['IS NULL', 'IS NOT NULL'])}",
        lambda: f"{column} {rng.choice(['LIKE', 'GLOB'])} '{rng.choice(['a', '00', '2026-'])}{rng.choice('%*')}'",
        lambda: f"t.K1 = {rng.choice(LITERALS[:9])} AND t.K2 IS {literal()} AND t.K3 > {rng.randrange(4000)}",
        lambda: f"t.K1 IN ('7', 'a') AND t.K2 = '2026-01-01' AND t.K3 {rng.choice(['=', '<='])} {rng.randrange(4000)}",
    ])()


def random_query(rng):
    """SQL over {table}, and whether the order of its rows is defined."""
    where = condition(rng)
    column, second = rng.sample(COLUMNS, 2)
    other = rng.choice(OTHER_COLUMNS)
    link = rng.choice([f"t.{column} {{}} o.{other}", f"o.{other} {{}} t.{column}"])
    link = link.format(rng.choice(["=", "=", "=", "IS", "<", ">="]))
    order = rng.choice(["K1, K2, K3", "K1 DESC, K2, K3", f"{column}, K3", "K1 COLLATE NOCASE, K3", "K3 DESC",
                        "K1 DESC, K2 DESC, K3 DESC"])
    pinned = rng.choice(["K1 = o.s", "K1 = o.i", "K1 = 'a' AND K2 IN ('2026-01-01', '2025-12-31')",
                         f"K1 IS o.b AND {link}"])
    direction = rng.choice(["", " DESC"])
    return rng.choice([
        (f"SELECT K3, {column}, typeof({column}) FROM {{table}} AS t WHERE {where}", False),
        (f"SELECT count(*), total(K3) FROM {{table}} AS t WHERE {where}", True),
        (f"SELECT K3, {column} FROM {{table}} AS t WHERE {where} ORDER BY {order} "
         f"LIMIT {rng.randrange(30)} OFFSET {rng.randrange(5)}", True),
        (f"SELECT {column}, count(*), sum(K3), max({second}) FROM {{table}} AS t WHERE {where} GROUP BY 1", True),
        (f"SELECT {column}, {second}, count(*), min(K3) FROM {{table}} AS t GROUP BY 1, 2 ORDER BY 1, 2 DESC", True),
        (f"SELECT count(*), min(K3) FROM {{table}} AS t GROUP BY {column} COLLATE NOCASE", False),
        (f"SELECT DISTINCT {column}, {second} FROM {{table}} AS t WHERE {where}", False),
        (f"SELECT o.rowid, count(K3), total(K3) FROM other AS o LEFT JOIN {{table}} AS t ON {link} GROUP BY 1", True),
        (f"SELECT count(*), total(K3) FROM other AS o JOIN {{table}} AS t ON {link} WHERE {where}", True),
        (f"SELECT rowid, (SELECT total(K3) FROM {{table}} AS t WHERE {link} AND {where}) FROM other AS o", False),
        (f"SELECT rowid, (SELECT K3 FROM {{table}} AS t WHERE {pinned} AND K3 < {rng.randrange(7000)} "
         f"ORDER BY K2{direction}, K3{direction} LIMIT 1 OFFSET {rng.randrange(400)}) FROM other AS o", False),
        (f"SELECT count(*), total(t.K3) FROM {{table}} AS u CROSS JOIN {{table}} AS t ON t.{column} = u.{second} "
         f"WHERE u.K3 % 200 = 0", True),
    ])


def assert_same_answers(db, table, reference, seed, count):
    """Both tables hold the same rows, and `db` has been through fill_other."""
    rng = random.Random(seed)
    with_rows = 0
    for _ in range(count):
        sql, is_ordered = random_query(rng)
        got, expected = ([repr(row) for row in db.execute(sql.format(table=name))] for name in (table, reference))
        assert (got if is_ordered else sorted(got)) == (expected if is_ordered else sorted(expected)), sql
        with_rows += bool(expected)
    assert with_rows > count / 2
