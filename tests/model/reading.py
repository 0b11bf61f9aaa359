"""Reads a mirror through the extension, as another program would."""
import json
import re
import shutil
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

JOURNALS = ("-wal", "-journal")


class Contents(NamedTuple):
    columns: tuple
    rows: list


class Seen(NamedTuple):
    name: str
    storage: str
    settings: dict
    key: set
    contents: Contents  # None until it is loaded


def recovered_copy(tool):
    """To be read in place of the file, so that recovering from a kill is left to the next command."""
    copy = tool.another("copy.db")
    for ending in ("", *JOURNALS):
        Path(f"{copy.path}{ending}").unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            shutil.copy(f"{tool.path}{ending}", f"{copy.path}{ending}")
    return copy


def connect(tool):
    has_journal = any(Path(f"{tool.path}{ending}").exists() for ending in JOURNALS)
    db = (recovered_copy(tool) if has_journal or not tool.path.exists() else tool).connect()
    db.execute("PRAGMA synchronous = OFF")
    return db


def exact(value):
    """An amount of more than 15 digits is text where it is part of a key."""
    is_amount = type(value) is float or (type(value) is str and re.fullmatch(r"-?\d+\.\d+", value))
    return Decimal(str(value)) if is_amount else value


def read_contents(db, table):
    cursor = db.execute(f"SELECT * FROM {table}")
    return Contents(tuple(column[0] for column in cursor.description), [tuple(map(exact, row)) for row in cursor])


def read_tables(db):
    """By the name of its source, what each table is like."""
    schema = dict(db.execute("SELECT name, sql FROM sqlite_schema WHERE type = 'table'"))
    tables = {}
    query = "SELECT source, name, storage, settings, rows FROM odp_tables"
    for source, name, storage, settings, count in db.execute(query).fetchall() if "odp_tables" in schema else ():
        contents = read_contents(db, name) if name in schema else None
        key = {field for field, in db.execute("SELECT name FROM odp_fields WHERE table_name = ? AND is_key", (name,))}
        if contents:
            assert len(contents.rows) == count, f"{name} has {len(contents.rows)} rows, and odp_tables says {count}"
            assert ("VIRTUAL" in schema[name]) == (storage == "compressed"), f"{name} is not stored as {storage}"
        tables[source] = Seen(name, storage, json.loads(settings), key, contents)
    return tables


def newest_sync(db):
    has_syncs = db.execute("SELECT 1 FROM sqlite_schema WHERE name = 'odp_syncs'").fetchall()
    return db.execute("SELECT coalesce(max(sync), 0) FROM odp_syncs").fetchone()[0] if has_syncs else 0
