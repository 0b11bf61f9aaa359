"""Random filters, and what each of them means."""
import operator
from decimal import Decimal
from typing import NamedTuple

COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
EXPRESSIONS = {
    "DOC": [(">=", "D005"), ("=", "D003..D018"), ("=", "D00*", "D02*", "E*"), ("!=", "D01*"), ("<", "D5")],
    "POS": [("=", "1", "2"), (">", "1")],
    "ST": [("=", "open"), ("=", "open", "paid"), ("!=", "paid"), ("!=", "h*")],
    "CUR": [("=", "EUR")],
    "NET": [(">=", "100"), ("<", "500000.50"), ("=", "-400000..700000")],
    "DAY": [("=", "2026-01*", "2026-03*"), (">=", "2026-01-20"), ("=", "", "2026-02-01..2026-03-31")],
    "NUM": [("=", "3..17"), ("<=", "12"), ("!=", "7")],
    "QTY": [(">", "3"), ("=", "1..5", "12")],
    "UPDMOD": [("!=", "D")],
}


def like(value, operand):
    """The operand in the type of the value. The fields whose texts start with 0 are those of digits."""
    if not isinstance(value, str):
        return Decimal(operand)
    return operand.zfill(len(value)) if value.isdigit() and value.startswith("0") else operand


def is_listed(value, item):
    if value in (None, "") or not item:
        return value in (None, "") and not item
    if item.endswith("*"):
        return value.startswith(item[:-1])
    low, _, high = item.partition("..")
    return like(value, low) <= value <= like(value, high or low)


class Filter(NamedTuple):
    field: str
    relation: str
    items: tuple

    def __str__(self):
        return f"{self.field}{self.relation}{','.join(self.items)}"

    def accepts(self, value):
        if self.relation in COMPARISONS:
            return value is not None and COMPARISONS[self.relation](value, like(value, self.items[0]))
        return any(is_listed(value, item) for item in self.items) == (self.relation == "=")


def random_filters(choose, fields):
    names = [name for name in [*EXPRESSIONS, "ST", "ST", "ST", "ST", "DOC"] if name in fields]
    chosen = {name: choose.choice(EXPRESSIONS[name]) for name in choose.sample(names, choose.choice([1, 1, 1, 2]))}
    return tuple(Filter(name, relation, tuple(items)) for name, (relation, *items) in chosen.items())


def passes(filters, row, fields):
    return all(each.accepts(row.value(fields[each.field])) for each in filters)
