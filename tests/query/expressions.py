"""Writes random expressions, conditions and aggregates, and keeps track of which of them can be added up exactly."""
import ast
import math
import re
from dataclasses import dataclass, field

from dice import weighted

# How tightly an expression binds, so that parentheses are mostly left to precedence.
OR, AND, NOT, EQUALITY, ORDER, BITS, SUM, PRODUCT, CONCAT, COLLATE, UNARY, ATOM = range(12)

ODD_LITERALS = ["NULL", "0", "1", "7", "-3", "'7'", "'007'", "7.0", "1.5", "'1.5'", "''", "'a'", "'A'", "x'61'", "0x7",
                "2026", "'2026'", "1e0", ".5", "TRUE", "FALSE", "0.1 + 0.2", "9007199254740993", "9007199254740992.0",
                "9223372036854775807", "9223372036854775808", "-9223372036854775808", "1e999", "CAST(7 AS TEXT)",
                "CAST('7' AS INTEGER)", "CAST(2 AS REAL)", "+7", "'a' COLLATE NOCASE", '"ab"']
BINDABLE = re.compile(r"-?(0|[1-9]\d{0,8})(\.\d{1,3})?|'(0\d+|\d{4}-[\d%-]+|[A-Za-z%_][\w% ]*|)'")
COLLATIONS = ["NOCASE", "NOCASE", "RTRIM", "BINARY"]
COMPARISONS = ["=", "=", "=", "<", ">", "<=", ">=", "<>", "!=", "==", "IS", "IS NOT", "IS DISTINCT FROM",
               "IS NOT DISTINCT FROM"]
OPERATORS = COMPARISONS + "+ - * / % || & | << >> AND OR LIKE".split() + ["AND NOT", "- -", "+ ~", "NOT GLOB"]
PATTERNS = {"LIKE": ["'a%'", "'%7%'", "'_'", "'%b'", "'A_'", "'2026-01%'", "'%'", "''", "'ä'", "'%.5'", "'%no 1%2%'",
                     "'00%'", "'5!%' ESCAPE '!'", "'a\\_b' ESCAPE '\\'", "7", "NULL", "'%''%'", "'%A%'", "'ab'"],
            "GLOB": ["'a*'", "'*7'", "'[aA]?'"], "REGEXP": ["'^a'", "'7$'", "'[A-Z]|0+1'", "'a'", "7", "NULL"]}
TEXT_FUNCTIONS = ["substr({}, 1, 1)", "upper({})", "lower({})", "substr(CAST({} AS TEXT), 1, 7)", "trim({})",
                  "typeof({})", "quote({})", "hex({})", "replace({}, 'a', '7')", "strftime('%Y', {})", "substr({}, -2)",
                  "date({}, '+1 day')", "printf('%5s', {})", "ltrim({}, '0')", "CAST({} AS TEXT)", "CAST({} AS BLOB)",
                  "CAST({} AS VARCHAR(3))", "odp_fold({})", "odp_unpad(CAST({} AS TEXT))",
                  "odp_pad(substr(CAST({} AS TEXT), 1, 3), 5)"]
WHOLE_FUNCTIONS = ["length({})", "instr({}, 'a')", "coalesce(unicode({}), 0)", "sign({})", "CAST({} AS INTEGER) % 3",
                   "({} & 6)", "json_valid(CAST({} AS TEXT))"]
SAME_SIZE_FUNCTIONS = ["CAST({} AS REAL)", "CAST({} AS INTEGER)", "CAST({} AS NUMERIC)", "round({})", "likely({})",
                       "nullif({}, 0)", "coalesce({}, 0)", "ifnull({}, 0.0)", "max({}, 0)", "min({}, 1)"]
# Each would fail on some values, but for its guard.
GUARDED = ["CASE WHEN {0} > -9223372036854775807 AND typeof({0}) = 'integer' THEN abs({0}) END",
           "CASE WHEN json_valid(CAST({0} AS TEXT)) THEN json_type(CAST({0} AS TEXT)) END",
           "CASE WHEN typeof({0}) <> 'real' OR {0} NOT BETWEEN -1e6 AND 1e6 THEN 0 ELSE odp_amount({0}, 'JPY') END"]
