"""Asks a statement of compressed and of plain tables, and judges whether the answers are the same."""
import json
import math
import random
import re
import sqlite3
from collections import Counter, namedtuple
from dataclasses import replace
from itertools import chain

from dice import Dice
from expressions import literal, parameters_of
from shrinking import shrink
from statements import TOKEN, Writer

Answer = namedtuple("Answer", "names rows error", defaults=[[], [], None])
TOO_SLOW = Answer(error="interrupted")


def answer(db, sql, most_steps):
    db.set_progress_handler(lambda: 1, most_steps)
    try:
        cursor = db.execute(sql, parameters_of(sql))
        return Answer([entry[0] for entry in cursor.description or ()], cursor.fetchall())
    except sqlite3.Error as error:
        return Answer(error=str(error))
    finally:
        db.set_progress_handler(None, 0)


def without_numbers(side):
    """A table cannot have a name twice, so odp_query appends :1, :2 and so on."""
    return side._replace(names=[re.sub(r"(:\d+)+$", "", name) for name in side.names])


def with_shuffled_subqueries(sql):
    """Subqueries in FROM and CTEs deliver their rows in random order. One that groups would always sort them."""
    text, endings, before = "", [], ""
    for token in TOKEN.findall(sql):
        if token == "(":
            is_table = before.upper() in ("FROM", "JOIN", "AS", "MATERIALIZED")
            endings.append(") ORDER BY random() LIMIT -1)" if is_table else ")")
            token = "(SELECT * FROM (" if is_table else token
        elif token == ")" and endings:
            token = endings.pop()
        text += token
        if token.strip() and not token.startswith(("--", "/*")):
            before = "" if before.upper() == "DISTINCT" else token
    return text


def typed(row):
    """Python takes 1 for 1.0."""
    return row, tuple(map(type, row))


def cell_types(side):
    return list(map(type, chain.from_iterable(side.rows)))


def tie(cell):
    """What is left of a value once the differences are gone that some collation overlooks."""
    return cell.lower().rstrip(" ") if isinstance(cell, str) else cell


def is_near(left, right, tolerance):
    return type(left) is type(right) and (left == right or isinstance(left, float) and math.isclose(
        left, right, rel_tol=1e-11, abs_tol=tolerance))


def have_same_rows(select, left, right):
    if not select.tolerances:
        return Counter(map(typed, left)) == Counter(map(typed, right))
    (position, tolerance), = select.tolerances.items()
    sums = {}, {}
    for rows, by_rest in zip((left, right), sums):
        for row in rows:
            by_rest.setdefault(typed(row[:position] + row[position + 1:]), []).append(row[position])

    def in_order(values):
        return sorted(values, key=lambda value: (value is None, isinstance(value, float), value or 0))

    return Counter({rest: len(values) for rest, values in sums[0].items()}) == Counter(
        {rest: len(values) for rest, values in sums[1].items()}) and all(
        is_near(a, b, tolerance * 100) for rest in sums[0] for a, b in zip(*(in_order(side[rest]) for side in sums)))


def difference(select, got, expected):
    """Names what differs, apart from the columns' names, or returns None."""
    if got.error or expected.error:
        return None if got.error and expected.error and expected.error in got.error else "error"
    if got.rows == expected.rows and cell_types(got) == cell_types(expected):
        return None
    if len(got.rows) != len(expected.rows) or not have_same_rows(select, got.rows, expected.rows):
        return "types" if Counter(got.rows) == Counter(expected.rows) else "rows"
    if select.is_wholly_ordered:
        return "order" if got.rows != expected.rows else None
    keys = [[[tie(row[position]) for position in select.order] for row in side.rows] for side in (got, expected)]
    return "order" if select.order and keys[0] != keys[1] else None


