"""What a table must hold. It is worked out from the source's versions and from settings, and from nothing else."""
import calendar
from collections import defaultdict
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import records
from filters import passes
from matching import ANYTHING, Expected, OneOf, difference_of_sequences, difference_of_sets
from settings import Settings, currency, layout
from source import UNPARSABLE, USUAL_RECORD_MODES, WHOLE_ROWS

ARRIVAL, CHANGE_MODE, ROW_COUNT = "odp_seq", "odp_mode", "odp_count"
GENERATED = "ID"  # the key that the simulator makes up, which numbers the rows of each reply


def without(row, place):
    return row[:place] + row[place + 1:]


def as_sap_spells(date):
    return f"/Date({calendar.timegm((*map(int, date.split('-')), 0, 0, 0)) * 1000})/"


class Basis(NamedTuple):
    """What a table's rows rest on. Each number is a version of the source."""
    settings: Settings
    loaded_at: int
    position: int
    shape: int  # whose structure the table has
    converted_at: int  # when a sum or append table took its first rows: at its load, or from an upsert table
    chosen_at: int  # when --fields was last given
    filled: tuple = ()  # each field that `set` has filled from a snapshot, with when
    was_narrowed: bool = False  # whether the subscription began with a choice of fields


class Oracle:
    def __init__(self, source, basis, columns):
        self.source, self.basis, self.settings = source, basis, basis.settings
        self.columns = [name for name in columns if name != ARRIVAL]
        self.arrival = columns.index(ARRIVAL) if ARRIVAL in columns else None
        self.fields = source.versions[basis.shape].fields
        self.layout = layout(source, basis.settings, basis.loaded_at, basis.shape)
        self.repeats = source.switches["first_delta_repeats"] if source.has_delta else 0
        self.history = {}

    def difference(self, key, rows):
        """Says how a table with these columns, key and rows is wrong; or None."""
        return self.difference_of_columns(key) or getattr(self, f"difference_of_{self.settings.mode}")(rows)

    # Columns

    @cached_property
    def dropped(self):
        """The fields that SAP has dropped and that may still have a column."""
        last_seen = {name: at for at in range(self.basis.shape) for name in self.source.versions[at].fields}
        return {name for name, at in last_seen.items() if name not in self.fields and (
            not self.settings.fields or name in {*self.settings.fields, *self.settings.needed_fields}
            or at >= self.basis.chosen_at)}

    def difference_of_columns(self, key):
        if not (self.settings._replace(sum=(), load_filter=()).needed_fields <= set(self.fields)
                and self.settings.filtered_fields <= set(self.source.versions[self.basis.loaded_at].fields)):
            return "has settings that need a field which SAP has dropped"
        optional = self.dropped | (set() if self.settings.record_mode else set(USUAL_RECORD_MODES) & set(self.fields))
        optional |= {CHANGE_MODE, ROW_COUNT} if self.settings.mode == "append" else set()
        optional |= {GENERATED} if self.source.key_form == "generated" else set()
        optional |= currency(self.dropped)
        if not self.layout.columns <= set(self.columns) <= self.layout.columns | optional:
            return f"has the columns {self.columns} in place of {sorted(self.layout.columns)}"
        if key != (self.layout.key or {ARRIVAL}):
            return f"has the key {sorted(key)} in place of {sorted(self.layout.key)}"
        return None

    # Cells

    def shown(self, field, value):
        if value == UNPARSABLE and self.settings.ignore_unexpected:
            return None
        if field.kind == "date" and value and self.settings.dates_as_text:
            return as_sap_spells(value)
        return OneOf(None) if value == UNPARSABLE else value

    def value(self, row, name):
        return self.shown(self.fields[name], row.value(self.fields[name]))

    def past_values(self, row, name):
        """All that a dropped field has held in this row, or in one that no client could tell from it."""
        telling = sorted(self.layout.key or self.source.sap_key(self.basis.shape) or self.layout.columns)
        earlier_key = sorted(self.source.sap_key(self.basis.shape) or telling)  # before any set --key

        def marks_of(each):
            return each.id, *(tuple(each.value(self.fields[column]) for column in key)
                              for key in (telling, earlier_key))
        if name not in self.history:
            self.history[name] = defaultdict(set)
            for at, version in enumerate(self.source.versions):
                images = version.rows.values() if at == version.shape else [new for _, new in version.changes if new]
                for image in images if name in version.fields else ():
                    value = self.shown(version.fields[name], image.values[name])
                    for mark in marks_of(image) if not isinstance(value, OneOf) else ():
                        self.history[name][mark].add(value)
                        if version.fields[name].kind == "date" and value:  # it keeps the spelling that it had then
                            self.history[name][mark] |= {image.values[name], as_sap_spells(image.values[name])}
        return [value for mark in marks_of(row) for value in self.history[name][mark]]

    def dropped_cell(self, row, name):
        first = self.source.versions[0].fields.get(name)
        is_made_up = name == GENERATED or (first and first.kind == "mode")
        return ANYTHING if is_made_up else OneOf(None, *self.past_values(row, name))

    @cached_property
    def ahead(self):
        """The fields that a snapshot may have filled with values that are newer than the position."""
        versions = self.source.versions[self.basis.position + 1:self.basis.shape + 1]
        return ({version.alteration[1] for version in versions if version.alteration[:1] in (("add",), ("repad",))}
                | {name for name, at in self.basis.filled if at > self.basis.position})

    def cell(self, row, name):
        """Of a row that stands for itself, and is neither a total nor a record."""
        field = self.fields.get(name)
        if not field:
            return self.dropped_cell(row, name)
        value, filled_at = self.value(row, name), dict(self.basis.filled).get(name, 0)
        if field.kind == "mode":
            is_new = row.is_new and row.changed_at > self.basis.loaded_at
            value = records.marks(self.source, "insert")[2] if is_new else ""
            value = OneOf(value, "") if self.repeats or filled_at else value
        if name in self.layout.key:
            return value
        if name in self.ahead:
            later = [version.rows.get(row.id) for version in self.source.versions[self.basis.position:]]
            if all(each and each.changed_at == row.changed_at for each in later):
                return OneOf(value, None) if field.added_at > self.basis.loaded_at else value
            return ANYTHING
        is_older = max(self.basis.loaded_at, row.changed_at, filled_at) < field.added_at
        return OneOf(value, None) if is_older else value

    # Rows

    def is_kept(self, row):
        """Whether the filter lets it in, and no named record mode takes it out."""
        is_marked = row.values.get(self.settings.record_mode) in ("X", "D", "R")
        return not is_marked and passes(self.settings.filter, row, self.fields)

    def held(self, at):
        """Each row that an upsert table has at that version, and whether it must."""
        loaded = self.source.versions[self.basis.loaded_at]
        for row in self.source.versions[at].rows.values():
            is_due = row.changed_at > self.basis.loaded_at or passes(self.settings.load_filter, loaded.rows[row.id],
                                                                     loaded.fields)
            if (is_due or self.repeats) and self.is_kept(row):
                yield row, is_due

    def difference_of_upsert(self, rows):
        return difference_of_sets([Expected(tuple(self.cell(row, name) for name in self.columns), is_due)
                                   for row, is_due in self.held(self.basis.position)], rows)

    # Totals

    def groups(self):
        """For each key of a sum table, the rows that were added (1) and taken away (-1)."""
        basis, groups = self.basis, defaultdict(list)
        parts = [(row, 1) for row, _ in self.held(basis.converted_at)]
        parts += [(row, sign) for change in self.source.changes(basis.converted_at, basis.position)
                  for row, sign in zip(change, (-1, 1)) if row and self.is_kept(row)]
        for row, sign in parts:
            groups[tuple(row.value(self.fields[name]) for name in self.layout.key)].append((row, sign))
        return groups.values()

    def total_cell(self, parts, name):
        field, (last, sign) = self.fields.get(name), parts[-1]
        if not field or field.kind == "mode":
            return ANYTHING
        if name in self.layout.summed:
            total = sum(row.value(field) * sign for row, sign in parts)
            return OneOf(total, None) if field.added_at > self.basis.loaded_at else total
        identity = self.source.versions[self.basis.shape].identity
        if name in self.layout.key or (identity and self.layout.key >= set(identity) and sign > 0):
            return self.cell(last, name)
        return OneOf(*(self.cell(row, name) for row, _ in parts), *[None] * (field.added_at > self.basis.loaded_at))

    def difference_of_sum(self, rows):
        """A group whose totals are zero may be there or not."""
        expected, places = [], [self.columns.index(name) for name in self.layout.summed]
        for parts in self.groups():
            cells = tuple(self.total_cell(parts, name) for name in self.columns)
            expected.append(Expected(cells, any(not isinstance(cells[at], OneOf) and cells[at] for at in places)))
        return difference_of_sets(expected, rows)

    # Records

    def has_keys_only(self, record):
        return record.kind in ("delete", "reverse") and self.source.switches["deletes"] != "full"

    def record_cell(self, record, name, at):
        mode, count, letter = records.marks(self.source, record.kind)
        if self.has_keys_only(record) and self.settings.filter:  # it may be recorded as a row that leaves
            mode, count = OneOf(mode, "D"), OneOf(count, -1)
        if name in (CHANGE_MODE, ROW_COUNT):
            return mode if name == CHANGE_MODE else count
        field, versions = self.fields.get(name), self.source.versions
        if self.has_keys_only(record) and any(name not in version.identity for version in versions[at:]):
            return ANYTHING
        if not field:
            was_amount = any(version.fields[name].kind == "amount" for version in self.source.versions
                             if name in version.fields)
            return ANYTHING if was_amount else self.dropped_cell(record.row, name)
        if at < field.added_at:
            return ANYTHING if field.kind == "amount" else OneOf(None, field.initial)
        return {"mode": letter, "amount": field.kind == "amount" and record.amount(field)}.get(
            field.kind, self.value(record.row, name))

    def leaving(self, row, is_required):
        """The record by which an append table tells that a row no longer matches its filter."""
        def cell(name):
            field = self.fields.get(name)
            if name in self.source.sap_key(self.basis.shape) or name == CHANGE_MODE:
                return "D" if name == CHANGE_MODE else self.value(row, name)
            return None if field and field.kind == "amount" and not self.settings.filter_in_sap else ANYTHING
        return Expected(tuple(map(cell, self.columns)), is_required)

    def expected_run(self, run, old, at):
        for record in run:
            cells = tuple(self.record_cell(record, name, at) for name in self.columns)
            if self.is_kept(record.row):
                yield Expected(cells, not (self.has_keys_only(record) and self.settings.load_filter))
            elif self.has_keys_only(record):
                yield Expected(cells, is_required=False)  # it lacks the fields that the filter would judge
            else:
                is_leaving = record.kind == "after" and self.source.process in WHOLE_ROWS and self.is_kept(old)
                yield self.leaving(record.row, is_leaving and not self.settings.load_filter)

    def expected_steps(self):
        for at in range(self.basis.converted_at, self.basis.position + 1):
            version = self.source.versions[at]
            for old, new in version.changes if at > self.basis.converted_at else ():
                yield [list(self.expected_run(run, old, at)) for run in records.forms(self.source, old, new, at)]
            if self.repeats:
                first_rows = islice(filter(self.is_kept, version.rows.values()), self.repeats)
                yield [[Expected(tuple(self.record_cell(records.Record("after", row, row), name, at)
                                       for name in self.columns), is_required=False) for row in first_rows]]

    def difference_of_append(self, rows):
        """The rows of its load in any order, and then every record in SAP's order."""
        rows = [without(row, self.arrival) for row in sorted(rows, key=lambda row: row[self.arrival])]
        loaded = [Expected(tuple({CHANGE_MODE: OneOf("C", ""), ROW_COUNT: OneOf(0, 1)}.get(name) or self.cell(row, name)
                                 for name in self.columns), is_due)
                  for row, is_due in self.held(self.basis.converted_at)]
        if not self.source.has_delta:
            return difference_of_sets(loaded, rows)
        steps, due = list(self.expected_steps()), sum(each.is_required for each in loaded)
        problems = [difference_of_sets(loaded, rows[:count]) or difference_of_sequences(steps, rows[count:])
                    for count in range(due, min(len(loaded), due + self.repeats) + 1)]
        return problems[0] if all(problems) else None
