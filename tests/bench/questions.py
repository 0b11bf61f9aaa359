"""Whole processes that answer an analyst's questions, timed beside DuckDB and checked against its answers."""
import csv
import filecmp
import math
import re
import statistics
import subprocess
import sys
import zipfile
from collections import namedtuple
from pathlib import Path

import databases
from measuring import duckdb, duckdb_program, run, seconds
from tool import BINARY, EXTENSION

PEER, QUERY, PLAIN = "DuckDB", "`query`", "Plain tables"
PYTHON_HOST = """import csv, sqlite3, sys
db = sqlite3.connect(sys.argv[1])
db.enable_load_extension(True)
db.load_extension(sys.argv[2])
rows = db.execute(sys.argv[3])
csv.writer(sys.stdout).writerows([[column[0] for column in rows.description], *rows])"""
TIMED_OUT = 124

# Of a run that was given up, `seconds` is the limit. Of one that failed, it is not a number.
Timing = namedtuple("Timing", "seconds megabytes is_cut")


def shell(path, *commands):
    return ["sqlite3", "-init", "/dev/null", "-readonly", "-bail", "-csv", "-header", path, *commands]


def through_odp_query(database, sql):
    quoted = sql.replace("'", "''")
    return shell(database.compressed, f".load {EXTENSION}", f"CREATE VIRTUAL TABLE temp.q USING odp_query('{quoted}')",
                 "SELECT * FROM q")


# Each makes a command that prints the answer as CSV, under a header.
WAYS = {
    PEER: lambda database, sql: [duckdb_program(), "-no-init", "-readonly", "-csv", "-nullvalue", "", database.duckdb,
                                 sql],
    QUERY: lambda database, sql: [BINARY, "query", database.compressed, sql, "--verbatim"],
    "`odp_query`": through_odp_query,
    "`.load`, shell": lambda database, sql: shell(database.compressed, f".load {EXTENSION}", sql),
    "`.load`, Python": lambda database, sql: [sys.executable, "-c", PYTHON_HOST, database.compressed, EXTENSION, sql],
    PLAIN: lambda database, sql: shell(database.plain, sql),
}


def read_queries(name):
    text = Path(__file__).with_name(name).read_text()
    return dict(re.findall(r"^-- (\w+)\n(.*?);$", text, re.MULTILINE | re.DOTALL))


def is_same_cell(left, right, slack):
    try:
        return left == right or math.isclose(float(left), float(right), rel_tol=1e-9,
                                             abs_tol=slack if "." in left + right else 0)
    except ValueError:
        return False


def is_same_answer(sql, rows, expected):
    """Added as doubles, a total that ends in .50 may round either way."""
    slack = 1 if "round(sum(" in sql.partition("ORDER BY")[0] else 0
    return len(rows) == len(expected) and all(
        len(row) == len(other) and all(is_same_cell(*cells, slack) for cells in zip(row, other))
        for row, other in zip(rows, expected))


def figure(number):
    return f"{float(f'{number:.3g}'):,g}"


def print_row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def print_heading(title, *columns):
    print(f"\n### {title}\n")
    print_row(*columns)
    print("|---" * len(columns) + "|")


def duration(timing):
    if math.isnan(timing.seconds):
        return "failed"
    return f"over {timing.seconds:g}" if timing.is_cut else figure(timing.seconds)


def ratio(pairs, summary):
    """Sums up the ratios of pairs of timings. A run that was given up makes that a bound."""
    if not pairs or any(math.isnan(timing.seconds) for pair in pairs for timing in pair):
        return ""
    number = summary([ours.seconds / theirs.seconds for ours, theirs in pairs])
    is_low, is_high = (any(pair[side].is_cut for pair in pairs) for side in (0, 1))
    return f"{'about ' if is_low and is_high else 'over ' if is_low else 'at most ' if is_high else ''}{figure(number)}"


def peak(timings):
    return f"{max(timing.megabytes for timing in timings):,.0f}"


