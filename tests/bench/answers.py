"""Simple scans, lookups and the CSV export. Each run has a new connection, so nothing is decoded beforehand."""
import csv
import json
import math
import random
import re
import shutil
from contextlib import closing

from ledgers import KEY
from measuring import duckdb, line, load, milliseconds, rate, run, seconds
from server import Server
from tool import Tool


def timed_query(tool, setup, sql):
    times = []
    while len(times) < 15 and sum(times) < 5:
        with closing(tool.connect()) as db:
            db.execute("SELECT 1 FROM t LIMIT 0")
            setup(db)
            elapsed, rows = seconds(lambda: db.execute(sql).fetchall())
        times.append(elapsed)
    return min(times), rows


def same_rows(left, right):
    def same(a, b):
        return math.isclose(float(a), float(b), rel_tol=1e-9) if isinstance(a, float) else str(a) == str(b)
    return len(left) == len(right) and all(same(a, b) for x, y in zip(left, right) for a, b in zip(x, y))


def timed_duckdb(path, setup, sql):
    output = duckdb(path, f"{setup};\n.timer on\n" + f"{sql};\n" * 3)
    rows = [text.split("|") for text in output.split("Run Time")[0].splitlines()]
    return max(0.001, min(map(float, re.findall(r"real ([\d.]+)", output)))), rows


def queries(folder, pages):
    copies = max(1, 1000000 // pages.rows)
    with Server(pages, copies) as server:
        _, ours = load(folder / "query.db", server, repeats=1)
    plain = Tool(shutil.copy(ours.path, folder / "query-plain.db"), {})
    plain("convert", "--storage", "plain")
    duck = folder / "query-duck.db"
    duckdb(duck, f"""ATTACH '{folder}/duck.db' AS one (READ_ONLY);
                     CREATE TABLE t AS SELECT t.* REPLACE (CAST(100 + copy AS VARCHAR) AS MANDT)
                     FROM one.t, range({copies}) AS copies(copy) ORDER BY {', '.join(KEY)}""")

    accounts = ours.sql("SELECT HKONT, count(*) FROM t WHERE SHKZG = 'S' GROUP BY 1 ORDER BY 2 DESC, 1")
    account = min(accounts, key=lambda row: abs(row[1] - pages.rows * copies / 100))[0]
    keys = random.Random(1).choices(ours.sql(f"SELECT {', '.join(KEY)} FROM t"), k=100000)
    with open(folder / "wanted.csv", "w", newline="") as file:
        csv.writer(file).writerows([KEY, *keys])
    duck_setup = f"CREATE TEMP TABLE wanted AS FROM read_csv('{folder}/wanted.csv', all_varchar = true)"

    def setup(db):
        db.execute("BEGIN")
        db.execute(f"CREATE TEMP TABLE wanted ({', '.join(column + ' TEXT' for column in KEY)})")
        db.executemany(f"INSERT INTO wanted VALUES ({', '.join('?' * len(KEY))})", keys)
        db.execute("COMMIT")

    for work, sql in [
        ("`SUM` of one column", "SELECT sum(DMBTR) FROM t"),
        ("`SUM` with two equality filters", f"SELECT sum(DMBTR) FROM t WHERE HKONT = '{account}' AND SHKZG = 'S'"),
        ("`GROUP BY` account", "SELECT HKONT, sum(DMBTR), count(*) FROM t GROUP BY HKONT ORDER BY HKONT"),
        ("100,000 lookups by key", f"SELECT sum(DMBTR), max(HKONT), min(SHKZG) FROM wanted "
                                   f"LEFT JOIN t USING ({', '.join(KEY)})"),
    ]:
        elapsed, rows = timed_query(ours, setup, sql)
        for other, (theirs, expected) in [("a plain table", timed_query(plain, setup, sql)),
                                          ("DuckDB", timed_duckdb(duck, duck_setup, sql))]:
            assert same_rows(rows, expected), (sql, other)
            line(work if other != "DuckDB" else "The same", milliseconds(elapsed), other, milliseconds(theirs),
                 theirs / elapsed)
    plain.path.unlink()


def profile(folder, rows):
    """SQLite is asked for less: no fill, range, commonest values or joins."""
    elapsed, done = seconds(lambda: Tool(folder / "compressed.db", {})("profile", "t", "--json"), 3)
    fields = json.loads(done.stdout)["fields"]
    counts = ", ".join(f'count(DISTINCT "{field["field"]}")' for field in fields)
    shell, found = seconds(lambda: run("sqlite3", folder / "plain.db", f"SELECT {counts} FROM t"))
    for field, count in zip(fields, map(int, found.split("|")), strict=True):
        assert abs(field["distinct"] - count) <= (count * 0.05 if field["distinct_is_estimate"] else 0)
    line("`profile`", rate(rows, elapsed), "`count(DISTINCT)` of each field", rate(rows, shell), shell / elapsed)


def csv_export(folder, rows):
    ours, theirs = folder / "ours.csv", folder / "theirs.csv"
    elapsed, _ = seconds(lambda: Tool(folder / "compressed.db", {})("export", "t", "--verbatim", "-o", ours), 3)
    shell, _ = seconds(lambda: run("sqlite3", "-csv", "-header", folder / "plain.db", f".once {theirs}",
                                   "SELECT * FROM t"))
    with open(ours, newline="") as left, open(theirs, newline="") as right:
        for number, (x, y) in enumerate(zip(csv.reader(left), csv.reader(right), strict=True)):
            assert number % 50 or all(a == b or float(a) == float(b) for a, b in zip(x, y, strict=True))
    line("CSV export", rate(rows, elapsed), "`sqlite3 -csv`", rate(rows, shell), shell / elapsed)
