"""profile, against what SQLite finds in the source."""
import json
import random
import shutil
from collections import Counter
from pathlib import Path

import pytest

from sample_mirror import FIELDS, ROWS, load, load_texts, on_terminal
from tool import Tool


def profile(tool, *arguments):
    return {field["field"]: field for field in json.loads(tool("profile", *arguments, "--json").stdout)["fields"]}


def joins(tool, table):
    return {(name, join["table"], join["field"], join["values_found"], join["values_tried"])
            for name, field in profile(tool, table).items() for join in field["joins"]}


def assert_describes(field, values, most):
    present = [value for value in values if value is not None]
    ranged = [value for value in present if str(value).strip()]
    filled = Counter(value for value in ranged if str(value).strip("0."))
    spell = (lambda value: value and float(value)) if field["type"] == "decimal" else (lambda value: value)
    assert (field["nulls"], field["blanks"], field["filled"], field["distinct"]) == (
        len(values) - len(present), len(present) - len(ranged), filled.total(), len(set(present)))
    assert field["zeros"] == len(ranged) - filled.total()
    assert (spell(field["min"]), spell(field["max"])) == (min(ranged, default=None), max(ranged, default=None))
    assert [(spell(common["value"]), common["rows"]) for common in field["commonest"]] == sorted(
        filled.items(), key=lambda item: (-item[1], item[0]))[:most]
    assert not field["distinct_is_estimate"] and not field["commonest_is_estimate"]


def test_each_figure_is_that_of_the_source(sim, tool):
    rng = random.Random(3)
    tool.load(sim.create("T", """ID Int32 key, CLIENT String(3), KIND String(1), COST Numc(6), NET Decimal(9,2),
                                 DAY Date, BLANK String(3), ZERO Numc(2), RARE String(4)""", [
        (i, "100", rng.choice("SSH "), f"{rng.choice([0, rng.randrange(40)]):06}",
         f"{rng.randrange(-300, 900) / 4:.2f}", rng.choice([None, f"2026-0{abs(i) // 600 + 1}-11"]),
         rng.choice(["", None]), "00", "x" if i == 3000 else None)
        for i in range(-5, 5000)]))
    sim.sql("DELETE FROM T WHERE ID % 7 = 0 AND ID < 2000; ALTER TABLE T ADD COLUMN LATE TEXT")
    sim.sql("UPDATE T SET LATE = 'new', NET = '1.00' WHERE ID > 4900")
    tool("sync")
    found = profile(tool, "t", "--top", 7)
    assert list(found) == sim.columns("T")
    for name, field in found.items():
        expression = "CAST(NET AS REAL)" if name == "NET" else name
        assert_describes(field, [value for value, in sim.rows(f"SELECT {expression} FROM T")], 7)
    assert {name: field["kind"] for name, field in found.items() if field["kind"] != "varied"} == {
        "CLIENT": "constant", "BLANK": "empty", "ZERO": "empty"}
    assert profile(tool, "T", "net", "KIND", "NET", "--top", 7) == {name: found[name] for name in ("NET", "KIND")}


@pytest.mark.parametrize("options", [(), ("--storage", "plain")])
def test_values_of_each_type_are_exact(tmp_path, options):
    close = {**ROWS[1], "VBELN": "0000004714", "NETWR": "-123456789012345678901.21", "STAMP": "9.0000000"}
    mirror = load(tmp_path, FIELDS, [*ROWS, close], *options)
    found = profile(mirror, "orders", "NETWR", "COUNT", "OPEN", "STAMP", "RAW")
    assert [(field["distinct"], field["min"], field["max"]) for field in found.values()] == [
        (3, "-123456789012345678901.21", "18.00"), (2, -1, 9007199254740993), (2, False, True),
        (3, "0.0000000", "20260131130509.1234560"), (2, "FBFF", "FBFF")]


