"""A key of the user's own is checked against SAP's."""
import pytest

CODED = "ID Int32 key, CODE String(1), STATE String(1)"
CODES = [(1, "a", "o"), (2, "b", "o")]
TEXT = "MATNR String(2) key, LANGU String(1) key, NAME String(9)"


@pytest.mark.parametrize("key", ["CODE", "ID,CODE"])
@pytest.mark.parametrize("change", [
    "UPDATE T SET CODE = 'c' WHERE ID = 1",
    "UPDATE T SET CODE = 'c', STATE = 'x' WHERE ID = 1",
    "INSERT INTO T VALUES (3, 'c', 'o'); UPDATE T SET CODE = 'd' WHERE ID = 3",
    "UPDATE T SET CODE = 'c' WHERE ID = 1; DELETE FROM T WHERE ID = 1",
], ids=["changes", "and leaves the filter", "within one delta", "and is deleted"])
def test_a_key_field_that_changes_is_a_stop(sim, tool, key, change):
    tool.load(sim.create("T", CODED, CODES), "--key", key, "--filter", "STATE=o")
    sim.sql(change)
    assert "sync --reload" in tool("sync", exit=5).stderr
    assert tool.rows() == CODES
    tool("sync", "--reload")
    assert tool.rows() == sim.rows("SELECT * FROM T WHERE STATE = 'o' ORDER BY 1")


def test_a_move_that_sap_announces_with_a_before_image_passes(sim, tool):
    tool.load(sim.create("T", CODED, CODES, process="abr"), "--key", "CODE")
    sim.sql("UPDATE T SET CODE = 'c' WHERE ID = 1; UPDATE T SET CODE = 'a' WHERE ID = 2")
    tool("sync")
    assert tool.rows() == sim.rows("T")


def test_saps_key_is_stored_so_that_a_second_row_cannot_remove_the_first(sim, tool):
    tool.load(sim.create("T", TEXT, [("1", "E", "bolt")]), "--key", "MATNR", "--fields", "NAME")
    sim.sql("INSERT INTO T VALUES ('1', 'D', 'Bolzen'); DELETE FROM T WHERE LANGU = 'D'")
    assert "not unique" in tool("sync", exit=5).stderr
    assert tool.rows() == sim.rows("T")


def test_a_key_that_sap_declares_wrongly_may_repeat(sim, tool):
    source = sim.create("T", "ID Int32 key, POS Int32, N Int32", [(1, 1, 1), (1, 2, 2)], unique=False)
    tool.load(source, "--key", "ID,POS")
    sim.sql("INSERT INTO T VALUES (1, 3, 3); UPDATE T SET N = 9 WHERE POS = 1; DELETE FROM T WHERE POS = 2")
    tool("sync")
    assert tool.rows() == sim.rows("T")


def test_without_saps_key_a_second_row_is_a_stop(sim, tool):
    tool.load(sim.create("T", TEXT, [("1", "E", "bolt")], key_form="all"), "--key", "MATNR", "--apply", "upsert")
    sim.sql("INSERT INTO T VALUES ('1', 'D', 'Bolzen')")
    assert "not unique" in tool("sync", exit=5).stderr


def test_a_reversal_that_misses_a_key_with_an_amount_is_a_stop(sim, tool):
    source = sim.create("T", "ID Int32 key, NET Decimal(9,2) measure", [(1, "1.00")], process="abr", key_form="all")
    tool.load(source, "--key", "ID,NET")
    sim.sql("UPDATE T SET NET = '2.00'")
    assert "holds an amount" in tool("sync", exit=5).stderr
    assert tool.rows() == [(1, 1)]


def test_a_new_key_in_sap_is_noticed_beside_an_own_key(sim, tool):
    tool.load(sim.create("T", CODED, CODES), "--key", "CODE")
    sim.describe_field("T", "STATE", is_key=1)
    assert "--reload" in tool("sync", exit=5).stderr
    tool("sync", "--reload")
    assert tool.rows() == sim.rows("T")


@pytest.mark.parametrize("process, options", [("cdc", ["--key", "DOC"]), ("additive", ["--apply", "sum"]),
                                              ("additive", ["--apply", "append"]), ("none", ["--apply", "append"])])
def test_a_generated_key_says_nothing_about_its_row(sim, tool, process, options):
    source = sim.create("T", "DOC String(1) key, NET Decimal(9,2) measure", [("a", "1.00"), ("b", "2.00")],
                        process=process, key_form="generated")
    tool.load(source, *options)
    sim.sql("DELETE FROM T WHERE DOC = 'a'; UPDATE T SET NET = '5.00'")
    tool("sync")
    assert tool.sql("SELECT DOC, sum(NET) FROM t GROUP BY 1 HAVING sum(NET)") == [("b", 5)]
    assert "sum" not in options or len(tool.rows()) == 2
    tool("verify")


def test_long_numbers_in_saps_key_stay_apart(sim, tool):
    first, second, third = (f"1234567890123456789{digit}" for digit in "125")
    source = sim.create("T", "ID Decimal(20,0) key, CODE String(1)", [(first, "a"), (third, "b")])
    tool.load(source, "--key", "CODE")
    sim.insert("T", [(second, "c")])
    tool("sync")
    assert tool.rows() == sim.rows("T")
    sim.sql("UPDATE T SET CODE = 'd' WHERE CODE = 'a'")
    assert first in tool("sync", exit=5).stderr
