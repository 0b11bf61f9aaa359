"""--vertical: a line for each field of each row."""
from sample_mirror import on_terminal
from syncing import mirror_fixture  # noqa: F401

FIELDS = "ID String(4) key label='文書', NOTE String(200), NET Decimal(9,2) label='Net value'"
LONG = "a very long note " * 8 + "end"
ROWS = [("1", LONG, "18.00"), ("2", "", None)]
SHOWN = ["-- row 1", "ID    文書       1", f"NOTE             {LONG}", "NET   Net value  18.00", "",
         "-- row 2", "ID    文書       2", "NOTE", "NET   Net value  NULL"]


def test_each_command_that_shows_rows_takes_it(sim, mirror):
    source = sim.create("T", FIELDS, ROWS)
    mirror.load(source)
    assert sorted(mirror.run("preview", source, "--vertical").stdout.splitlines()) == sorted(SHOWN)
    assert mirror("export", "t", "-x").stdout.splitlines() == SHOWN
    assert on_terminal("query", mirror.path, "SELECT * FROM t", "-x", columns=40).splitlines() == SHOWN
    assert mirror("changes", "t", "--rows", "--sync", 1, "-x").stdout.splitlines()[1].split() == ["operation", "insert"]
    assert mirror("query", "SELECT * FROM t WHERE 0", "-x").stdout == ""
    for options in ("--format", "json"), ("-o", "t.csv"):
        assert "only for the format table" in mirror("export", "t", "-x", *options, exit=2).stderr


def test_values_stay_text_and_labels_give_way(sim, mirror):
    mirror.load(sim.create("T", f"ID String(30) key label='{'w' * 60}'", [("a\nID  b\u202e\x9b",)]))
    assert on_terminal("export", mirror.path, "t", "-x", columns=42).splitlines() == [
        "-- row 1", f"ID  {'w' * 19}…  a ID  b  "]