def test_joins_are_found_by_their_values(sim, tool):
    accounts = [f"{n:010}" for n in range(400000, 400020)]
    tool.load(sim.create("A", "CHART String(4) key, SAKNR String(10) key", [("INT", n) for n in accounts]), name="a")
    tool.load(sim.create("C", "KUNNR String(10) key, N Int32", [(f"C{n}", n) for n in range(8)]), name="c")
    tool.load(sim.create("S", "SERIAL Int32 key, LIFNR String(4)", [(n, "V1") for n in range(3000)]), name="s")
    tool.load(sim.create("V", "LIFNR String(10) key", [("other",), ("values",)]), name="v")
    tool.load(sim.create("D", "DOC String(10) key", [(f"C{n}",) for n in range(30)]), name="d")
    tool("add", sim.create("W", "KUNNR String(10) key", []), "--as", "waiting")
    tool.load(sim.create("T", "ID Int32 key, HKONT String(10), KUNNR String(10), LIFNR String(10), COPIES Int32", [
        (n, accounts[n % 16], ["", "C1", "C2", "C3", "C4", "unknown"][n % 6], f"V{n % 3}", n % 9) for n in range(100)]))
    assert joins(tool, "t") == {("HKONT", "a", "SAKNR", 16, 16), ("KUNNR", "c", "KUNNR", 4, 5)}
    assert joins(tool, "a") == {("SAKNR", "t", "HKONT", 16, 20)}
    assert "  joins c.KUNNR, which has 80.0% of these values" in tool("profile", "t").stdout.splitlines()
    assert "  may join a.SAKNR, which has 100% of these values" in tool("profile", "t").stdout.splitlines()
    assert "join" not in tool("profile", "t", "--no-joins").stdout


def test_the_text_puts_constant_and_empty_fields_apart(sim, tool):
    tool.load(sim.create("T", "ID Int32 key, KIND String(1) label='Kind', CLIENT String(3) label='Client', NO Numc(2)",
                         [(n + 1, kind, "100", "00") for n, kind in enumerate(["S", "S", "S", "H", ""])]))
    assert tool("profile", "t").stdout == """\
t: 5 rows, 4 fields: 2 varied, 1 constant, 1 empty

ID  (key)
    100%  filled; 5 distinct; 1 to 5

KIND  Kind
   80.0%  filled; 3 distinct with blank; H to S
   60.0%  S  (3 rows)
   20.0%  H  (1 row)

The same in every row:
field   label   value  joins
------  ------  -----  -----
CLIENT  Client  100

Empty, which is NULL, blank or zero in every row:
  NO
"""
    assert "   60.0%  ██████      S  (3 rows)" in on_terminal("profile", tool.path, "t", "KIND").splitlines()


def test_text_from_sap_stays_text(tmp_path):
    text = "\x1b[2J\u202eline\nbreak\x9b" + "漢" * 90
    mirror = load_texts(tmp_path, [text, text, "a"])
    for shown in on_terminal("profile", mirror.path, "orders"), mirror("profile", "orders").stdout:
        assert " [2J line break 漢" in shown and not set(shown) & set("\x1b\u202e\x9b")
    assert "漢…" in on_terminal("profile", mirror.path, "orders")
    assert profile(mirror, "orders")["T"]["commonest"][0]["value"] == text


def test_odd_tables_and_wrong_names(sim, tool):
    tool.load(sim.create("T", "ID Int32 key, NAME String(4)", []))
    tool("add", sim.create("U", "ID Int32 key", []), "--as", "u")
    assert tool("profile", "t").stdout.startswith("t: 0 rows, 2 fields: 0 varied, 0 constant, 2 empty\n")
    assert "not loaded yet" in tool("profile", "u", exit=1).stderr
    assert "did you mean NAME" in tool("profile", "t", "ID", "NAEM", exit=2).stderr
    assert "no table" in tool("profile", "orders", exit=2).stderr
    assert "at most" in tool("profile", "t", "--top", 5000, exit=2).stderr


def test_a_damaged_block_is_an_error(sim, tmp_path):
    tool = Tool(tmp_path / "sap.db", sim.env())
    for name in "tu":
        tool.load(sim.create(name, "ID String(9) key", [(f"{n * 7919 % 10007}x",) for n in range(3000)]), name=name)
    tool.sql("UPDATE t_blocks SET data = CAST(substr(data, 1, length(data) - 9) || zeroblob(9) AS BLOB) WHERE id = 2")
    assert "damaged" in tool("profile", "t", exit=1).stderr
    assert "joins to t are left out" in tool("profile", "u").stderr


def test_a_mirror_of_format_1_is_read_as_it_is(tmp_path, storage):
    old = Tool(shutil.copy(Path(__file__).parents[1] / "fixtures" / f"format-1-{storage}.db", tmp_path), {})
    for name, field in profile(old, "t", "ID", "NAME", "QTY", "KIND", "EXTRA").items():
        assert_describes(field, [value for value, in old.sql(f"SELECT {name} FROM t")], 10)
    assert old.sql("PRAGMA user_version") == [(1,)]
