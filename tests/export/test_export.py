"""Formats and output files. Python's csv and json modules are the readers."""

import base64
import csv
import io
import json
import os
import random
import resource
import signal
import stat
from decimal import Decimal

import pytest

from sample_mirror import FIELDS, ROWS, TEXT, exported, load, load_texts, on_terminal

CSV = ('VBELN,NOTE,NETWR,COUNT,OPEN,RATE,STAMP,ERDAT,RAW\r\n'
       '0000004711,"Größe, ""XL""",18.00,9007199254740993,1,0.30000000000000004,20260131130509.1234560,2026-01-31,'
       'FBFF\r\n'
       '0000004712,"",-123456789012345678901.20,-1,0,1e+300,0.0000000,0001-01-01,""\r\n'
       '0000004713,,,,,,,,\r\n').encode()


@pytest.fixture
def mirror(tmp_path):
    return load(tmp_path, FIELDS, ROWS)


def read_csv(data):
    return list(csv.reader(io.StringIO(data.decode(), newline=""), strict=True))


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_csv_is_exact_and_tells_null_from_empty(mirror):
    assert exported(mirror, "o.csv") == (CSV, "")
    for arguments in (["ORDERS"], ["orders", "-o-"]):
        assert mirror("export", *arguments).stdout.splitlines() == CSV.decode().splitlines()


def test_json_has_exact_numbers_booleans_and_base64(mirror):
    def number(text):
        return text and ("number", text)

    expected = [{**row, **{name: number(row[name]) for name in ("NETWR", "COUNT", "RATE", "STAMP")}, "ERDAT": date}
                for row, date in zip(ROWS, ["2026-01-31", "0001-01-01", None])]
    exact = {"parse_float": number, "parse_int": number}
    assert json.loads(exported(mirror, "o.json")[0], **exact) == expected
    assert [json.loads(line, **exact) for line in exported(mirror, "o.jsonl")[0].splitlines()] == expected


def test_the_ending_picks_the_format_unless_one_is_given(mirror):
    assert len(json.loads(exported(mirror, "O.JSON")[0])) == len(ROWS)
    assert exported(mirror, "o.json", "--format=CSV")[0] == CSV


def test_an_empty_table_gives_a_whole_document(tmp_path):
    mirror = load_texts(tmp_path, [])
    assert exported(mirror, "o.csv")[0] == b"K,T\r\n"
    assert json.loads(exported(mirror, "o.json")[0]) == []
    assert exported(mirror, "o.jsonl")[0] == b""


def test_a_value_that_did_not_parse_is_null(tmp_path):
    mirror = load(tmp_path, FIELDS, [{**ROWS[2], "NETWR": "abc"}], "--ignore-unexpected")
    assert json.loads(exported(mirror, "o.json")[0]) == [ROWS[2]]


def test_only_formulas_are_guarded(tmp_path):
    formulas = ["=1+1", "@SUM(A1)", "+A1", "-2+3", " =A1", "\t=A1", "\r=A1", '=HYPERLINK("x","y")', "-1 2+cmd|x!A0"]
    harmless = ["-", "=", "-1,277", "+49 30 1234", "+41 44 555-01", "+1 (555) 010-9999", "-12.5", "---", "a=1", "1E5"]
    mirror = load_texts(tmp_path, formulas + harmless)
    data, said = exported(mirror, "o.csv")
    assert [text for _, text in read_csv(data)[1:]] == ["'" + text for text in formulas] + harmless
    assert f"{len(formulas)} values" in said and "--verbatim" in said
    data, said = exported(mirror, "o.csv", "--verbatim")
    assert ([text for _, text in read_csv(data)[1:]], said) == (formulas + harmless, "")
    assert [row["T"] for row in json.loads(exported(mirror, "o.json")[0])] == formulas + harmless


def test_each_guarded_cell_is_counted_in_a_constant_column_too(tmp_path):
    assert "2500 values" in exported(load_texts(tmp_path, ["=A1"] * 2500), "o.csv")[1]


