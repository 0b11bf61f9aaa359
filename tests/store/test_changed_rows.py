"""changes --rows, against the difference of the source's own states; and the counts for each table."""
import csv
import json
import random
import sqlite3
from contextlib import closing

import pytest

ITEM = "ID String(4) key, NAME String(9), NET Decimal(23,2) label='Net value'"
ITEMS = [("1", "one", "100.00"), ("2", "two", "5.50"), ("3", "three", "7.00")]


def objects(tool, *options):
    return json.loads(tool("changes", *options, "--format", "json").stdout, parse_float=str)


def lines(tool, *options):
    return [tuple(line.values()) for line in objects(tool, "t", "--rows", *options)]


def counts(tool, *options):
    return {line.pop("table"): tuple(line.values()) for line in objects(tool, *options)}


def difference(earlier, later, names):
    """Of two lists of rows whose first field is the key."""
    old, new = ({row[0]: row for row in rows} for rows in (earlier, later))
    found = []
    for key in sorted(old.keys() | new.keys()):
        if key not in old or key not in new:
            found.append(("insert", None, *new[key]) if key in new else ("delete", None, *old[key]))
        elif changed := [name for name, a, b in zip(names, old[key], new[key]) if a != b]:
            found.append(("update", ",".join(changed), *new[key]))
    return found


def change(sim, tool, script, *options):
    sim.sql(script)
    tool("sync", *options)


def test_any_two_moments_differ_as_the_source_did(sim, tool):
    rng = random.Random(7)
    tool.load(sim.create("T", "ID Int32 key, A String(5), N Int64", [(i, "a", 0) for i in range(0, 6000, 3)]))
    states = {0: [], 1: sim.rows("T")}
    for sync in range(2, 9):
        start = rng.randrange(6000)
        change(sim, tool, f"""DELETE FROM T WHERE ID BETWEEN {start} AND {start + rng.choice([5, 2500])};
            UPDATE T SET N = 1 - N WHERE ID % 2 = 0;
            UPDATE T SET A = 's{sync % 3}' WHERE ID % {rng.choice([5, 500])} = 1;
            WITH RECURSIVE n(i) AS (SELECT {start // 2} UNION ALL SELECT i + {rng.choice([1, 70])} FROM n
                                    WHERE i < {start})
            INSERT OR IGNORE INTO T SELECT i, 'a', 0 FROM n""", *(["--reload"] if sync % 4 == 0 else []))
        states[sync] = sim.rows("T")
    for since, until in (0, 3), (1, 2), (1, 3), (1, 8), (2, 6), (3, 4), (4, 8), (5, 5):
        expected = difference(states[since], states[until], ["ID", "A", "N"])
        span = "--since", since, "--until", until
        assert lines(tool, *span) == expected
        assert lines(tool, *span, "--fields", "a") == difference(
            *([row[:2] for row in states[sync]] for sync in (since, until)), ["ID", "A"])
        operations = [line[0] for line in expected]
        assert counts(tool, "--rows", *span) == {"t": tuple(map(operations.count, ("insert", "update", "delete")))}
    assert lines(tool) == lines(tool, "--since", 1)
    assert lines(tool, "--sync", 4) == lines(tool, "--since=3", "--until=4")
    tool("prune", "--before", 5)
    assert lines(tool) == lines(tool, "--since", 5) == difference(states[5], states[8], ["ID", "A", "N"])
    for options in ("t", "--rows", "--since", 4), ("t", "--rows", "--until", 4), ("--since", 4), ("--sync", 5):
        assert "pruned" in tool("changes", *options, exit=1).stderr


