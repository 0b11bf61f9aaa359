"""A random SAP source. It changes the simulator's table, and remembers every version that the table has had."""
from decimal import Decimal
from typing import NamedTuple

WHOLE_ROWS = ("cdc", "after_images")
DIFFERENCES = ("additive", "additive_counted")
PROCESSES = ["cdc"] * 4 + ["abr"] * 3 + ["none"] * 3 + ["additive", "additive", "additive_counted", "after_images"]
USUAL_RECORD_MODES = ("ROCANCEL", "RECORDMODE", "UPDMOD")
STATUSES = ("open", "paid", "held")
UNPARSABLE = "abc"
ROWS_IN_A_BLOCK = 1024


class Field(NamedTuple):
    """`kind` is text, digits, date, integer, amount, mode (a true record mode) or letter (which only looks like one)"""
    name: str
    kind: str
    length: int = 0
    scale: int = 0
    added_at: int = 0  # the version that brought it
    initial: object = None  # what the rows of that version got

    @property
    def declared(self):
        return {"digits": f"Numc({self.length})", "date": "Date", "integer": "Int32",
                "amount": f"Decimal({self.length},{self.scale})"}.get(self.kind, f"String({self.length})")

    def respell(self, value):
        """A value of an earlier version, as the field spells it now."""
        if self.kind == "digits":
            return value.zfill(self.length)
        return str(value) if self.kind == "text" else value


class Row(NamedTuple):
    id: int  # stays through all changes, also of the key
    values: dict
    changed_at: int = 0
    is_new: bool = False  # whether SAP's last record for it was an insert

    def value(self, field):
        value = self.values.get(field.name, field.initial)
        return value if value is None else field.respell(value)


class Version(NamedTuple):
    fields: dict
    identity: tuple  # the fields that identify a row, whether or not SAP declares them
    rows: dict
    changes: tuple = ()  # the old and the new Row of each change that led here; None for an insert or a delete
    alteration: tuple = ()  # or the kind and the field of the change of structure that did
    shape: int = 0  # the version of the last alteration


def stored(value):
    return str(value) if isinstance(value, Decimal) else value


def is_yen(values, name):
    return name in ("NET", "TAX") and values["CUR"] == "JPY"


def with_whole_yen(values):
    """They are odd, so that each one proves the form that SAP sends."""
    return {name: Decimal(int(value) | 1) if is_yen(values, name) else value for name, value in values.items()}


def values_of(row, names):
    return tuple(row.values.get(name) for name in names)


