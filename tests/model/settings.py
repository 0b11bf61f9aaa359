"""A table's settings: how they are typed, which fields they call for, and which of them the tool may refuse."""
from typing import NamedTuple

from source import USUAL_RECORD_MODES

OFFLINE_OPTIONS = {"page_size", "every", "ignore_unexpected", "differences"}
INTERVALS_MS = {"10s": 10_000, "1d": 86_400_000}


class Settings(NamedTuple):
    fields: tuple = ()
    filter: tuple = ()
    load_filter: tuple = ()
    filter_in_sap: bool = False
    key: tuple = ()
    apply: str = ""
    sum: tuple = ()
    differences: bool = False
    record_mode: str = ""
    ignore_unexpected: bool = False
    dates_as_text: bool = False
    page_size: int = 0
    every: str = ""

    @property
    def mode(self):
        return self.apply or "upsert"

    @property
    def filtered_fields(self):
        return {each.field for each in self.filter + self.load_filter}

    @property
    def needed_fields(self):
        key = () if self.mode == "append" else self.key
        return {*key, *self.sum, *self.filtered_fields, self.record_mode} - {"", "none"}

    def differing(self, other):
        return {option for option, ours, theirs in zip(self._fields, self, other) if ours != theirs}

    def arguments(self, options):
        words = []
        for option, value in self._asdict().items():
            flag = "--" + option.replace("_", "-")
            if option not in options:
                continue
            if not value:
                words += ["--unset", flag[2:]]
            elif option in ("filter", "load_filter"):
                words += [word for each in value for word in (flag, str(each))]
            else:
                words += [flag] if value is True else [flag, ",".join(value) if type(value) is tuple else str(value)]
        return words

    def as_json(self):
        """As odp_tables.settings has them."""
        values = self._replace(every=INTERVALS_MS.get(self.every))._asdict()
        return {option.replace("_", "-"): [str(item) for item in value] if type(value) is tuple else value
                for option, value in values.items() if value}


class Config(NamedTuple):
    """All that `add` and `set` decide."""
    name: str
    storage: str
    settings: Settings


def amounts(fields):
    return [name for name, field in fields.items() if field.kind == "amount"]


def currency(names):
    return {"CUR"} if "NET" in names or "TAX" in names else set()


def record_mode(source, settings, loaded_at):
    """The field that the tool takes for the record mode, or None."""
    if settings.record_mode:
        return None if settings.record_mode == "none" else settings.record_mode
    fields = source.versions[loaded_at].fields
    return next((name for name in USUAL_RECORD_MODES if name in fields and source.has_delta), None)


def summed(source, settings, fields):
    marked = amounts(fields) if source.marks_measures else []
    if not settings.sum:
        return [name for name in marked if name in (settings.fields or fields)]
    return [name for name in fields
            if name in settings.sum or (source.has_delta and name in marked and name in settings.fields)]


class Layout(NamedTuple):
    columns: set
    key: set  # empty for an append table
    summed: list


def layout(source, settings, loaded_at, shape):
    """The fields of the version `shape` that a table must have."""
    fields, sap_key = source.versions[shape].fields, source.sap_key(shape)
    mode = record_mode(source, settings, loaded_at)
    totals = summed(source, settings, fields) if settings.mode == "sum" else []
    key = set() if settings.mode == "append" else set(settings.key or sap_key)
    is_sum = settings.mode == "sum"
    # Without delta there are no differences, so an amount that SAP does not mark is a field like any other.
    unsummed = set(amounts(fields)) - set(totals) if is_sum and (source.has_delta or source.marks_measures) else set()
    columns = {*(settings.fields or set(fields) - unsummed), *settings.filtered_fields, mode, *totals}
    columns = (columns | key | (set() if is_sum else set(sap_key)) | currency(columns & set(fields))) & set(fields)
    if is_sum:
        key = (key or columns - unsummed - {mode, *totals}) | currency(totals)
    return Layout(columns, key, totals)


def objections(source, settings):
    """Yields each documented reason for which the tool may refuse these settings."""
    fields = source.latest.fields
    mode, amount_names = record_mode(source, settings, source.now), set(amounts(fields))
    if not {*settings.needed_fields, *settings.key, *settings.fields} <= set(fields):
        yield "a field that SAP does not have"
    if settings.mode == "upsert" and not settings.key and not source.sap_key(source.now):
        yield "no real key"
    if settings.mode != "sum" and settings.sum:
        yield "--sum on another kind of table"
    if settings.mode != "append" and source.has_delta and mode and set(settings.key) & {mode, *amount_names}:
        yield "a key that reversals change"
    if settings.dates_as_text and "DAY" in settings.filtered_fields:
        yield "a filter on a date that is text"
    filtered = {each.field for each in settings.filter}
    if settings.mode != "upsert" and source.has_delta and filtered & {mode, *amount_names}:
        yield "a filter that would lose reversals"
    if settings.mode != "sum":
        return
    totals = set(summed(source, settings, fields))
    if not totals:
        yield "nothing to sum"
    named_measures = amount_names if source.marks_measures else set()  # one that a setting names is summed too
    if (totals | named_measures) & {*settings.filtered_fields, *settings.key}:
        yield "a total in a filter or the key"
    if source.has_delta and (amount_names - totals) & {*settings.fields, *settings.filtered_fields, *settings.key}:
        yield "an amount that is kept and not summed"
    if not settings.key and not layout(source, settings, source.now, source.now).key:
        yield "nothing to sum by"
