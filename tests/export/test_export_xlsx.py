"""Workbooks, read as XML. tests/interop opens them in LibreOffice."""

import random
import re
import resource
import signal
import subprocess
import time
from datetime import datetime, timedelta

import pytest

from sample_mirror import load, load_texts
from tool import BINARY
from workbook import FIELDS, ROWS, read_sheets, sheet_rows


def serial(*moment):
    days = (datetime(*moment) - datetime(1899, 12, 30)) / timedelta(days=1)
    return pytest.approx(days, rel=0, abs=1e-9)


def counting(count):
    return f"WITH n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n LIMIT {count}) SELECT i FROM n"


def test_cells_have_real_types_unless_that_would_change_them(tmp_path):
    said = load(tmp_path, FIELDS, ROWS)("export", "orders", "-o", "o.xlsx", "--labels").stderr
    sheet = read_sheets(tmp_path / "o.xlsx")["orders"]
    assert sheet_rows(sheet, len(FIELDS)) == [
        ["Document", "NOTE", "Net value", "COUNT", "ERDAT", "CHANGED", "CLOCK"],
        ["0000004711", "=1+1", -0.02, 999999999999999, serial(2026, 1, 31), serial(2026, 1, 31, 13, 5, 9, 123000),
         serial(1899, 12, 30, 13, 5, 9)],
        ["123456789012345678", ROWS[1]["NOTE"], "12345678901234.56", "9007199254740993", "0001-01-01",
         serial(9999, 12, 31, 23, 59, 59), 1],
        ["1E5", ROWS[2]["NOTE"], 18, 0, serial(1900, 3, 1), None, 0],
        ["2", "+49 30 1234", 9876543210987.65, None, "1900-02-28", None, None]]
    assert "wrote 4 values as text" in said
    assert re.search(rb'<pane ySplit="1" [^>]*state="frozen"', sheet)


def test_random_texts_read_back_equal(tmp_path):
    chance = random.Random(1)
    parts = ["<r>", "</r>", "_x0041_", "_x0041", "_", "\0", "\1", "\r", "\n", "\t", " ", "&", "ß", "😀", "\uffff"]
    texts = ["".join(chance.choices(parts, k=chance.randint(1, 5))) for _ in range(3000)] + ["ß" * 32767]
    load_texts(tmp_path, texts)("export", "orders", "-o", "o.xlsx")
    assert sheet_rows(read_sheets(tmp_path / "o.xlsx")["orders"], 2)[1:] == [list(row) for row in enumerate(texts)]


@pytest.mark.parametrize("text", ["x" * 32768, "😀" * 16384], ids=["ascii", "pairs"])
def test_text_is_refused_rather_than_cut(tmp_path, text):
    assert "T in row 2 is longer" in load_texts(tmp_path, ["", text])("export", "orders", "-o", "o.xlsx", exit=1).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["sap.db"]


def test_floating_point_keeps_all_its_digits(tmp_path):
    numbers = [0.1 + 0.2, -1e300, 1234.5678901234567, 2.5e-300]
    mirror = load(tmp_path, {"K": 'Type="Edm.Int32"', "F": 'Type="Edm.Double"'},
                  [{"K": k, "F": repr(number)} for k, number in enumerate(numbers)])
    assert mirror("export", "orders", "-o", "o.xlsx").stderr == ""
    assert [row[1] for row in sheet_rows(read_sheets(tmp_path / "o.xlsx")["orders"], 2)[1:]] == numbers


def test_rows_past_the_limit_go_on_in_another_sheet(tmp_path):
    count = 1048575 + 2
    assert "1 more sheet" in load_texts(tmp_path, [])("query", counting(count), "-o", "o.xlsx").stderr
    sheets = read_sheets(tmp_path / "o.xlsx")
    assert list(sheets) == ["Result", "Result (2)", "About"]
    first, second, _ = sheets.values()
    assert first.count(b"<row ") == 1048576 and first.rsplit(b"<v>", 1)[1].startswith(b"1048575<")
    assert sheet_rows(second, 1) == [["i"], [count - 1], [count]]


def noise(count):
    return f"SELECT hex(randomblob(500)) FROM ({counting(count)})"


@pytest.mark.parametrize("count, share", [(100, 0.5), (100, 0.99), (20000, 0.2), (20000, 0.9)])
def test_a_full_disk_leaves_no_workbook_and_no_temporary_file(tmp_path, count, share):
    def limit_to(size):
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    mirror = load_texts(tmp_path, [])
    mirror("query", noise(count), "-o", "whole.xlsx")
    size = int((tmp_path / "whole.xlsx").stat().st_size * share)
    done = mirror("query", noise(count), "-o", "o.xlsx", exit=1, env={"TMPDIR": str(tmp_path)},
                  preexec_fn=lambda: limit_to(size))
    assert "free some space" in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["sap.db", "whole.xlsx"]


def test_ctrl_c_leaves_no_file(tmp_path):
    with load_texts(tmp_path, []).start("query", noise(-1), "-o", "o.xlsx", env={"TMPDIR": str(tmp_path)}) as process:
        while not list(tmp_path.glob(".*.tmp")) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read()) == (1, "odp-mirror: interrupted\n")
    assert [path.name for path in tmp_path.iterdir()] == ["sap.db"]


def test_memory_does_not_grow_with_the_rows(tmp_path):
    mirror = load_texts(tmp_path, [])

    def peak_kib(count):
        command = ["time", "-f", "%M", BINARY, "query", mirror.path, noise(count), "-o", tmp_path / "o.xlsx"]
        env = {**mirror.env, "ASAN_OPTIONS": "quarantine_size_mb=0"}
        done = subprocess.run(command, env=env, capture_output=True, check=True)
        return int(done.stderr.split()[-1])

    assert peak_kib(60000) < 1.3 * peak_kib(15000)


def test_a_long_amount_in_a_query_keeps_its_digits_as_text(tmp_path):
    said = load(tmp_path, FIELDS, ROWS)("query", "SELECT NETWR FROM orders", "-o", "o.xlsx").stderr
    sheet, *_ = read_sheets(tmp_path / "o.xlsx").values()
    assert "wrote 1 value as text" in said and ["12345678901234.56"] in sheet_rows(sheet, 1)