class Source:
    def __init__(self, sim, table, choose, switches, is_large, has_yen):
        self.sim, self.table, self.choose, self.switches = sim, table, choose, switches
        self.process = choose.choice(PROCESSES)
        self.has_delta = self.process != "none"
        self.key_form = choose.choice(["declared"] * 7 + ["all", "none", "generated"])
        self.marks_measures = choose.random() < 0.65
        self.reads_setup_tables = self.has_delta and choose.random() < 0.08
        self.is_untidy = choose.random() < 0.35  # its CODE changes and repeats, and its PRIO may not parse
        self.is_large = is_large
        self.has_yen = has_yen  # in place of dollars; its rows have true amounts, and its file SAP's internal form
        self.is_chain_in_doubt = False  # whether a subscription or a delta may have been lost
        self.last_id = 0
        fields = {field.name: field for field in self.first_fields()}
        is_cube = self.key_form != "declared" and self.process not in WHOLE_ROWS and choose.random() < 0.4
        identity = () if is_cube else choose.choice([("DOC",), ("DOC",), ("DOC", "POS")])
        self.versions = [Version(fields, identity, {})]
        for _ in range(choose.randint(1, 3) * ROWS_IN_A_BLOCK + 50 if self.is_large else choose.randint(3, 12)):
            row = self.new_row(self.latest.rows, changed_at=0)
            self.latest.rows[row.id] = row._replace(is_new=False)
        self.name = self.create()

    def __str__(self):
        return (f"{self.name}: {self.process}, key {self.key_form} {self.latest.identity}, {len(self.latest.rows)} "
                f"rows, {'' if self.marks_measures else 'no '}marked measures, fields {','.join(self.latest.fields)}")

    @property
    def now(self):
        return len(self.versions) - 1

    @property
    def latest(self):
        return self.versions[-1]

    def sap_key(self, at):
        return self.versions[at].identity if self.key_form == "declared" else ()

    def changes(self, after, through):
        return [change for version in self.versions[after + 1:through + 1] for change in version.changes]

    def alterations(self, after):
        return [version.alteration for version in self.versions[after + 1:] if version.alteration]

    def first_fields(self):
        choose = self.choose
        yield from (Field("DOC", "text", 6), Field("POS", "digits", 2), Field("CODE", "text", 8),
                    Field("ST", "text", 4), Field("CUR", "text", 3), Field("NET", "amount", 15, 2))
        optional = [Field("NAME", "text", 12), Field("DAY", "date"), Field("NUM", "digits", 3), Field("QTY", "integer"),
                    Field("TAX", "amount", 13, 2), Field("PRIO", "integer")]
        yield from (field for field in optional if choose.random() < 0.6)
        if self.has_delta and choose.random() < (0.8 if self.process == "abr" else 0.35):
            yield Field(choose.choice(["ROCANCEL", "ROCANCEL", "RECORDMODE", "STORNO"]), "mode", 1)
        if choose.random() < 0.25:
            yield Field(choose.choice(["UPDMOD", "UPDMOD", "FLAG"]), "letter", 1)

    def create(self):
        version = self.latest
        self.sim.create(self.table, ", ".join(f"{field.name} {field.declared}" for field in version.fields.values()))
        with self.sim.db:
            self.sim.db.execute("BEGIN IMMEDIATE")
            for field in version.fields.values():
                self.describe(field, version.identity)
            for row in version.rows.values():
                self.write(None, row)
        set_name = f"EntityOf2LIS_11_{self.table}" if self.reads_setup_tables else None
        return self.sim.describe(self.table, process=self.process, key_form=self.key_form, set_name=set_name)

    def describe(self, field, identity):
        role = {"mode": "record_mode", "amount": "measure" if self.marks_measures else None}.get(field.kind)
        self.sim.describe_field(self.table, field.name, type=field.declared, is_key=field.name in identity, role=role,
                                unit="CUR" if field.name in ("NET", "TAX") else None)

    def write(self, old, new):
        if not new:
            self.sim.db.execute(f"DELETE FROM {self.table} WHERE rowid = ?", (old.id,))
            return
        target, marks = f"(rowid, {', '.join(new.values)})", f"({new.id}{', ?' * len(new.values)})"
        self.sim.db.execute(f"UPDATE {self.table} SET {target} = {marks} WHERE rowid = {new.id}" if old
                            else f"INSERT INTO {self.table} {target} VALUES {marks}",
                            [stored(value.scaleb(-2) if is_yen(new.values, name) else value)
                             for name, value in new.values.items()])

    # Values

    def random_value(self, field):
        choose = self.choose
        if field.name == "DOC":
            return f"D{choose.randrange(90000 if self.is_large else 24):03}"
        if field.name in ("ST", "CUR"):
            return choose.choice(STATUSES if field.name == "ST" else ["EUR", "EUR", "JPY" if self.has_yen else "USD"])
        if field.name == "PRIO" and self.is_untidy and self.key_form == "declared" and choose.random() < 0.04:
            return UNPARSABLE
        if field.name in ("QTY", "PRIO"):
            return field.respell(choose.randint(1, 20))
        if field.kind == "amount":
            return Decimal(choose.randint(1, 10 ** (6 + field.scale)) * choose.choice([1, 1, -1])).scaleb(-field.scale)
        if field.kind == "digits":
            return field.respell(str(choose.randint(1, 3 if field.name == "POS" else 20)))
        if field.kind == "date":
            return None if choose.random() < 0.15 else f"2026-{choose.randint(1, 3):02}-{choose.randint(1, 28):02}"
        if field.kind in ("mode", "letter"):
            return choose.choice(["", "", "", "", "N", "D", "R", "X"]) if field.kind == "letter" else ""
        return f"{field.name[0].lower()}{choose.randrange(16 ** (field.length - 1)):x}"

    def is_free(self, values, rows, but=None):
        identity = self.latest.identity
        key = tuple(values[name] for name in identity)
        return not identity or not any(row.values[identity[0]] == key[0] and row.id != but
                                       and values_of(row, identity) == key for row in rows.values())

    def new_row(self, rows, changed_at):
        self.last_id += 1
        values = {name: self.random_value(field) for name, field in self.latest.fields.items()}
        if rows and self.choose.random() < 0.15 and not self.is_large:
            twin = self.choose.choice(list(rows.values())).values
            values |= twin if not self.latest.identity else {"CODE": twin["CODE"]} if self.is_untidy else {}
        is_known_free = self.is_large and not changed_at  # a search for each of so many rows would take seconds
        if is_known_free:
            values["DOC"] = f"D{self.last_id * 29:05}"
        elif not self.is_free(values, rows):
            values |= {"DOC": f"E{self.last_id:03}", "CODE": f"e{self.last_id}"}
        return Row(self.last_id, with_whole_yen(values), changed_at, is_new=True)

    def changed_row(self, old, rows):
        fields, identity = self.latest.fields, self.latest.identity
        names = [name for name in fields if name not in identity and (name != "CODE" or self.is_untidy)]
        names = self.choose.sample(names, self.choose.choice([0, 1, 1, 2])) + ["NET"] * (self.choose.random() < 0.7)
        names += ["ST"] * ("ST" in fields and "ST" not in identity and self.choose.random() < 0.3)  # to cross filters
        if identity and self.process != "after_images" and self.choose.random() < 0.08:
            names.append(self.choose.choice(identity))
        values = old.values | {name: self.random_value(fields[name]) for name in names}
        if not self.is_free(values, rows, but=old.id):
            values = old.values
        is_moved = any(values[name] != old.values[name] for name in identity)
        return Row(old.id, with_whole_yen(values), self.now + 1, is_new=is_moved and self.process == "cdc")

    def post(self):
        """One transaction in SAP, of a few rows; in a large table, at times of hundreds. Returns its story."""
        rows, changes = dict(self.latest.rows), []
        count = self.choose.choice([1, 3, 20, 300] if self.is_large else [1, 1, 2, 3, 4])
        is_wipe = not self.is_large and self.choose.random() < 0.004
        for _ in range(len(rows) if is_wipe else count):
            old = self.choose.choice(list(rows.values())) if rows else None
            action = "delete" if is_wipe else self.choose.choices(["insert", "update", "delete"], [3, 6, 2.5])[0]
            if action == "insert" or not old:
                old, new = None, self.new_row(rows, self.now + 1)
            elif action == "update" or self.process == "after_images":  # see exclusions.py
                new = self.changed_row(old, rows)
            else:
                new = None
                del rows[old.id]
            rows |= {new.id: new} if new else {}
            changes.append((old, new))
        with self.sim.db:
            self.sim.db.execute("BEGIN IMMEDIATE")
            for change in changes:
                self.write(*change)
        self.versions.append(self.latest._replace(rows=rows, changes=tuple(changes), alteration=()))
        return "; ".join(self.tell(*change) for change in changes[:6])

    def tell(self, old, new):
        if not old or not new:
            return f"{'insert' if new else 'delete'} {' '.join(map(str, (old or new).values.values()))}"
        differences = [f"{name} {old.values[name]} to {value}" for name, value in new.values.items()
                       if value != old.values[name]]
        return f"update {old.values['DOC']}/{old.values['POS']} {', '.join(differences)}"
