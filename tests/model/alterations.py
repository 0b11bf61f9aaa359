"""Changes of a source's structure. None of them sends a delta. Each returns False where it does not apply."""
from decimal import Decimal

from source import Field, Version, stored, values_of


def record(source, kind, name, fields=None, identity=None):
    old = source.latest
    fields, identity = fields or old.fields, identity or old.identity
    rows = {id: row._replace(values={field.name: row.value(field) for field in fields.values()})
            for id, row in old.rows.items()}
    source.versions.append(Version(fields, identity, rows, alteration=(kind, name), shape=source.now + 1))
    return True


def redeclare(source, kind, field):
    source.describe(field, source.latest.identity)
    return record(source, kind, field.name, source.latest.fields | {field.name: field})


def add_column(source, field):
    field = field._replace(added_at=source.now + 1)
    source.describe(field, ())
    source.sim.sql(f"ALTER TABLE {source.table} ADD COLUMN {field.name} TEXT DEFAULT '{stored(field.initial)}'")
    return record(source, "add", field.name, source.latest.fields | {field.name: field})


def add(source):
    number = source.now + 1
    return add_column(source, source.choose.choice([Field(f"T{number}", "text", 9, initial=f"new{number}"),
                                                    Field(f"A{number}", "amount", 15, 2, initial=Decimal("7.25"))]))


def add_updmod(source):
    return (all("UPDMOD" not in version.fields for version in source.versions)
            and add_column(source, Field("UPDMOD", "letter", 1, initial=source.choose.choice(["", "D"]))))


def bring_back(source):
    """Only for a source whose table is up to date: see exclusions.py."""
    return ("NAME" in source.versions[0].fields and "NAME" not in source.latest.fields
            and add_column(source, Field("NAME", "text", 12, initial="back")))


def drop(source):
    kept = {"DOC", "POS", "CODE", "CUR", "NET", *source.latest.identity}
    if source.switches["record_mode"] == "field_only":  # nothing else would mark the reversals
        kept |= {field.name for field in source.latest.fields.values() if field.kind == "mode"}
    names = [name for name in source.latest.fields if name not in kept]
    if not names:
        return False
    name = source.choose.choice(names)
    source.sim.sql(f"ALTER TABLE {source.table} DROP COLUMN {name}")
    fields = {other: field for other, field in source.latest.fields.items() if other != name}
    return record(source, "drop", name, fields)


def widen(source):
    field = source.choose.choice([field for field in source.latest.fields.values() if field.kind in ("text", "amount")])
    more_decimals = field.kind == "amount" and field.scale < 4 and not source.has_yen  # that would be another form
    return redeclare(source, "widen", field._replace(length=field.length + 1, scale=field.scale + more_decimals))


def retype(source):
    field = source.latest.fields.get("QTY")
    return bool(field) and field.kind == "integer" and redeclare(source, "retype", Field("QTY", "text", 5))


def repad(source):
    """SAP lengthens a field of digits, and spells it anew in the table and in the queue."""
    field = source.choose.choice([field for field in source.latest.fields.values() if field.kind == "digits"])
    field = field._replace(length=field.length + 1)
    names = "SELECT name FROM sqlite_schema WHERE type = ? AND tbl_name IN (?, 'sim_queue_' || ?)"
    for trigger, in source.sim.rows(names, ("trigger", source.table, source.table)):
        source.sim.db.execute(f'DROP TRIGGER "{trigger}"')
    for table, in source.sim.rows(names, ("table", source.table, source.table)):
        source.sim.db.execute(f"UPDATE {table} SET {field.name} = '0' || {field.name}")
    source.sim.control("refresh")
    return redeclare(source, "repad", field)


def rekey(source):
    old = source.latest
    identity = source.choose.choice([("DOC",), ("DOC", "POS"), ("DOC", "CODE"), ("CODE",)])
    is_unique = len({values_of(row, identity) for row in old.rows.values()}) == len(old.rows)
    if source.key_form != "declared" or identity == old.identity or not is_unique:
        return False
    for field in old.fields.values():
        source.describe(field, identity)
    return record(source, "rekey", ",".join(identity), identity=identity)


ALTERATIONS = [add, add, add, add_updmod, drop, drop, drop, widen, widen, retype, repad, rekey, rekey]
