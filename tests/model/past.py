"""Checks a mirror's history against the states that the oracle has passed."""
import json
import sqlite3
from collections import Counter, defaultdict

from matching import spell
from oracle import ARRIVAL, GENERATED
from reading import exact, read_contents
from source import UNPARSABLE

EMPTY = (None, "", UNPARSABLE)  # `changes` shows the text of a value that the table shows as NULL


def keyed(seen, columns):
    """Rows by key, in the way of `changes`: it lists no empty field, and this does not need the order of a key."""
    rows = (dict(zip(seen.contents.columns, row)) for row in seen.contents.rows)
    return {frozenset(Counter(row[name] for name in seen.key).items()):
            {name: row[name] for name in columns if row[name] not in EMPTY} for row in rows}


def check_same(what, found, wanted):
    assert found.columns == wanted.columns, f"{what} has the columns {found.columns} in place of {wanted.columns}"
    surplus, lacking = Counter(found.rows) - Counter(wanted.rows), Counter(wanted.rows) - Counter(found.rows)
    assert not surplus and not lacking, (f"{what} has {' '.join(map(spell, list(surplus)[:3]))} "
                                         f"in place of {' '.join(map(spell, list(lacking)[:3]))}")


def check_arrivals(before, after):
    """In an append table without delta, a row that has not changed keeps its number. A generated key is no data."""
    columns = [name for name in after.contents.columns if name not in (ARRIVAL, GENERATED)]

    def common(names):
        places = [after.contents.columns.index(name) for name in names]
        old, new = (Counter(tuple(row[at] for at in places) for row in each.contents.rows) for each in (before, after))
        return (old & new).total()
    assert common([ARRIVAL, *columns]) == common(columns), f"{after.name}: an unchanged row has another {ARRIVAL}"


class Past:
    def __init__(self):
        self.states = defaultdict(dict)  # by table and sync
        self.labels = {}
        self.newest = self.oldest = 0

    def note(self, sync, tables):
        assert sync >= self.newest, "the newest sync has gone"
        for table in (table for table in tables if table.seen.contents):
            states, seen = self.states[table], table.seen
            before = states[max(states)] if states else None
            if sync in states:
                check_same(f"{seen.name}, with no new sync,", seen.contents, before.contents)
            elif before and not table.source.has_delta and ARRIVAL in before.key & seen.key and (
                    before.contents.columns == seen.contents.columns and before.settings == seen.settings):
                check_arrivals(before, seen)
            states[sync] = seen
        self.newest = sync

    def kept(self, table):
        return [sync for sync in self.states[table] if sync >= self.oldest]

    def read(self, db, table, when):
        db.execute("DROP TABLE IF EXISTS temp.earlier")
        db.execute(f"CREATE VIRTUAL TABLE temp.earlier USING odp_asof({table.name}, '{when}')")
        return read_contents(db, "temp.earlier")

    def check_state(self, db, table, sync):
        for when in [sync, *(label for label, named in self.labels.items() if named == sync)]:
            check_same(f"{table.name} as of {when}", self.read(db, table, when), self.states[table][sync].contents)

    def check_pruned(self, db, table):
        for sync in [sync for sync in self.states[table] if sync < self.oldest][-1:]:
            try:
                self.read(db, table, sync)
            except sqlite3.Error:
                return
            raise AssertionError(f"{table.name} can be read as of {sync}, which is pruned")

    def check_changes(self, db, table, first, last):
        """The lines of `changes` lead from one state to the next, and none of them is idle."""
        before, after = self.states[table][first], self.states[table][last]
        lines = db.execute("SELECT sync, operation, key, field, old, new FROM odp_changes(?, ?) WHERE sync <= ?",
                           (table.name, first, last)).fetchall()
        redeclared = {field for _, operation, _, field, _, _ in lines if operation.endswith(" field")}
        if before.settings.get("dates-as-text") != after.settings.get("dates-as-text"):
            redeclared.add("DAY")
        columns = set(before.contents.columns) & set(after.contents.columns) - redeclared
        if any(len(keyed(each, ())) < len(each.contents.rows) for each in (before, after)):
            return  # two keys have the same values in another order
        rows = keyed(before, columns)
        for _, operation, key, field, old, new in lines:
            if field not in columns:
                continue
            line = f"`changes` of {table.name} after sync {first}: {operation} {key} {field} {old!r} to {new!r}"
            row = rows.setdefault(frozenset(Counter(map(exact, json.loads(key))).items()), {})
            assert old != new, f"{line} is no change"
            assert row.pop(field, None) == (None if old in EMPTY else exact(old)), f"{line} has the wrong old value"
            row |= {} if new in EMPTY else {field: exact(new)}
        found, wanted = ({key: row for key, row in each.items() if row} for each in (rows, keyed(after, columns)))
        assert found == wanted, (f"`changes` of {table.name} from sync {first} to {last} leads to " + str(
            [(found.get(key), wanted.get(key)) for key in found | wanted if found.get(key) != wanted.get(key)][:2]))

    def check(self, db, table, syncs):
        kept = self.kept(table)
        for sync in syncs:
            self.check_state(db, table, sync)
            if sync != kept[0]:
                self.check_changes(db, table, kept[kept.index(sync) - 1], sync)
        self.check_pruned(db, table)