def test_random_rows_read_back_equal(tmp_path):
    generator = random.Random(1)

    def text(longest):
        return "".join(generator.choices('ab ,;"\\\n\r\t=-\x01\x7f\x85ä漢\u2028😀', k=generator.randrange(longest)))

    fields = {"K": 'Type="Edm.Int32"', "SAME": TEXT, "BLANK": TEXT, "SELDOM": TEXT, "ANY": TEXT, "LAST": TEXT,
              "AMOUNT": 'Type="Edm.Decimal" Precision="25" Scale="3"', "RAW": 'Type="Edm.Binary"'}
    seldom = [text(9) for _ in range(3)]
    rows = [{"K": k, "SAME": "100", "BLANK": "", "SELDOM": seldom[k // 1500], "ANY": text(60), "LAST": "x" * 40,
             "AMOUNT": Decimal(generator.randrange(-10 ** (k % 25), 10 ** (k % 25))).scaleb(-3),
             "RAW": base64.b64encode(generator.randbytes(k % 7)).decode()} for k in range(3500)]
    mirror = load(tmp_path, fields, [{**row, "AMOUNT": str(row["AMOUNT"])} for row in reversed(rows)])
    assert json.loads(exported(mirror, "o.json")[0], parse_float=Decimal) == rows
    lines = exported(mirror, "o.jsonl")[0].decode().splitlines()
    assert [json.loads(line, parse_float=Decimal) for line in lines] == rows
    cells = [[*map(str, list(row.values())[:-1]), base64.b64decode(row["RAW"]).hex().upper()] for row in rows]
    assert read_csv(exported(mirror, "o.csv", "--verbatim")[0]) == [list(fields), *cells]


def test_values_larger_than_a_batch_lose_no_rows(tmp_path):
    texts = ["a" * (5 << 20), "b", "c" * (5 << 20), "d"]
    mirror = load_texts(tmp_path, texts)
    assert [row["T"] for row in json.loads(exported(mirror, "o.json")[0])] == texts
    assert mirror("query", "SELECT T FROM orders ORDER BY K").stdout.split() == ["T", *texts]


def test_data_cannot_steer_a_terminal(tmp_path):
    mirror = load_texts(tmp_path, ["a\x1b[2J\x9b\u202eb"])
    assert on_terminal("export", mirror.path, "orders") == "K,T\r\n0,a [2J  b\r\n"


@pytest.mark.parametrize("target", ["sap.db", "./sap.db-wal", "sap.db-shm", "sap.db-journal", "sap.db-lock", "link.csv",
                                    "hard.csv"])
def test_the_mirror_is_never_overwritten(mirror, tmp_path, target):
    (tmp_path / "link.csv").symlink_to(mirror.path)
    os.link(mirror.path, tmp_path / "hard.csv")
    before = mirror.path.read_bytes(), names(tmp_path)
    assert "would damage the mirror" in mirror("export", "orders", "--format", "csv", "-o", target, exit=2).stderr
    assert (mirror.path.read_bytes(), names(tmp_path)) == before


def test_a_failed_write_keeps_the_earlier_file(mirror, tmp_path):
    (tmp_path / "o.csv").write_text("earlier")
    before = names(tmp_path)
    done = mirror("export", "orders", "-o", "o.csv", exit=1,
                  preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert "cannot write o.csv" in done.stderr
    assert ((tmp_path / "o.csv").read_text(), names(tmp_path)) == ("earlier", before)


def test_a_replaced_file_keeps_its_permissions_and_its_link(mirror, tmp_path):
    private = tmp_path / "private.csv"
    private.touch(0o600)
    (tmp_path / "o.csv").symlink_to(private)
    exported(mirror, "o.csv")
    assert (private.read_bytes(), stat.S_IMODE(private.stat().st_mode)) == (CSV, 0o600)


def test_a_named_pipe_is_written_directly(mirror, tmp_path):
    os.mkfifo(tmp_path / "pipe.csv")
    with open(os.open(tmp_path / "pipe.csv", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        mirror("export", "orders", "-o", "pipe.csv")
        assert pipe.read() == CSV


def test_a_reader_that_leaves_ends_it_quietly(tmp_path):
    with load_texts(tmp_path, ["x" * 1000] * 1000).start("export", "orders") as process:
        process.stdout.read(1)
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (1, "")


def test_it_can_be_stopped_while_its_reader_stalls(tmp_path):
    with load_texts(tmp_path, ["x" * 1000] * 1000).start("export", "orders") as process:
        process.stdout.read(1)
        process.send_signal(signal.SIGTERM)
        assert (process.wait(60), process.stderr.read()) == (1, "odp-mirror: interrupted\n")


def test_wrong_names_are_explained(mirror):
    assert "did you mean orders?" in mirror("export", "ordres", exit=2).stderr
    assert "cannot write missing/o.csv" in mirror("export", "orders", "-o", "missing/o.csv", exit=1).stderr
