"""Settings that are sound alone, and together could leave a table that only looks whole."""
import pytest

ITEM = "ID Int32 key, CODE String(2), NET Decimal(9,2) measure, QTY Int32 measure, ROCANCEL String(1) record_mode"
ITEMS = [(1, "a", "1.00", 1, ""), (2, "b", "5.00", 2, "")]
TEXT = "MATNR String(2) key, LANGU String(1) key, NAME String(9), STATE String(1)"
TEXTS = [("1", "E", "bolt", "a"), ("1", "D", "Bolzen", "z"), ("2", "E", "nut", "a"), ("2", "D", "Mutter", "z")]

pytestmark = pytest.mark.parametrize("storage", ["compressed"])


def same(sim, tool, query, where=""):
    assert sorted(tool.sql(query.format("t"))) == sorted(sim.rows(query.format(f"(SELECT * FROM T {where})")))


@pytest.mark.parametrize("options", [
    ["--apply", "sum", "--filter", "ROCANCEL="],
    ["--apply", "append", "--filter", "ROCANCEL="],
    ["--apply", "sum", "--sum", "NET", "--filter", "QTY>0"],
    ["--key", "ID,ROCANCEL"],
    ["--key", "CODE,QTY"],
], ids=" ".join)
def test_no_filter_or_key_may_miss_reversals(sim, tool, options):
    source = sim.create("T", ITEM, ITEMS, process="abr")
    assert "reversals" in tool("add", source, *options, exit=2).stderr
    tool.load(source, *options[:-2])
    sim.sql("UPDATE T SET NET = '7.00' WHERE ID = 1; DELETE FROM T WHERE ID = 2")
    tool("sync")
    same(sim, tool, "SELECT total(NET) FROM {}")


@pytest.mark.parametrize("is_dropped", [False, True])
def test_a_record_mode_that_goes_or_grows_needs_a_reload(sim, tool, is_dropped):
    sim.switch(record_mode="field_only")
    tool.load(sim.create("T", ITEM.removesuffix(" record_mode"), ITEMS, process="abr"))
    sim.sql("DELETE FROM T WHERE ID = 2")
    if is_dropped:
        sim.sql("ALTER TABLE T DROP COLUMN ROCANCEL")
    else:
        sim.describe_field("T", "ROCANCEL", type="String(2)")
    assert "record mode ROCANCEL" in tool("sync", exit=5).stderr
    tool("sync", "--reload")
    tool("sync")
    same(sim, tool, "SELECT ID, NET + 0.0 FROM {}")


@pytest.mark.parametrize("condition", ["LANGU!=D", "STATE=a"])
def test_a_row_outside_the_filter_does_not_remove_one_with_the_same_own_key(sim, tool, condition):
    tool.load(sim.create("T", TEXT, TEXTS), "--key", "MATNR", "--filter", condition)
    sim.sql("""UPDATE T SET NAME = 'Stift' WHERE NAME = 'Bolzen'; UPDATE T SET NAME = 'hex nut' WHERE NAME = 'nut';
               DELETE FROM T WHERE NAME = 'Mutter'; INSERT INTO T VALUES ('3', 'D', 'Niet', 'z')""")
    tool("sync")
    same(sim, tool, "SELECT * FROM {}", "WHERE LANGU = 'E'")
    sim.sql("UPDATE T SET LANGU = 'D', STATE = 'z' WHERE NAME = 'hex nut'; DELETE FROM T WHERE NAME = 'bolt'")
    tool("sync")
    assert tool.rows() == []


def test_a_delta_that_repeats_an_own_key_stops(sim, tool):
    tool.load(sim.create("T", TEXT, TEXTS[::2]), "--key", "MATNR")
    sim.sql("UPDATE T SET LANGU = 'F' WHERE MATNR = '2'")
    tool("sync")
    same(sim, tool, "SELECT * FROM {}")
    sim.insert("T", TEXTS[1:2])
    assert "not unique" in tool("sync", exit=5).stderr
    tool("set", "t", "--key", "MATNR,LANGU", "--reload")
    same(sim, tool, "SELECT * FROM {}")


def test_saps_key_of_digits_may_not_be_padded_anew_beside_an_own_key(sim, tool):
    tool.load(sim.create("T", "ID Numc(3) key, CODE String(1)", [("001", "a"), ("002", "b")]), "--key", "CODE")
    sim.describe_field("T", "ID", type="Numc(5)")
    sim.sql("UPDATE T SET ID = '00' || ID")
    assert "ID has another type" in tool("sync", exit=5).stderr
    tool("sync", "--reload")
    same(sim, tool, "SELECT * FROM {}")


def test_rows_that_a_wrongly_named_record_mode_removed_come_back(sim, tool):
    source = sim.create("T", "ID Int32 key, UPDMOD String(1) dimension", [(1, "D"), (2, "N")])
    tool.load(source, "--record-mode", "UPDMOD")
    sim.sql("INSERT INTO T VALUES (3, 'Q')")
    assert "--record-mode none" in tool("sync", exit=5).stderr
    assert "record mode" in tool("set", "t", "--record-mode", "none", exit=5).stderr
    tool("set", "t", "--record-mode", "none", "--reload")
    same(sim, tool, "SELECT * FROM {}")