CONSTANTS = [("1", 1, 1), ("2", 2, 1), ("0", 1, 1), ("1.0", 1, 1), ("0.5", 1, 2), ("100", 100, 1), ("-1", 1, 1),
             ("0.0", 1, 1), ("0.1", 1, 0), ("1.19", 2, 0), ("NULL", 1, 1), ("'2'", 2, 1), ("3", 3, 1),
             ("4611686018427387904", 2**62, 1)]

VALUES = weighted(leaf=22, arithmetic=7, case=4, signed=2, same_size=3, text=4, whole=1, truth=1, collated=1, divided=2,
                  either=1, joined=1, chain=1, guarded=1, scalar=2)
AMOUNTS = weighted(leaf=10, arithmetic=6, case=5, signed=1, same_size=2, divided=1, truth=1, either=1)
CONDITIONS = weighted(with_literal=18, with_value=5, null=4, among=4, between=3, like=3, both=4, one_of=5, negated=2,
                      bare=1, row=1, subquery=6, constant=1)
AGGREGATES = weighted(count_all=6, sum=10, count=3, extreme=6, total=2, avg=3, odp_sum=1, rare=1, statistic=1)


@dataclass(slots=True)
class Value:
    """As a number it is at most `size`, and a multiple of 1 / `grain`. A grain of 0 means any real number."""
    sql: str
    level: int = ATOM
    size: float = math.inf
    grain: int = 0
    samples: list = field(default_factory=lambda: ["1", "0", "2", "'a'", "7.0", "10"])
    is_text: bool = False
    name: str = None
    is_computed: bool = False  # by a subquery in FROM

    def at(self, level):
        return self.sql if self.level >= level else f"({self.sql})"

    def written(self, sql, level=ATOM, name=None):
        return Value(sql, level, self.size, self.grain, self.samples, self.is_text, name, self.is_computed)

    def adds_exactly(self, rows):
        return self.grain and self.size * self.grain * rows < 2**53


def literal(cell):
    if isinstance(cell, str):
        return "'" + cell.replace("'", "''") + "'"
    return f"x'{cell.hex()}'" if isinstance(cell, bytes) else repr(cell)


def parameters_of(sql):
    """A parameter's name spells its value, so a statement can be cut down or respelled without a list of them."""
    return {name: ast.literal_eval(bytes.fromhex(name[1:]).decode()) for name in re.findall(r"[:@$](p[0-9a-f]+)", sql)}


def common_grain(*values):
    return max(value.grain for value in values) if all(value.grain for value in values) else 0


def one_among(sql, *values):
    return Value(sql, ATOM, max(value.size for value in values), common_grain(*values), values[0].samples,
                 values[0].is_text)


def truth_value(sql, level):
    return Value(sql, level, 1, 1, ["1", "0"])