def test_what_is_undone_leaves_no_line_but_is_counted(sim, tool):
    tool.load(sim.create("T", ITEM, ITEMS))
    change(sim, tool, """UPDATE T SET NET = '1.00' WHERE ID = '1'; DELETE FROM T WHERE ID = '2';
                         INSERT INTO T VALUES ('4', 'four', '4.00')""")
    change(sim, tool, """UPDATE T SET NET = '100.00' WHERE ID = '1'; DELETE FROM T WHERE ID = '4';
                         INSERT INTO T VALUES ('2', 'two', '5.50')""")
    tool.load(sim.create("U", ITEM, ITEMS[:2]), name="u")
    tool("add", sim.create("V", ITEM, ITEMS), "--as", "waiting")
    assert tool("changes", "t", "--rows").stdout.splitlines() == ["operation,changed,ID,NAME,NET"]
    assert counts(tool) == {"t": (2, 2, 2, 3), "u": (0, 0, 0, 2), "waiting": (0, 0, 0, 0)}
    assert counts(tool, "--sync", 2) == {"t": (1, 1, 1, 0), "u": (0, 0, 0, 0), "waiting": (0, 0, 0, 0)}
    assert counts(tool, "--rows", "--since", 1) == {"t": (0, 0, 0), "u": (2, 0, 0), "waiting": (0, 0, 0)}
    assert "first loaded by sync 4" in tool("changes", "u", "--rows", "--since", 1).stderr
    assert objects(tool, "u", "--rows", "--sync", 2) == objects(tool, "u", "--rows") == []
    assert "not loaded" in tool("changes", "waiting", "--rows", exit=1).stderr


def test_every_format_has_the_types_of_the_table(sim, tool):
    big = "123456789012345678.91"
    tool.load(sim.create("T", ITEM, ITEMS))
    change(sim, tool, f"""UPDATE T SET NET = '{big}', NAME = 'uno' WHERE ID = '1'; DELETE FROM T WHERE ID = '2';
                          INSERT INTO T VALUES ('04', '', '4')""")
    expected = [("insert", None, "04", "", "4.00"), ("update", "NAME,NET", "1", "uno", big),
                ("delete", None, "2", "two", "5.50")]
    assert lines(tool) == expected
    assert list(csv.reader(tool("changes", "t", "--rows", "--labels").stdout.splitlines())) == [
        ["operation", "changed", "ID", "NAME", "Net value"], *([cell or "" for cell in line] for line in expected)]
    for name in "out.db", "out.xlsx", "out.parquet":
        tool("changes", "t", "--rows", "-o", name)
    with closing(sqlite3.connect(tool.path.with_name("out.db"))) as db:
        (name,), = db.execute("SELECT DISTINCT table_name FROM odp_fields")
        assert db.execute(f"SELECT * FROM {name}").fetchall() == [(*line[:4], float(line[4])) for line in expected]
        assert db.execute("SELECT text FROM odp_raw").fetchall() == [(big,)]
    assert lines(tool, "--old", "--fields", "NET") == [
        ("insert", None, "04", "4.00", None), ("update", "NET", "1", big, "100.00"),
        ("delete", None, "2", None, "5.50")]


def test_the_fields_of_the_table_keep_their_names(sim, tool):
    tool.load(sim.create("T", "Operation String(4) key, N Int32, N_old Int32, CHANGED Int32", [("1", 1, 2, 3)]))
    change(sim, tool, "UPDATE T SET N = 9")
    assert objects(tool, "t", "--rows", "--old") == [
        {"_operation": "update", "_changed": "N", "Operation": "1", "N": 9, "_N_old": 1, "N_old": 2, "N_old_old": 2,
         "CHANGED": 3, "CHANGED_old": 3}]


def test_fields_come_and_go(sim, tool):
    rows = [("1", 1, "a"), ("2", 2, "b"), ("3", 3, "c")]
    tool.load(sim.create("T", "ID String(4) key, N Int32, GONE String(4)", rows))
    change(sim, tool, "UPDATE T SET GONE = 'z' WHERE ID = '1'; UPDATE T SET N = 20 WHERE ID = '2'")
    tool("set", "t", "--fields", "N")
    assert lines(tool) == [("update", "N", "2", 20)]
    assert lines(tool, "--until", 2) == [("update", "GONE", "1", 1, "z"), ("update", "N", "2", 20, "b")]
    assert [line["new"] for line in objects(tool, "t", "--fields", "gone", "--since", 1)] == ["z", None]
    assert "no field GONE" in tool("changes", "t", "--rows", "--fields", "GONE", exit=2).stderr
    sim.sql("ALTER TABLE T ADD COLUMN EXTRA TEXT")
    sim.sql("UPDATE T SET EXTRA = iif(ID = '3', 'c', NULL)")
    tool("set", "t", "--fields", "N,EXTRA")  # in the slot that GONE had
    assert lines(tool) == [("update", "N", "2", 20, None), ("update", "EXTRA", "3", 3, "c")]
    tool("set", "t", "--fields", "N,GONE")
    assert lines(tool) == [("update", "GONE", "1", 1, "z"), ("update", "N", "2", 20, "b")]


