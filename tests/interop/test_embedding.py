"""The samples in samples/embedding, and the drivers of desktop apps, find in a mirror what its source holds."""

import datetime
import json
import os
import re
import runpy
import subprocess
import sys
from collections import Counter
from contextlib import closing
from decimal import Decimal

import pandas
import pyodbc
import pytest

from simulator import BUILD, CUSTOMER_TEXTS, ORDER_ITEMS, REPOSITORY, Simulator, generate
from syncing import finish, start_held
from tool import Tool

SAMPLES = REPOSITORY / "samples" / "embedding"
EXTENSION = str(BUILD / "odp.so")
ITEMS = """
    SELECT VBELN, POSNR, ERDAT, AEDAT, TXTMD, NETWR
    FROM VAITM LEFT JOIN CUSTOMER_TEXT USING (KUNNR) ORDER BY VBELN, POSNR"""
HARD_ITEMS = """
    INSERT INTO VAITM (VBELN, POSNR, ERDAT, AEDAT, KUNNR, NETWR, WAERK) VALUES
        ('0000000001', '000010', '2024-02-29', '2026-12-31', 'unknown', '-0.01', 'EUR'),
        ('0000000001', '000020', '1969-12-31', NULL, 'unknown', '9999999999999.99', 'USD'),
        ('0000000001', '000030', '2026-01-01', NULL, 'unknown', '0.00', 'USD')"""
TYPES = ("ID Numc(6) key, NOTE String(20), BIG Int64, NET Decimal(15,2), OPEN Boolean, DAY Date, MOMENT DateTime, "
         "CLOCK Time, RAW Binary")


@pytest.fixture
def sim(tmp_path_factory):
    folder = tmp_path_factory.mktemp("company")
    generate(folder / "source.db", ledger_lines=10, orders=100, customers=30, materials=12)
    with Simulator(folder) as simulator:
        simulator.sql(HARD_ITEMS)
        yield simulator


@pytest.fixture(params=["compressed", "plain"])
def tool(request, tmp_path, sim):
    mirror = Tool(tmp_path / "Büro 1.db", sim.env(), request.param)
    mirror.load(ORDER_ITEMS, "--page-size", 100, name="orders")
    mirror.load(CUSTOMER_TEXTS, name="customers")
    return mirror


@pytest.fixture
def extension(tool):
    """Plain tables must do without it."""
    return EXTENSION if tool.storage == "compressed" else None


def listing(rows):
    return ["\t".join("NULL" if cell is None else cell for cell in row) for row in rows]


def source_items(sim):
    lines = listing(sim.rows(ITEMS))
    assert all(any(text in line for line in lines) for text in ("Müller & Söhne", "山田", "NULL"))
    return lines


def output_lines(*command):
    done = subprocess.run([word for word in command if word], check=True, stdout=subprocess.PIPE, encoding="utf-8",
                          env={**os.environ, "LC_ALL": "C.UTF-8"})
    return done.stdout.splitlines()


def odbc(path, extension):
    return closing(runpy.run_path(SAMPLES / "odbc_items.py")["connect"](str(path), extension))


def test_odbc_sample(sim, tool, extension):
    assert output_lines(sys.executable, SAMPLES / "odbc_items.py", tool.path, extension) == source_items(sim)


def test_odbc_lists_tables_and_columns_and_keeps_each_type(sim, tool, extension):
    row = ("000007", "Größe", 2**53 + 1, "-1234567890123.45", 1, "9999-12-31", "2026-01-31 13:05:09", "24:00:00",
           b"\0\xff")
    tool.load(sim.create("TYPES", TYPES, [row, ("000008", "", *[None] * 7)]), name="types")
    with odbc(tool.path, extension) as connection:
        cursor = connection.cursor()
        assert {"orders", "customers", "types"} <= {table.table_name for table in cursor.tables(tableType="TABLE")}
        assert [column.column_name for column in cursor.columns("orders")] == sim.columns("VAITM")
        assert [column.data_type for column in cursor.columns("types")] == [
            pyodbc.SQL_VARCHAR, pyodbc.SQL_VARCHAR, pyodbc.SQL_BIGINT, pyodbc.SQL_DOUBLE, pyodbc.SQL_BIT,
            pyodbc.SQL_TYPE_DATE, pyodbc.SQL_TYPE_TIMESTAMP, pyodbc.SQL_VARCHAR, pyodbc.SQL_BINARY]
        assert [tuple(found) for found in cursor.execute("SELECT * FROM types ORDER BY ID")] == [
            (*row[:3], float(row[3]), True, datetime.date.fromisoformat(row[5]),
             datetime.datetime.fromisoformat(row[6]), *row[7:]),
            ("000008", "", *[None] * 7)]
        assert cursor.execute("SELECT max(BIG) FROM types").fetchval() == row[2]


