"""Exports and feeds are the bytes that the Linux tool writes, which the other tests check against the source."""

import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest

import wine
from simulator import LEDGER, Simulator, generate

ODD_FIELDS = ("ID String(10) key, TEXT String(40), NET Decimal(31,2), RATE Double, BIG Int64, DAY Date, "
              "AT DateTime, RAW Binary")
ODD_ROWS = [
    ("0000000001", "Müller\r\n株式会社 😀\x1a", "12345678901234567890123456789.01", 0.1, 2**63 - 1, "9999-12-31",
     "2040-02-29T23:59:59", b"\r\n\x1a\x00"),
    ("0000000002", "=1+1", "-0.01", 1e-300, -2**63, "1900-01-01", "1960-01-01T00:00:00", b""),
    ("0000000003", None, None, 1.7976931348623157e308, None, None, None, None),
]


@pytest.fixture(scope="module")
def tool(product, tmp_path_factory):
    """A mirror that Windows has loaded."""
    served, folder = tmp_path_factory.mktemp("company"), tmp_path_factory.mktemp("mirror") / "Büro 日本"
    folder.mkdir()
    generate(served / "source.db", ledger_lines=3000, orders=10, customers=30, materials=12)
    with Simulator(served) as sim:
        windows = wine.WindowsTool(product, folder / "sap.db", sim.env())
        windows.load(LEDGER, name="ledger")
        windows.load(sim.create("ODD", ODD_FIELDS, ODD_ROWS), name="odd")
        # Each tool gets its own mirror, so that loading is compared too. A Linux one needs a subscription of its own.
        windows.linux = windows.linux.another("linux.db")
        windows.linux.env.update(sim.env("COLLEAGUE"))
        windows.linux.load(LEDGER, name="ledger")
        windows.linux.load(sim.describe("ODD"), name="odd")
    return windows


def export_both(tool, folder, table, name, *options):
    paths = folder / "windows", folder / "linux"
    for exporter, path in zip((tool, tool.linux), paths):
        path.mkdir(exist_ok=True)
        exporter("export", table, "-o", path / name, *options)
    return paths


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("table", ["ledger", "odd"])
def test_files_are_byte_for_byte(tool, folder, table):
    for ending in ("csv", "json", "jsonl", "parquet", "csv.gz", "jsonl.lz4"):
        windows, linux = export_both(tool, folder, table, f"выгрузка 表.{ending}")
    assert len(contents(linux)) == 6 and contents(windows) == contents(linux)


def test_numbered_files_replace_an_earlier_set(tool, folder):
    export_both(tool, folder, "ledger", "часть.csv", "--rows-per-file", 500)
    windows, linux = export_both(tool, folder, "ledger", "часть.csv", "--rows-per-file", 2000)
    assert len(contents(linux)) == 2 and contents(windows) == contents(linux)


@pytest.mark.parametrize("table", ["ledger", "odd"])
def test_a_workbook_has_the_same_parts_but_for_the_sheet_about(tool, folder, table):
    def parts(path):
        with zipfile.ZipFile(path / "книга.xlsx") as book:
            return {name: book.read(name) for name in book.namelist() if name != "xl/worksheets/sheet2.xml"}

    with wine.registry_values(r"HKCU\Environment", TMP=wine.windows_path(folder)):
        windows, linux = export_both(tool, folder, table, "книга.xlsx")
    assert "xl/worksheets/sheet1.xml" in parts(linux) and parts(windows) == parts(linux)


def test_a_folder_keeps_files_that_have_not_changed(tool, folder):
    tool.linux("export", "--format", "parquet", "-o", f"{folder}/linux/")
    target = wine.windows_path(folder) + "\\папка"
    assert tool("export", "--format", "parquet", "-o", target + "\\").stdout.count("written") == 2
    assert tool("export", "--format", "parquet", "-o", target).stdout.count("unchanged") == 2
    assert contents(folder / "папка") == contents(folder / "linux")


def test_a_database_has_the_same_contents(tool, folder):
    def dump(path):
        with closing(sqlite3.connect(path / "копия.db")) as copy:
            return list(copy.iterdump())

    windows, linux = export_both(tool, folder, "odd", "копия.db")
    assert len(dump(linux)) > len(ODD_ROWS) and dump(windows) == dump(linux)


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_standard_output_is_binary(tool, folder, format):
    tool.linux("export", "odd", "--format", format, "-o", folder / "expected")
    piped = wine.run(tool.program, "export", tool.path, "odd", "--format", format, env=tool.env).stdout
    assert piped == (folder / "expected").read_bytes()


def test_a_database_on_standard_output_goes_through_a_scratch_file(tool, folder):
    piped = wine.run(tool.program, "export", tool.path, "odd", "--format", "sqlite", env=tool.env).stdout
    (folder / "piped.db").write_bytes(piped)
    with closing(sqlite3.connect(folder / "piped.db")) as copy:
        assert copy.execute("SELECT ID FROM odd").fetchall() == [row[:1] for row in ODD_ROWS]


def test_a_path_may_be_longer_than_260_characters(tool, folder):
    deep = folder / ("д" * 100) / ("e" * 200)
    deep.mkdir(parents=True)
    windows, linux = export_both(tool, deep, "odd", "odd.csv")
    assert contents(linux) and contents(windows) == contents(linux)


def test_no_export_replaces_a_mirror_in_any_spelling(tool):
    assert "damage the mirror" in tool("export", "odd", "--format", "csv", "-o", ".\\SAP.DB", exit=2).stderr
    assert "is a mirror" in tool("export", "odd", "--format", "csv", "-o", tool.linux.path, exit=2).stderr


def test_a_name_that_windows_forbids_is_explained(tool):
    assert "cannot hold" in tool("export", "odd", "-o", "why?.csv", exit=1).stderr


def test_a_feed_fills_a_folder_once(tool, folder):
    windows, linux = folder / "озеро" / "windows", folder / "озеро" / "linux"
    tool.linux("feed", "ledger", "--to", linux, "--rows-per-file", 1000)
    tool("feed", "ledger", "--to", windows, "--rows-per-file", 1000)
    tool("feed", "ledger", "--to", wine.windows_path(windows).replace("\\", "/") + "/")
    assert len(contents(linux / "ledger")) == 3 and contents(windows / "ledger") == contents(linux / "ledger")


def test_a_feed_hands_its_batch_to_a_command(tool, folder):
    tool.linux("feed", "ledger", "--to", f"exec:cat >'{folder}/expected'")
    expected, here = (folder / "expected").read_bytes(), wine.windows_path(folder)
    tool("feed", "ledger", "--to", f'exec:find "_op" >"{here}\\read"')
    assert expected and (folder / "read").read_bytes().splitlines() == expected.splitlines()
    tool("feed", "ledger", "--to", f'exec:copy /b "%ODP_FEED_FILE%" "{here}\\copied"')
    assert (folder / "copied").read_bytes() == expected
    assert "exit code 7" in tool("feed", "ledger", "--to", "exec:exit 7", exit=1).stderr


def test_a_feed_to_a_command_notices_a_restored_backup(tool, folder):
    target = f'exec:find "_op" >"{wine.windows_path(folder)}\\read"'
    backup = shutil.copy(tool.path, folder / "backup.db")
    tool("feed", "ledger", "--to", target, "--rows-per-file", 2000)
    assert "nothing to send" in tool("feed", "ledger", "--to", target).stderr
    shutil.copy(backup, tool.path)
    assert "backup" in tool("feed", "ledger", "--to", target, exit=5).stderr
    tool("feed", "ledger", "--to", target, "--restart")
