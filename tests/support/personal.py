"""What a masked field should hold, by Python's hmac; and a search for what should be gone."""
import hmac
import sqlite3
from contextlib import closing

from format_reader import Reader

KEY = "a key that a team shares"
OFFLINE = {"ODP_URL": ""}
FIELDS = "BANK String(18) key, POS Int32 key, USR String(12), NOTE String(40), QTY Int32 measure"


def pseudonym(value, key=KEY):
    if value is None or not value.strip(" 0:.-"):
        return value
    return hmac.new(key.encode(), value.encode(), "sha256").hexdigest()[:24]


def people(count):
    """Each personal value has its field's name and a tilde in it, which no pseudonym has."""
    return [(f"bank~{n // 2:05}", n % 2, f"usr~{n % 7}" if n % 5 else "", f"note~{n}", n) for n in range(count)]


def hidden(rows, columns, mask=(), exclude=(), key=KEY):
    """The rows as a table with these settings should have them."""
    return sorted((tuple(pseudonym(value, key) if name in mask else value
                         for name, value in zip(columns, row) if name not in exclude) for row in rows), key=repr)


def expected(sim, mask=(), exclude=(), table="T", key=KEY):
    return hidden(sim.rows(table), sim.columns(table), mask, exclude, key)


def stored(tool, table="t", as_of=None):
    with closing(tool.connect()) as db:
        if as_of is not None:
            db.execute(f"CREATE VIRTUAL TABLE temp.earlier USING odp_asof({table}, '{as_of}')")
        return sorted(db.execute(f"SELECT * FROM {table if as_of is None else 'earlier'}"), key=repr)


def decoded(path):
    """Every value of every slot of every block, whether a layout names that slot or not."""
    with closing(sqlite3.connect(path)) as db:
        tables = db.execute("SELECT name FROM sqlite_schema WHERE type = 'table' AND name GLOB '*_blocks'").fetchall()
        for table in ["odp_history", "odp_stage", *(name for name, in tables)]:
            for data, in db.execute(f'SELECT data FROM "{table}"'):
                yield from (repr(values) for values in Reader().block(data)[1])


def traces(tool, *needles):
    """Those of the needles that are in a file below the mirror's folder, or in a block of the mirror."""
    texts = [path.read_bytes().decode("latin-1") for path in tool.path.parent.rglob("*") if path.is_file()]
    texts += decoded(tool.path)
    return {needle for needle in needles if any(needle in text for text in texts)}