class Judge:
    """Compares odp_query on the mirror with plain SQLite on the source's rows. `counts` has the outcomes so far."""

    way, is_tool = "odp_query", False

    def __init__(self, world, announce=len):
        """announce(sql) is told of each statement before it runs."""
        self.announce = announce
        self.world, self.source, self.plain = world, world.source, world.plain
        self.most_steps = world.size.most_steps
        self.counts, self.reasons, self.rearranged, self.reports = Counter(), Counter(), [], 0

    def answers(self, select, expected):
        """Ours, and the one that it has to equal."""
        db, steps = self.world.compressed, self.most_steps * 10
        got = answer(db, f"CREATE VIRTUAL TABLE temp.q USING odp_query({literal(select.sql)})", steps)
        if not got.error:
            got = answer(db, "SELECT * FROM temp.q", steps)
            db.execute("DROP TABLE temp.q")
        return without_numbers(got), without_numbers(expected)

    def explanation(self, select):
        explained = answer(self.world.compressed, f"SELECT odp_explain({literal(select.sql)})", self.most_steps * 30)
        return explained.error or explained.rows[0][0] or ""

    def is_left_open(self, select, expected):
        """Whether SQLite itself answers otherwise on plain tables, given another order of the rows or another plan."""
        for number in range(self.world.size.shuffles + 1):
            if number == len(self.rearranged):
                rng = random.Random(number)
                arrange = (lambda rows: rng.sample(rows, len(rows))) if number else list
                self.rearranged.append(self.world.copy_source(self.source, arrange, has_indexes=False))
            for is_reversed, may_index in [(1, 1), (0, 0), (1, 0), (0, 1)][:4 if number < 2 else 2]:
                db = self.rearranged[number]
                db.executescript(f"PRAGMA reverse_unordered_selects = {is_reversed}; "
                                 f"PRAGMA automatic_index = {may_index}")
                other = answer(db, select.sql, self.most_steps)
                if other != TOO_SLOW and difference(select, other, expected):
                    return True
        shuffled = with_shuffled_subqueries(select.sql)
        others = (answer(self.plain, shuffled, self.most_steps) for _ in range(self.world.size.shuffles))
        return shuffled != select.sql and not expected.error and any(
            not other.error and difference(select, other, expected) for other in others)

    def verdict(self, select, of_source=None):
        """Returns the outcome, and the two answers if they differ."""
        of_source = of_source or answer(self.plain, select.sql, self.most_steps)
        if of_source == TOO_SLOW:
            return "too slow on plain tables", None
        self.announce(select.sql)
        got, expected = self.answers(select, of_source)
        if got == TOO_SLOW:
            return "too slow on compressed tables", None
        found = difference(select, got, expected)
        if found and self.is_left_open(select, of_source):
            return "left open by SQL", None
        if found or got.names != expected.names:
            return f"different {found or 'names'}", (got, expected)
        return "same error" if expected.error else "same rows" if expected.rows else "same, with no rows", None

    def check(self, number):
        """Returns a report if the statement of that number gets a wrong answer."""
        name = f"{self.way}:{self.world.name}:{number}"
        # An answer without rows shows little, so three in four of those are drawn again, as is a slow statement.
        for attempt in range(5):
            select = Writer(Dice(f"{name}:{attempt}"), self.world, self.is_tool).statement()
            of_source = answer(self.plain, select.sql, self.most_steps)
            if of_source != TOO_SLOW and (number % 4 == 0 or of_source.error or any(map(any, of_source.rows))):
                break
        outcome, answers = self.verdict(select, of_source)
        self.counts.update(("statements", outcome))
        if outcome.startswith("same") and outcome != "same error":
            lines = self.explanation(select).splitlines()
            reasons = [line.removeprefix("left to SQLite: ") for line in lines if not line.startswith("sped up: ")]
            self.counts["sped up"] += len(reasons) < len(lines)
            self.counts["wholly sped up"] += bool(lines) and not reasons
            self.reasons.update({reason.rpartition(": ")[2] for reason in reasons})
        return answers and self.report(name, select, outcome, of_source)

    def report(self, name, select, outcome, of_source):
        """Only the first few statements are shrunk, since one fault may spoil thousands."""
        if not outcome.endswith("order"):
            select = replace(select, order=(), is_wholly_ordered=False)

        def fails(sql):
            shorter = answer(self.plain, sql, self.most_steps)
            keeps_positions = len(shorter.names) == len(of_source.names) or not (select.tolerances or select.order)
            return (shorter.error == of_source.error and keeps_positions and sql.upper().startswith(("SELECT", "WITH"))
                    and self.verdict(replace(select, sql=sql), shorter)[0] == outcome)

        self.reports += 1
        select = replace(select, sql=shrink(select.sql, fails, 5 if self.reports <= 10 else 0))
        got, expected = self.verdict(select)[1] or (TOO_SLOW, TOO_SLOW)
        lines = [f"{outcome}, QUERY_SEED={name}, SQLite {sqlite3.sqlite_version}", select.sql, self.explanation(select)]
        for title, side, other in (("compressed", got, expected), ("plain", expected, got)):
            extra = [row for row, _ in Counter(map(typed, side.rows)) - Counter(map(typed, other.rows))]
            shown = side.names if outcome.endswith("names") else (extra or side.rows)[:6]
            lines.append(f"{title}: {side.error or f'{len(side.rows)} rows, with {shown}'}"[:600])
        return "\n    ".join(lines)


class Number(float):
    """A number with decimals as the tool wrote it, which equals another only if it has the same digits."""

    def __new__(cls, text):
        number = super().__new__(cls, text)
        number.decimals = len(text.partition(".")[2])
        return number

    def __eq__(self, other):
        return float(self) == other and (float(self) == 0 or self.decimals == getattr(other, "decimals", self.decimals))

    __hash__ = float.__hash__


class ToolJudge(Judge):
    """Compares `odp-mirror query` on compressed tables with the same command on plain ones."""

    way, is_tool, options = "query", True, ()

    def run(self, tool, select, *options):
        parameters = [f"--param={name}={value}" for name, value in parameters_of(select.sql).items()]
        return tool("query", *options, *parameters, "--", select.sql, exit=None, errors="surrogateescape")

    def ask(self, tool, select, *options):
        done = self.run(tool, select, "--format", "jsonl", *options)
        if done.returncode:
            return Answer(error=f"exit {done.returncode}: {done.stderr.partition(chr(10))[0]}")
        rows = [json.loads(line, parse_float=Number) for line in done.stdout.split("\n")[:-1]]
        return Answer(list(rows[0]) if rows else [], [tuple(row.values()) for row in rows])

    def answers(self, select, _):
        twin = self.world.plain_mirror(is_earlier=bool(self.options))
        return self.ask(self.world.mirror, select, *self.options), self.ask(twin, select)

    def explanation(self, select):
        return self.run(self.world.mirror, select, "--explain", *self.options).stdout


class AsOfJudge(ToolJudge):
    """Compares `query --as-of` with a copy of the mirror that was made at that time."""

    way, options = "as-of", ("--as-of", "loaded")

    def __init__(self, world, announce=len):
        super().__init__(world, announce)
        self.source = world.earlier_source
        self.plain = world.copy_source(self.source)


JUDGES = {judge.way: judge for judge in (Judge, ToolJudge, AsOfJudge)}