@pytest.mark.parametrize("old_type, new_type, gone, other", [
    ("Int32", "Decimal(9,2)", "2.00", "30.00"), ("Int32", "String(9)", "2", "30"),
    ("String(9)", "Int32", "2", "30"), ("Decimal(9,2)", "Double", 2, 30)])
def test_a_new_type_alone_changes_no_row(sim, tool, old_type, new_type, gone, other):
    tool.load(sim.create("T", f"ID String(4) key, N {old_type}", [("1", "1"), ("2", "2"), ("3", "3")]))
    sim.describe_field("T", "N", type=new_type)
    change(sim, tool, "DELETE FROM T WHERE ID = '2'; UPDATE T SET N = '30' WHERE ID = '3'", "--reload")
    assert lines(tool) == [("delete", None, "2", gone), ("update", "N", "3", other)]
    tool("changes", "t", "--rows", "-o", "out.db")


def test_rows_are_matched_by_a_new_key(sim, tool):
    rows = [("1", "z", 1), ("2", "y", 2), ("3", "twin", 3), ("4", "twin", 4), ("5", "x", 5), ("6", "w", 6)]
    tool.load(sim.create("T", "ID String(4) key, CODE String(4), N Int32", rows))
    sim.sql("DELETE FROM T WHERE ID IN ('4', '6'); UPDATE T SET N = 20 WHERE ID = '2'")
    tool("set", "t", "--key", "CODE", "--reload")
    assert lines(tool) == [("delete", None, "3", "twin", 3), ("delete", None, "4", "twin", 4),
                           ("insert", None, "3", "twin", 3), ("delete", None, "6", "w", 6),
                           ("update", "N", "2", "y", 20)]
    assert lines(tool, "--fields", "N")[-2:] == [("delete", None, "w", 6, "6"), ("update", "N", "y", 20, "2")]
    tool("changes", "t", "--rows", "-o", "out.db")
    tool("set", "t", "--unset", "key", "--reload")
    assert lines(tool) == [("update", "N", "2", "y", 20), ("delete", None, "4", "twin", 4),
                           ("delete", None, "6", "w", 6)]


def test_totals_and_records(sim, tool):
    fields = "ID String(4) key, NET Decimal(9,2) measure"
    tool.load(sim.create("T", fields, [("1", "10.00"), ("2", "5.00")], process="additive"), "--apply", "sum")
    tool.load(sim.create("U", fields, [("1", "10.00")], process="additive"), "--apply", "append", name="u")
    change(sim, tool, "UPDATE T SET NET = '12.50' WHERE ID = '1'; UPDATE U SET NET = '11.00'")
    assert lines(tool, "--old") == [("update", "NET", "1", "12.50", "10.00")]
    assert [(line["operation"], line["ID"], line["NET"]) for line in objects(tool, "u", "--rows")] == [
        ("insert", "1", "1.00")]


def test_options_that_do_not_go_together(sim, tool):
    tool.load(sim.create("T", ITEM, ITEMS))
    change(sim, tool, "DELETE FROM T WHERE ID = '1'")
    for options, message in [(("--fields", "NET"), "needs a TABLE"), (("t", "--old"), "only for --rows"),
                             (("t", "--since", 2, "--until", 1), "comes before"),
                             (("t", "--sync", 2, "--until", 2), "exclude each other"),
                             (("t", "--rows", "--fields", "NTE"), "did you mean NET"),
                             (("t", "--fields", "NTE"), "did you mean NET"), (("t", "--fields", ","), "is empty")]:
        assert message in tool("changes", *options, exit=2).stderr
