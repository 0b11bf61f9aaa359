"""The copy to share, read by a SQLite that has no extension."""

import gzip
import sqlite3
from contextlib import closing

import pytest

from canned import SERVICES, default_system, metadata, page
from sample_mirror import FIELDS, ROWS, TEXT, load
from tool import Tool


def select(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def tables(path):
    return [name for (name,) in select(path, "SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY 1")]


@pytest.fixture
def mirror(tmp_path, monkeypatch, storage):
    """Sync 1 loads `notes`, sync 2 changes it, and sync 3 loads `orders`."""
    with default_system(monkeypatch) as server:
        tool = Tool(tmp_path / "sap.db", {}, storage)
        server.routes = {f"{SERVICES}/ZN/$metadata": metadata("Notes", {"K": TEXT, "T": TEXT}, ["K"]),
                         f"{SERVICES}/ZN/Notes": page([{"K": "01", "T": "withdrawn"}]),
                         f"{SERVICES}/ZSD/$metadata": metadata("Orders", FIELDS, ["VBELN"]),
                         f"{SERVICES}/ZSD/Orders": page(ROWS)}
        tool.load("ZN/Notes", name="notes")
        server.routes[f"{SERVICES}/ZN/Notes"] = page([{"K": "01", "T": "current"}])
        tool("sync", "notes")
        tool.load("ZSD/Orders", name="orders")
        yield tool


def test_the_whole_mirror_gives_plain_tables_and_nothing_else(mirror, tmp_path):
    mirror.sql("CREATE VIEW mine AS SELECT * FROM notes")
    assert "left out 1 view" in mirror("export", "-o", "share.db").stderr
    copy = tmp_path / "share.db"
    assert select(copy, "SELECT name FROM sqlite_schema ORDER BY 1") == [
        (name,) for name in ("notes", "odp_fields", "odp_key_notes", "odp_key_orders", "odp_raw", "orders")]
    assert select(copy, "SELECT * FROM notes") == [("01", "current")]
    assert select(copy, "SELECT VBELN, NOTE, NETWR, COUNT, ERDAT, RAW FROM orders") == [
        ("0000004711", ROWS[0]["NOTE"], 18.0, 9007199254740993, "2026-01-31", b"\xfb\xff"),
        ("0000004712", "", float(ROWS[1]["NETWR"]), -1, "0001-01-01", b""), ("0000004713", *[None] * 5)]
    assert select(copy, "SELECT key, text FROM odp_raw WHERE field = 'NETWR'") == [
        ('["0000004712"]', ROWS[1]["NETWR"].rstrip("0"))]
    assert select(copy, "SELECT label, scale FROM odp_fields WHERE name = 'NETWR'") == [("Net value", 2)]
    assert not [word for word in (b"withdrawn", b"127.0.0.1", b"ZSD") if word in copy.read_bytes()]
    select(copy, "DELETE FROM notes")
    assert select(copy, "PRAGMA integrity_check") == [("ok",)]


def test_chosen_tables_as_they_once_stood(mirror, tmp_path):
    mirror("export", "notes", "-o", "o.db", "--as-of", "1")
    assert tables(tmp_path / "o.db") == ["notes", "odp_fields", "odp_raw"]
    assert select(tmp_path / "o.db", "SELECT T FROM notes") == [("withdrawn",)]
    assert "name the tables" in mirror("export", "-o", "all.db", "--as-of", "1", exit=None).stderr
    assert not (tmp_path / "all.db").exists()


def test_several_tables_compressed_and_with_clean_names(mirror, tmp_path):
    mirror("export", "orders", "notes", "ORDERS", "-o", "o.db.gz", "--clean-names", env={"TMPDIR": str(tmp_path)})
    (tmp_path / "o.db").write_bytes(gzip.decompress((tmp_path / "o.db.gz").read_bytes()))
    assert select(tmp_path / "o.db", "SELECT name FROM pragma_table_info('notes')") == [("k",), ("t",)]
    assert select(tmp_path / "o.db", "SELECT count(*) FROM orders") == [(len(ROWS),)]
    assert not list(tmp_path.glob(".odp-*"))


def test_a_result_becomes_a_table(tmp_path):
    mirror = load(tmp_path, FIELDS, ROWS)
    mirror("query", """SELECT VBELN, NETWR * 2 AS "a""b" FROM orders LIMIT 1""", "-o", "o.db")
    assert select(tmp_path / "o.db", 'SELECT VBELN, "a""b" FROM result') == [("0000004711", 36.0)]
    done = mirror("query", "SELECT NETWR FROM orders UNION ALL SELECT VBELN FROM orders", "-o", "o.db", exit=1)
    assert "NETWR mixes types" in done.stderr


def test_no_other_mirror_and_no_database_in_use_is_replaced(tmp_path):
    mirror = load(tmp_path, FIELDS, ROWS)
    (tmp_path / "other.db").write_bytes(mirror.path.read_bytes())
    assert "other.db is a mirror" in mirror("export", "-o", "other.db", exit=2).stderr
    with closing(sqlite3.connect(tmp_path / "open.db")) as connection:
        connection.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (a)")
        assert "open.db is in use" in mirror("export", "-o", "open.db", exit=1).stderr
    mirror("export", "-o", "open.db")
    assert tables(tmp_path / "open.db") == ["odp_fields", "odp_raw", "orders"]
