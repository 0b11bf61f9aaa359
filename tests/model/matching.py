"""Compares stored rows with expected ones, in which a cell may allow several values and a row may be optional."""
from collections import defaultdict
from typing import NamedTuple


class OneOf:
    def __init__(self, *values):
        self.values = values

    def __eq__(self, value):
        return value in self.values

    def __repr__(self):
        return "|".join(dict.fromkeys(map(str, self.values)))


class Anything(OneOf):
    def __eq__(self, _):
        return True

    def __repr__(self):
        return "*"


ANYTHING = Anything()


class Expected(NamedTuple):
    cells: tuple
    is_required: bool = True


def spell(cells):
    return "(" + ", ".join(map(str, cells)) + ")"


def unmatched(these, those, fit):
    """One of `these` that is left over when as many as can be are paired with one of `those` each; or None."""
    partners = {}

    def pair(this, tried):
        for at, that in enumerate(those):
            if at not in tried and fit(this, that):
                tried.add(at)
                if at not in partners or pair(partners[at], tried):
                    partners[at] = this
                    return True
        return False
    return next((this for this in these if not pair(this, set())), None)


def difference_of_sets(expected, rows):
    """In words; None if the rows are the expected ones, in any order."""
    loose = {at for each in expected for at, cell in enumerate(each.cells) if isinstance(cell, OneOf)}
    exact = [at for at in range(len(rows[0]) if rows else 0) if at not in loose]
    groups = defaultdict(lambda: ([], []))
    for each in expected:
        groups[tuple(each.cells[at] for at in exact)][0].append(each)
    for row in rows:
        groups[tuple(row[at] for at in exact)][1].append(row)
    problems = []
    for wanted, found in groups.values():
        if len(wanted) == len(found) and all(each.cells == row for each, row in zip(wanted, found)):
            continue
        if lacking := unmatched([each for each in wanted if each.is_required], found, lambda a, b: a.cells == b):
            problems.append(f"lacks {spell(lacking.cells)}")
        if surplus := unmatched(found, wanted, lambda row, each: each.cells == row):
            problems.append(f"has {spell(surplus)}")
    return "; ".join(problems[:3] + problems[3:][-3:]) or None


def difference_of_sequences(steps, rows):
    """Each step lists the runs of expected rows that may stand for it. None if the rows are those, in order."""
    reached = {0}
    for runs in steps:
        ends = set()
        for run in runs:
            places = reached
            for each in run:
                further = {at + 1 for at in places if at < len(rows) and each.cells == rows[at]}
                places = further if each.is_required else further | places
            ends |= places
        if not ends:
            found = " ".join(map(spell, rows[max(reached):][:2])) or "nothing"
            return f"has {found} in place of {' '.join(spell(each.cells) for each in runs[0])}"
        reached = ends
    return None if len(rows) in reached else f"has {spell(rows[max(reached)])} after the last record"
