"""CSV's dialects, clean names, compression and splitting."""

import csv
import gzip
import io
import json
import os
import pty
import random
import re
import subprocess

import pytest

from sample_mirror import FIELDS, ROWS, TEXT, exported, load, load_texts
from tool import BINARY

FAILS_LATE = """WITH n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n LIMIT 5000)
                SELECT iif(i < 4000, i, json('{' || i)) FROM n"""


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    return load(tmp_path_factory.mktemp("options"), FIELDS, ROWS)


def read_csv(text, separator=","):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True))


def contents(folder):
    return {path.name: path.read_bytes() for path in sorted(folder.iterdir()) if path.name != "sap.db"}


@pytest.mark.parametrize("options, separator", [([], ";"), (["--separator=,"], ","), (["--separator=TAB"], "\t")])
def test_a_decimal_comma_changes_only_numbers(mirror, options, separator):
    text = "a.b;c,d\te"
    done = mirror("query", f"SELECT NETWR, COUNT, '{text}', 0.5 FROM orders LIMIT 1", "--decimal-comma", *options)
    assert read_csv(done.stdout, separator)[1:] == [["18,00", ROWS[0]["COUNT"], text, "0,5"]]


def test_labels_stay_distinct_and_are_guarded(tmp_path):
    labels = {"A": "Plant", "B": "Plant", "C": "", "D": "C", "E": "=A1", "F": "Größe"}
    mirror = load(tmp_path, {name: f'{TEXT} sap:label="{label}"' for name, label in labels.items()}, [])
    data, _ = exported(mirror, "o.csv", "--labels", "--bom", "--separator=|")
    assert data == "Plant (A)|Plant (B)|C|C (D)|'=A1|Größe\r\n".encode("utf-8-sig")


def test_clean_names_are_valid_and_distinct(mirror):
    def cleaned(names):
        columns = ", ".join(f'{i} AS "{name}"' for i, name in enumerate(names))
        return list(json.loads(mirror("query", f"SELECT {columns}", "--clean-names", "--format=jsonl").stdout))

    assert cleaned(["/BIC/ZQTY", "BIC_ZQTY", "0MATERIAL", "count(*)", "%", "_op"]) == [
        "bic_zqty_2", "bic_zqty", "f_0material", "count", "field", "_op"]
    chance = random.Random(1)
    names = cleaned(["".join(chance.choices("aA_/2ß", k=chance.randint(1, 4))) for _ in range(500)])
    assert len(names) == 500 and all(re.fullmatch("[a-z_][a-z0-9_]*", name) for name in names)


@pytest.mark.parametrize("arguments, message", [
    (["orders", "--separator=."], "--separator cannot be"),
    (["orders", "--separator="], "--separator"),
    (["orders", "--bom", "-o", "o.json"], "--bom is only for CSV"),
    (["orders", "--labels", "-o", "o.db"], "--labels is only for"),
    (["orders", "--labels", "--clean-names"], "both name the columns"),
    (["orders", "--rows-per-file=5"], "add -o PATH"),
    (["orders", "-o", "o.gz"], "does not say which format"),
    ([], "exactly one TABLE"),
    (["-o", "o.db", "--rows-per-file=5"], "exactly one TABLE")])
def test_options_that_do_not_fit_are_refused(mirror, arguments, message):
    assert message in mirror("export", *arguments, exit=2).stderr


@pytest.mark.parametrize("options", [["--format=xlsx"], ["--format=sqlite"], ["--format=xlsx", "-o", "/dev/stdout"]])
def test_a_terminal_gets_no_binary_format(mirror, options):
    screen, device = pty.openpty()
    done = subprocess.run([BINARY, "export", mirror.path, "orders", *options], stdout=device, stderr=subprocess.PIPE)
    os.write(device, b"end")
    assert (done.returncode, os.read(screen, 100)) == (2, b"end")
    os.close(screen)
    os.close(device)


def test_compressed_files_hold_the_same_rows(tmp_path):
    chance = random.Random(1)
    texts = [chance.randbytes(chance.choice([0, 10, 1000])).hex() for _ in range(3000)]
    mirror = load_texts(tmp_path, texts)
    for unpacked in (gzip.decompress(exported(mirror, "o.JSON.GZ")[0]),
                     subprocess.check_output(["lz4", "-d"], input=exported(mirror, "o.json.lz4")[0])):
        assert [row["T"] for row in json.loads(unpacked)] == texts


@pytest.mark.parametrize("count, size", [(0, 5), (2048, 1024), (3000, 700), (3000, 1500), (10, 11), (3, 1)])
def test_parts_are_full_and_in_order(tmp_path, count, size):
    load_texts(tmp_path, ["x"] * count)("export", "orders", "-o", "o.json.gz", "--rows-per-file", size)
    parts = {name: [row["K"] for row in json.loads(gzip.decompress(data))] for name, data in contents(tmp_path).items()}
    assert parts == {f"o.part{start // size + 1:05}.json.gz": list(range(count))[start:start + size]
                     for start in range(0, count or 1, size)}


def test_only_the_further_parts_of_an_earlier_export_are_removed(tmp_path):
    mirror = load_texts(tmp_path, ["x"] * 6)
    others = ["o.csv", "o.part00004.json", "o.part00004.csv.gz", "o.part4.csv", "p.part00004.csv"]
    for name in others:
        (tmp_path / name).write_text("mine")
    mirror("export", "orders", "-o", "o.csv", "--rows-per-file=1")
    (tmp_path / "o.part00003.csv").unlink()
    assert "removed 3 further parts" in mirror("export", "orders", "-o", "o.csv", "--rows-per-file=3").stderr
    assert list(contents(tmp_path)) == sorted(others + ["o.part00001.csv", "o.part00002.csv"])


@pytest.mark.parametrize("options", [["o.csv.gz"], ["o.xlsx"], ["o.db"], ["o.csv", "--rows-per-file=500"]])
def test_a_query_that_fails_half_way_changes_no_file(tmp_path, options):
    mirror = load_texts(tmp_path, ["x"] * 600)
    mirror("export", "orders", "-o", *options)
    before = contents(tmp_path)
    assert "malformed JSON" in mirror("query", FAILS_LATE, "-o", *options, exit=1).stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["o.part00002.db", "o.part00009.db"])
def test_a_mirror_named_like_a_part_survives(tmp_path, name):
    mirror = load_texts(tmp_path, ["x"] * 2)
    (tmp_path / name).write_bytes(mirror.path.read_bytes())
    mirror("export", "orders", "-o", "o.db", "--rows-per-file=1", exit=2)
    assert contents(tmp_path) == {name: mirror.path.read_bytes()}