class Expressions:
    """A scope offers leaf(writer, is_amount), and says whether it `is_grouped`, `is_for_keys` and
    `allows_subqueries`."""

    def __init__(self, dice, has_parameters):
        self.dice, self.has_parameters = dice, has_parameters

    def maybe_bound(self, sql):
        """A parameter in place of a literal, where `query --param` can give one of that value and type."""
        if not self.has_parameters or not BINDABLE.fullmatch(sql) or not self.dice.chance(0.6):
            return sql
        return f"{self.dice.pick('::@$')}p{sql.encode().hex()}"

    def constant_number(self):
        sql, size, grain = self.dice.pick(CONSTANTS)
        return Value(self.maybe_bound(sql), UNARY, size, grain)

    def operand(self, scope, depth, is_amount):
        return self.value(scope, depth - 1, is_amount) if self.dice.chance(0.5) else self.constant_number()

    def value(self, scope, depth=2, is_amount=False):
        """Never a mere constant, which GROUP BY and ORDER BY would take for a position."""
        kind = self.dice.pick(AMOUNTS if is_amount else VALUES) if depth > 0 else "leaf"
        if kind == "leaf" or (kind == "scalar" and not scope.allows_subqueries):
            return scope.leaf(self, is_amount)
        return getattr(self, f"{kind}_value")(scope, depth, is_amount)

    def arithmetic_value(self, scope, depth, _):
        left, right = self.value(scope, depth - 1, True), self.operand(scope, depth, True)
        operator = self.dice.pick("*+-")
        if self.dice.chance(0.3):
            left, right = right, left
        if operator == "*":
            return Value(f"{left.at(PRODUCT)} * {right.at(CONCAT)}", PRODUCT, float(left.size) * right.size,
                         left.grain * right.grain)
        return Value(f"{left.at(SUM)} {operator} {right.at(PRODUCT)}", SUM, left.size + right.size,
                     common_grain(left, right))

    def divided_value(self, scope, depth, _):
        left = self.value(scope, depth - 1, True)
        if self.dice.chance(0.3):
            right = scope.leaf(self, True)
            return Value(f"{left.at(PRODUCT)} {self.dice.pick('/%')} {right.at(CONCAT)}", PRODUCT,
                         left.size * float(right.grain) if right.grain else math.inf)
        divisor, finer = self.dice.pick([("/ 2", 2), ("/ 4.0", 4), ("/ 0", 1), ("% 3", 1), ("/ 100.0", 0), ("/ 3", 0),
                                         ("% 0", 1), ("/ 0.0", 1)])
        return Value(f"{left.at(PRODUCT)} {divisor}", PRODUCT, left.size, left.grain * finer)

    def case_value(self, scope, depth, is_amount):
        dice = self.dice
        results = [self.value(scope, depth - 1, is_amount)]
        if dice.chance(0.4):
            subject = scope.leaf(self, False)
            sql = f"CASE {subject.sql} WHEN {self.comparand(subject)} THEN {results[0].sql}"
        else:
            sql = f"CASE WHEN {self.condition(scope, depth - 1).sql} THEN {results[0].sql}"
            if dice.chance(0.2):
                results.append(self.operand(scope, depth, is_amount))
                sql += f" WHEN {self.condition(scope, 0).sql} THEN {results[-1].sql}"
        if dice.chance(0.75):
            is_mirrored = dice.chance(0.3)
            results.append(results[0].written(f"-{results[0].at(ATOM)}") if is_mirrored
                           else self.operand(scope, depth, is_amount))
            sql += f" ELSE {results[-1].sql}"
        return one_among(sql + " END", *results)

    def either_value(self, scope, depth, is_amount):
        left, right = self.value(scope, depth - 1, is_amount), self.operand(scope, depth, is_amount)
        function = self.dice.pick(["coalesce", "ifnull", "nullif", "max", "min", "iif"])
        test = f"{self.condition(scope, 0).sql}, " if function == "iif" else ""
        return one_among(f"{function}({test}{left.sql}, {right.sql})", left, right)

    def signed_value(self, scope, depth, is_amount):
        inner = self.value(scope, depth - 1, is_amount)
        form = self.dice.pick(["-{}", "+{}", "({})", "abs({})" if inner.size < 2**62 else "+{}"])
        return inner.written(form.format(inner.at(ATOM)), UNARY)

    def same_size_value(self, scope, depth, is_amount):
        inner = self.value(scope, depth - 1, is_amount)
        if self.dice.chance(0.15):
            return Value(f"round({inner.sql}, {self.dice.pick('12')})", ATOM, inner.size + 1, 0, inner.samples)
        return inner.written(self.dice.pick(SAME_SIZE_FUNCTIONS).format(inner.sql))

    def text_value(self, scope, depth, _):
        inner = self.value(scope, depth - 1)
        return Value(self.dice.pick(TEXT_FUNCTIONS).format(inner.sql), samples=inner.samples + ["'a'", "'A'", "'2026'"],
                     is_text=True)

    def whole_value(self, scope, depth, _):
        return Value(self.dice.pick(WHOLE_FUNCTIONS).format(self.value(scope, depth - 1).at(SUM)), PRODUCT, 2**21, 1)

    def truth_value(self, scope, depth, _):
        inner = self.condition(scope, depth - 1)
        return inner if inner.size == 1 and not inner.sql.isdigit() else truth_value(f"NOT {inner.at(NOT)}", NOT)

    def collated_value(self, scope, depth, _):
        inner = self.value(scope, depth - 1)
        return inner.written(f"{inner.at(UNARY)} COLLATE {self.dice.pick(COLLATIONS)}", COLLATE)

    def joined_value(self, scope, depth, _):
        left, right = self.value(scope, depth - 1), self.operand(scope, depth, False)
        return Value(f"{left.at(CONCAT)} || {right.at(COLLATE)}", CONCAT, is_text=True)

    def chain_value(self, scope, *_):
        """Operators with no parentheses, which precedence alone groups."""
        sql = scope.leaf(self, False).at(ATOM)
        for _ in range(2 + self.dice.below(2)):
            sql += f" {self.dice.pick(OPERATORS)} {self.operand(scope, 0, False).at(ATOM)}"
        return Value(sql, OR)

    def guarded_value(self, scope, *_):
        return Value(self.dice.pick(GUARDED).format(scope.leaf(self, False).at(ATOM)))

    def comparand(self, value):
        """A literal that the value often equals, sometimes in another type."""
        sample = self.dice.pick(value.samples)
        if not self.dice.chance(0.2):
            return self.maybe_bound(sample)
        if self.dice.chance(0.4) and sample[0] not in "'x":
            return f"'{sample}'"
        return self.maybe_bound(self.dice.pick(ODD_LITERALS))

    def condition(self, scope, depth=2):
        kind = self.dice.pick(CONDITIONS)
        if (depth <= 0 and kind in ("both", "one_of", "negated", "subquery")) or (
                kind == "subquery" and not scope.allows_subqueries):
            kind = "with_literal"
        return getattr(self, f"{kind}_condition")(scope, depth)

    def subject(self, scope, depth):
        return self.value(scope, depth) if self.dice.chance(0.3) else scope.leaf(self, False)

    def maybe_not(self):
        return "NOT " if self.dice.chance(0.3) else ""

    def with_literal_condition(self, scope, depth):
        subject = self.subject(scope, depth)
        sides = [subject.at(BITS), self.comparand(subject)]
        if self.dice.chance(0.12):
            sides.reverse()
        return truth_value(f" {self.dice.pick(COMPARISONS)} ".join(sides), EQUALITY)

    def with_value_condition(self, scope, depth):
        left = self.subject(scope, depth)
        right = self.value(scope, depth - 1, not left.is_text)
        return truth_value(f"{left.at(BITS)} {self.dice.pick(COMPARISONS)} {right.at(BITS)}", EQUALITY)

    def null_condition(self, scope, depth):
        test = self.dice.pick(["IS NULL", "IS NOT NULL", "IS NOT NULL", "ISNULL", "NOTNULL", "NOT NULL", "IS TRUE",
                               "IS NOT FALSE"])
        return truth_value(f"{self.subject(scope, depth).at(BITS)} {test}", EQUALITY)

    def shielded(self, subject, scope):
        """Left of IN, SQLite converts a value that it has at hand in place, so that the result shows that too."""
        is_at_hand = scope.is_grouped or scope.is_for_keys or subject.is_computed
        return subject.written(f"ifnull({subject.sql}, NULL)") if is_at_hand else subject

    def among_condition(self, scope, depth):
        subject = self.subject(scope, depth)
        subject = subject if subject.is_text else self.shielded(subject, scope)
        entries = [self.comparand(subject) for _ in range(self.dice.pick([1, 2, 2, 3, 3, 6, 0]))]
        if self.dice.chance(0.1):
            entries.append(scope.leaf(self, False).sql)
        if not entries:  # SQLite folds this into a constant, and forgets an aggregate in it
            return truth_value(f"{subject.at(BITS)} IS NULL OR 1 {self.maybe_not()}IN ()", OR)
        return truth_value(f"{subject.at(BITS)} {self.maybe_not()}IN ({', '.join(entries)})", EQUALITY)

    def between_condition(self, scope, depth):
        subject = self.subject(scope, depth)
        low, high = sorted([self.comparand(subject), self.comparand(subject)])
        return truth_value(f"{subject.at(BITS)} {self.maybe_not()}BETWEEN {low} AND {high}", EQUALITY)

    def like_condition(self, scope, depth):
        subject, dice = self.subject(scope, depth).at(BITS), self.dice
        operator = dice.pick(["LIKE"] * 7 + ["GLOB", "GLOB", "REGEXP"])
        test = f"{operator} {self.maybe_bound(dice.pick(PATTERNS[operator]))}"
        subject = f"CAST({subject} AS TEXT)" if operator == "REGEXP" else subject
        return truth_value(f"{subject} {self.maybe_not()}{test}", EQUALITY)

    def both_condition(self, scope, depth):
        return truth_value(" AND ".join(self.condition(scope, depth - 1).at(AND) for _ in range(2)), AND)

    def one_of_condition(self, scope, depth):
        return truth_value(" OR ".join(self.condition(scope, depth - 1).sql for _ in range(2)), OR)

    def negated_condition(self, scope, depth):
        return truth_value(f"NOT {self.condition(scope, depth - 1).at(NOT)}", NOT)

    def bare_condition(self, scope, depth):
        return self.subject(scope, depth)

    def constant_condition(self, scope, _):
        constant = self.dice.pick(["1", "1 = 1", "NULL", "'a' < 'b'", "random() IS NOT NULL", "1 = 0"])
        return truth_value(f"{constant} {self.dice.pick(['AND', 'OR'])} {self.condition(scope, 0).at(AND)}", OR)

    def row_condition(self, scope, _):
        left, right = scope.leaf(self, False), scope.leaf(self, False)

        def row():
            return f"({self.comparand(left)}, {self.comparand(right)})"

        test = (f"{self.maybe_not()}IN (VALUES {row()}, {row()})" if self.dice.chance(0.4)
                else f"{self.dice.pick(COMPARISONS)} {row()}")
        return truth_value(f"({left.sql}, {right.sql}) {test}", EQUALITY)

    def summand(self, scope, is_good):
        for depth in (2, 1, 0, 0):
            value = self.value(scope, depth, True)
            if is_good(value):
                return value
        return truth_value(f"{value.at(BITS)} IS NOT NULL", EQUALITY)

    def call(self, function, argument, scope):
        distinct = self.dice.pick(["DISTINCT ", "DISTINCT ", "DISTINCT ", "ALL "]) if self.dice.chance(
            0.4 if function == "count" else 0.08) and argument != "*" else ""
        only = f" FILTER (WHERE {self.condition(scope, 1).sql})" if self.dice.chance(0.12) else ""
        return f"{function}({distinct}{argument}){only}"

    def aggregate(self, scope):
        """One whose result does not depend on the order of the rows."""
        kind, rows = self.dice.pick(AGGREGATES), scope.rows
        if kind in ("count_all", "count"):
            argument = "*" if kind == "count_all" else self.subject(scope, 1).sql
            return Value(self.call("count", argument, scope), ATOM, rows, 1, ["1", "2", "0", "3", "5"])
        if kind == "extreme":
            value = self.subject(scope, 2)
            return value.written(self.call(self.dice.pick(["max", "min"]), value.sql, scope))
        if kind == "rare":
            form = self.dice.pick(["count()", "count(1)", "sum(1)", "count(DISTINCT random())", "sum(NULL)", "max(2)",
                                   "length(group_concat(quote({})))", "json_array_length(json_group_array(hex({})))",
                                   "sum(0.5)", "count(NULL)", "avg(2)"])
            return Value(form.format(scope.leaf(self, False).sql), ATOM, rows * 100, 2)
        if kind == "odp_sum":
            value = self.summand(scope, lambda value: value.name not in (None, "PARTY") and value.size < 1000 and (
                value.grain or value.name in ("PRICE", "RATE")))
            return Value(self.call(kind, value.sql, scope), ATOM, value.size * rows, value.grain)
        value = self.summand(scope, lambda value: value.adds_exactly(rows))
        if kind == "statistic":
            function = self.dice.pick(["median", "stddev", "stddev_pop"])
            return Value(self.call(function, f"{value.at(SUM)} + 0", scope), ATOM, value.size * 2, 0, value.samples)
        if kind == "avg":
            return Value(self.call(kind, value.sql, scope), ATOM, value.size, 0, value.samples)
        return Value(self.call(kind, value.sql, scope), ATOM, value.size * rows, value.grain, value.samples)

    def rough_aggregate(self, scope):
        """A sum that may differ in its last digits, or fail. Returns it, and the difference that is allowed."""
        columns = [column for column in scope.columns if column.name in ("BIG", "LOW")]
        if columns and self.dice.chance(0.3):
            # Each of these columns has one sign, so whether its sum overflows does not depend on the order.
            function = self.dice.pick(["sum", "sum", "total", "avg", "odp_sum"])
            form = self.dice.pick(["{}", "{}", "abs({})", "{} / 4"])
            return Value(self.call(function, form.format(self.dice.pick(columns).sql), scope)), 0
        value = self.summand(scope, lambda value: value.size < 1e8 and not value.grain)
        return Value(self.call(self.dice.pick(["sum", "sum", "total", "avg"]), value.sql, scope)), value.size * 1e-12
