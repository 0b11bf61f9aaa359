"""The records that SAP sends for a change of a row, as docs/simulator.md lists them."""
from typing import NamedTuple

from source import Row, values_of

MARKS = {"insert": ("C", 1, ""), "before": ("U", -1, "X"), "after": ("U", 1, ""), "delete": ("D", -1, "D"),
         "reverse": ("D", -1, "R"), "difference": ("U", 0, "A")}


class Record(NamedTuple):
    kind: str
    row: Row  # whose values it has, apart from the amounts
    plus: Row = None  # its amounts are those of `plus`, less those of `minus`
    minus: Row = None

    def amount(self, field):
        return (self.plus.value(field) if self.plus else 0) - (self.minus.value(field) if self.minus else 0)


def marks(source, kind):
    """The change mode, the row count and the record mode."""
    switches = source.switches
    mode, count, letter = MARKS["insert" if kind == "difference" and source.process == "additive_counted" else kind]
    if mode == "D":
        count = switches["delete_counter"]
    if switches["record_mode"] == "new_images" and kind == "insert":
        letter = "N"
    if switches["record_mode"] == "field_only" and kind in ("before", "reverse"):
        mode, count = "U", 1
    if mode != "D":
        count = 0 if switches["delta_counter"] == "zero" else count
        mode = {"updates": "U", "blank": ""}.get(switches["delta_mode"], mode)
    return ("Z" if switches["delta_mode"] == "unknown" else mode, count,
            "" if switches["record_mode"] == "odq_only" else letter)


def forms(source, old, new, since):
    """The runs of records that may tell of a change. Which of them SAP sends can depend on its structure by then."""
    if source.process in ("additive", "additive_counted"):
        parts = [Record("difference", old, minus=old)] * bool(old) + [Record("difference", new, new)] * bool(new)
        return [parts] + [[Record("difference", new, new, old)]] * bool(old and new)
    if not old:
        return [[Record("insert", new, new)]]
    if source.process == "abr":
        return [[Record("before", old, minus=old), Record("after", new, new)] if new
                else [Record("reverse", old, minus=old)]]
    if not new:
        return [[Record("delete", old, old)]]
    identities = {version.identity for version in source.versions[since:]}
    stays = {source.process == "after_images" or values_of(old, key) == values_of(new, key) for key in identities}
    return [[Record("after", new, new)] if each else [Record("delete", old, old), Record("insert", new, new)]
            for each in stays]


def kinds_sent(source, after):
    return {record.kind for old, new in source.changes(after, source.now)
            for run in forms(source, old, new, after) for record in run}