def test_an_open_odbc_connection_lets_a_sync_run_and_sees_its_result(sim, tool, extension):
    query = "SELECT count(*) FROM orders"
    with odbc(tool.path, extension) as connection:
        assert connection.execute(query).fetchall()[0][0] == len(sim.rows("VAITM"))
        sim.sql("DELETE FROM VAITM WHERE POSNR = '000020'")
        tool("sync")
        assert connection.execute(query).fetchall()[0][0] == len(sim.rows("VAITM"))


def test_odbc_makes_no_file_for_a_mistyped_path(tmp_path):
    with pytest.raises(pyodbc.Error):
        odbc(tmp_path / "typo.db", EXTENSION)
    assert not (tmp_path / "typo.db").exists()


def test_jdbc_sample(sim, tool, extension):
    command = "java", "-cp", "/usr/share/java/sqlite-jdbc.jar", SAMPLES / "JdbcItems.java", tool.path, extension
    assert output_lines(*command) == source_items(sim)


def test_pandas_sample(sim, tool, extension):
    sample = runpy.run_path(SAMPLES / "pandas_chart.py")
    items = sample["read_items"](tool.path, extension)
    formats = "", "", "%Y-%m-%d", "%Y-%m-%d", "", ".2f"
    assert listing([None if pandas.isna(cell) else format(cell, spec) for cell, spec in zip(item, formats)]
                   for item in items.itertuples(index=False)) == source_items(sim)

    totals = Counter()
    for day, value in sim.rows("SELECT ERDAT, NETWR FROM VAITM WHERE WAERK = 'EUR' ORDER BY 1"):
        totals[day[:7]] += Decimal(value)
    bars = sample["chart"](items).axes[0].patches
    assert [f"{bar.get_height():.2f}" for bar in bars] == [str(total) for total in totals.values()]

    picture = tool.path.with_name("chart.png")
    output_lines(sys.executable, SAMPLES / "pandas_chart.py", tool.path, picture, extension)
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_sqlite3_shell(sim, tool, extension):
    query = ITEMS.replace("VAITM", "orders").replace("CUSTOMER_TEXT", "customers")
    load = ["-cmd", f".load '{extension}'"] if extension else []
    found = json.loads("".join(output_lines("sqlite3", "-readonly", "-json", *load, tool.path, query)))
    assert [tuple(item.values()) for item in found] == [(*row[:5], float(row[5])) for row in sim.rows(ITEMS)]


@pytest.fixture(scope="module")
def linked_items(tmp_path_factory):
    program = tmp_path_factory.mktemp("linked") / "linked_items"
    packages = re.search(r"^EXT_PACKAGES := (.*)", (REPOSITORY / "Makefile").read_text(), re.MULTILINE)[1].split()
    libraries = subprocess.check_output(["pkg-config", "--libs", "sqlite3", *packages], text=True)
    subprocess.run(["cc", "-Wall", "-Wextra", "-Werror", "-I", REPOSITORY / "ext", SAMPLES / "linked_items.c",
                    BUILD / "libodp.a", *libraries.split(), "-lm", "-pthread", "-o", program], check=True)
    return program


def test_linked_sample_sees_a_sync_whole_or_not_at_all(sim, tool, linked_items):
    with subprocess.Popen([linked_items, tool.path], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          encoding="utf-8") as reader:
        def answer():
            return list(iter(lambda: reader.stdout.readline().rstrip("\n"), ""))

        def ask():
            print(file=reader.stdin, flush=True)
            return answer()

        before = source_items(sim)
        assert answer() == before
        sim.sql("UPDATE VAITM SET NETWR = '1.10', AEDAT = '2027-01-01'; DELETE FROM VAITM WHERE POSNR = '000020'")
        after = source_items(sim)
        sync = start_held(sim, tool, on="page", nth=2)
        assert ask() == before
        sim.release()
        while sync.poll() is None:
            assert ask() in (before, after)
        finish(sim, sync)
        assert ask() == after
    assert reader.returncode == 0