class Race:
    """Times commands. A failure or a wrong answer goes into `faults`, and the run goes on."""

    def __init__(self, scratch, limit_s):
        self.scratch, self.limit_s, self.faults, self.warm = scratch, limit_s, [], set()
        self.output = scratch / "answer.csv"

    def warm_up(self, command):
        for path in {word for word in command if isinstance(word, Path) and word.is_file()} - self.warm:
            subprocess.run(["cat", path], stdout=subprocess.DEVNULL, check=True)
            self.warm.add(path)

    def time(self, command):
        """The best of five runs, or of as many as begin within a second."""
        self.warm_up(command)
        report, times = self.scratch / "peak", []
        while len(times) < 5 and sum(times) < 1:
            with open(self.output, "w") as output:
                elapsed, done = seconds(lambda: subprocess.run(
                    ["time", "-f", "%M", "-o", report, "timeout", str(self.limit_s), *command],
                    stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE, text=True))
            megabytes = int(report.read_text().split()[-1]) * 1024 / 1e6
            if done.returncode == TIMED_OUT:
                return Timing(self.limit_s, megabytes, True)
            if done.returncode:
                self.faults.append(f"{' '.join(map(str, command))}: exit {done.returncode}, {done.stderr}")
                return Timing(math.nan, megabytes, True)
            times.append(elapsed)
        return Timing(min(times), megabytes, False)

    def ask(self, database, name, sql, ways):
        """The timing of each way. The first is the peer."""
        timings, expected = {}, None
        for way in ways:
            timings[way] = self.time(WAYS[way](database, sql))
            with open(self.output, newline="") as file:
                rows = [row or [""] for row in csv.reader(file)][1:]
            if way == PEER:
                assert not timings[way].is_cut, self.faults or f"DuckDB needs a higher BENCH_LIMIT for {name}"
                expected = rows
            elif not timings[way].is_cut and not is_same_answer(sql, rows, expected):
                self.faults.append(f"{name} on {database.name}: the answer of {way} is not DuckDB's")
        return timings

    def table(self, title, database, queries, ways):
        """Prints the seconds of each query and way, and returns each way's timings."""
        print_heading(f"{title}, in seconds", "Query", *ways)
        columns = {way: [] for way in ways}
        for name, sql in queries.items():
            timings = self.ask(database, name, sql, ways)
            print_row(name, *map(duration, timings.values()))
            for way in ways:
                columns[way].append(timings[way])
        for label, summary in [("Geometric mean", statistics.geometric_mean), ("Worst", max)]:
            print_row(f"**{label}, in DuckDB's times**",
                      *("" if way == PEER else ratio(list(zip(columns[way], columns[PEER])), summary) for way in ways))
        if PLAIN in ways:
            print_row("**Worst of those over 0.1 s, in plain tables' times**", *(
                "" if way in (PEER, PLAIN)
                else ratio([pair for pair in zip(columns[way], columns[PLAIN]) if pair[0].seconds > 0.1], max)
                for way in ways))
        print_row("**Peak memory, MB**", *map(peak, columns.values()))
        return columns


def print_growth(factor, small, large):
    for label, summary in [("geometric mean", statistics.geometric_mean), ("worst", max)]:
        print_row(f"**Growth for {factor} times the lines, {label}**",
                  *(ratio(list(zip(large[way], small[way])), summary) for way in large))


def ledger(race, folder, lines, with_hosts):
    ways, queries = list(WAYS)[:None if with_hosts else 3], read_queries("ledger.sql")
    small, large = (race.table(f"A ledger of {count:,} lines", databases.ledger(folder, count), queries, ways)
                    for count in (lines // 40, lines))
    print_growth(40, small, large)


def growth(race, folder, lines):
    small, large = (race.table(f"A ledger of {count:,} lines of 13 columns", databases.ledger(folder, count, True),
                               read_queries("ledger.sql"), [PEER, QUERY]) for count in (lines, lines * 10))
    print_growth(10, small, large)


def orders(race, folder, count):
    race.table(f"{count:,} orders with about {count * 4:,} lines", databases.orders(folder, count),
               read_queries("orders.sql"), [PEER, QUERY])


def is_same_csv(*commands):
    """The rows are too many to keep."""
    def checksum(command):
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            return run("cksum", stdin=process.stdout)
    return len(set(map(checksum, commands))) == 1


def is_same_parquet(*files):
    return filecmp.cmp(*files, shallow=False) or len(
        {duckdb(":memory:", f"SELECT count(*), sum(hash(*COLUMNS(*))) FROM '{file}'") for file in files}) == 1


def whole_table(race, folder, lines):
    print_heading("All 336 columns of the ledger, in seconds", "Lines", "Format", "`export`", '`query "SELECT *"`',
                  "In `export`'s times", "Peak memory of `query`, MB")
    files = [race.scratch / f"{name}.parquet" for name in ("export", "query")]
    for count in (lines // 40, lines):
        path = databases.ledger(folder, count).compressed
        commands = [BINARY, "export", path, "bseg"], [BINARY, "query", path, "SELECT * FROM bseg"]
        for name, targets in [("CSV", ["/dev/null"] * 2), ("Parquet", map(str, files))]:
            theirs, ours = (race.time([*command, "--format", name.lower(), "-o", target])
                            for command, target in zip(commands, targets))
            if not (theirs.is_cut or ours.is_cut or (is_same_csv(*commands) if name == "CSV"
                                                     else is_same_parquet(*files))):
                race.faults.append(f"{name} of {count:,} lines: `query` and `export` differ")
            print_row(f"{count:,}", name, duration(theirs), duration(ours), ratio([(ours, theirs)], max), peak([ours]))


def workbook(race, folder, lines):
    print_heading("The ledger as a workbook", "Lines", "Seconds", "Million cells a second", "In the times of `.csv.gz`",
                  "Peak memory, MB")
    path = databases.ledger(folder, lines).compressed
    ours, zipped = (race.time([BINARY, "export", path, "bseg", "-o", race.scratch / name])
                    for name in ("ledger.xlsx", "ledger.csv.gz"))
    if not ours.is_cut:
        with zipfile.ZipFile(race.scratch / "ledger.xlsx") as book:
            if book.testzip() or f'<dimension ref="A1:LX{lines + 1}"'.encode() not in book.open(
                    "xl/worksheets/sheet1.xml").read(1000):
                race.faults.append(f"the workbook of {lines:,} lines is not whole")
    print_row(f"{lines:,}", duration(ours), figure(lines * 336 / ours.seconds / 1e6), ratio([(zipped, ours)], max),
              peak([ours]))