@pytest.mark.parametrize("mark, exit", [("", 0), ("R", 5)])
def test_a_record_mode_is_named_later_only_if_it_marks_no_stored_row(sim, tool, mark, exit):
    tool.load(sim.create("T", "ID Int32 key, STORNO String(1)", [(1, ""), (2, mark)]))
    tool("set", "t", "--record-mode", "STORNO", exit=exit)
    if exit:
        tool("set", "t", "--record-mode", "STORNO", "--reload")
    same(sim, tool, "SELECT * FROM {}", "WHERE STORNO = ''")


@pytest.mark.parametrize("change", [["--apply", "sum"], ["--key", "CODE"]], ids=" ".join)
@pytest.mark.parametrize("syncs_first, cause", [(False, "snapshot"), (True, "overwritten")])
def test_a_field_that_is_ahead_of_the_deltas_is_no_key_or_total(sim, tool, change, syncs_first, cause):
    tool.load(sim.create("T", ITEM, ITEMS, process="abr"), "--fields", "QTY")
    sim.sql("UPDATE T SET NET = '7.00' WHERE ID = 1; DELETE FROM T WHERE ID = 2")
    tool("set", "t", "--fields", "ID,QTY,NET,CODE")
    tool(*(["sync"] if syncs_first else ["prune", "--before", "last"]))
    assert cause in tool("set", "t", *change, exit=5).stderr
    tool("set", "t", *change, "--reload")
    tool("sync")
    same(sim, tool, "SELECT ID, NET + 0.0 FROM {}")


def test_differences_that_were_declared_totals_cannot_become_sums(sim, tool):
    tool.load(sim.create("T", ITEM.replace("record_mode", "dimension"), ITEMS, process="additive"), "--apply", "upsert")
    sim.sql("UPDATE T SET NET = '7.00' WHERE ID = 1")
    tool("sync")
    assert "overwritten" in tool("set", "t", "--apply", "sum", exit=5).stderr
    tool("set", "t", "--apply", "sum", "--reload")
    same(sim, tool, "SELECT ID, NET + 0.0 FROM {}")


def test_a_filter_that_sap_applies_stays_on_the_key(sim, tool):
    tool.load(sim.create("T", TEXT, TEXTS, key_form="all"), "--key", "NAME,STATE", "--filter", "STATE=a")
    assert "filters" in tool("set", "t", "--key", "NAME", exit=5).stderr
    tool("set", "t", "--key", "NAME", "--reload")
    sim.sql("UPDATE T SET STATE = 'z' WHERE NAME = 'nut'")
    tool("sync")
    same(sim, tool, "SELECT * FROM {}", "WHERE STATE = 'a'")


def test_set_does_not_keep_a_paused_load_of_an_older_structure(sim, tool):
    tool("add", sim.create("T", "ID Int32 key, N String(3)", [(1, "007"), (2, "008"), (3, "009")]), "--as", "t")
    tool("sync", "--max-rows", 2)
    sim.describe_field("T", "N", type="Int32")
    tool("set", "t", "--apply", "upsert")
    tool("sync")
    same(sim, tool, "SELECT ID, N + 0 FROM {}")
    assert tool.sql("SELECT DISTINCT typeof(N) FROM t") == [("integer",)]


def test_digits_that_sap_pads_anew_without_a_delta_are_read_again(sim, tool):
    tool.load(sim.create("T", "ID Int32 key, NO Numc(3)", [(1, "001"), (2, "002")]))
    sim.describe_field("T", "NO", type="Numc(5)")
    sim.sql("UPDATE T SET NO = '00' || NO; DELETE FROM sim_queue_T")
    assert "NO has other leading zeros" in tool("sync").stderr
    same(sim, tool, "SELECT * FROM {}")
    tool("sync")
    assert [len(sim.requests(kind)) for kind in ("init", "snapshot")] == [1, 1]


def test_a_measure_that_is_not_summed_has_no_column_unless_it_is_named_and_then_it_is(sim, tool):
    tool.load(sim.create("T", ITEM, ITEMS, process="additive"), "--apply", "sum", "--sum", "NET")
    columns = "SELECT name FROM pragma_table_info('t') WHERE name IN ('QTY', 'NET') ORDER BY 1"
    assert tool.sql(columns) == [("NET",)]
    sim.sql("UPDATE T SET QTY = QTY + 10, NET = '7.00'")
    tool("sync")
    same(sim, tool, "SELECT ID, NET + 0.0 FROM {}")
    tool("set", "t", "--fields", "NET,QTY", "--reload")
    sim.sql("UPDATE T SET QTY = QTY + 10")
    tool("sync")
    same(sim, tool, "SELECT ID, NET + 0.0, QTY FROM {}")
