"""Append tables: rows that leave a filter, and sources that are read whole each time."""
import pytest

ITEM = "ID Int32 key, ST String(4), NET Decimal(9,2) measure"
ITEMS = [(1, "open", "500.00"), (2, "open", "300.00"), (3, "paid", "7.00")]
BANK = "NAME String(9), IBAN String(9)"
BANKS = [("a", "DE1"), ("b", "DE2"), ("c", "DE3")]


def replayed(tool):
    rows = {}
    for key, mode, count, state, net in tool.sql("SELECT ID, odp_mode, odp_count, ST, NET FROM t ORDER BY odp_seq"):
        rows[key] = None if mode == "D" or count < 0 else (key, state, net)
    return sorted(filter(None, rows.values()))


@pytest.mark.parametrize("process", ["cdc", "after_images", "abr", "additive", "additive_counted"])
def test_a_row_that_leaves_the_filter_is_recorded(sim, tool, process):
    tool.load(sim.create("T", ITEM, ITEMS, process=process), "--apply", "append", "--filter", "ST=open")
    for change in ["UPDATE T SET ST = 'paid' WHERE ID = 1; UPDATE T SET NET = '8.00' WHERE ID IN (1, 3)",
                   "INSERT INTO T VALUES (4, 'open', '1.00'); UPDATE T SET ST = 'paid' WHERE ID = 4",
                   "UPDATE T SET ST = 'open' WHERE ID = 1; UPDATE T SET NET = '9.00' WHERE ID = 4"]:
        sim.sql(change)
        tool("sync")
        expected = sim.rows("SELECT ID, ST, NET + 0.0 FROM T WHERE ST = 'open' ORDER BY 1")
        if not process.startswith("additive"):
            assert replayed(tool) == expected
        if process not in ("cdc", "after_images"):
            assert tool.sql("SELECT sum(NET) FROM t") == [(sum(row[2] for row in expected),)]
        tool("verify")
    assert tool.sql("SELECT count(*) = max(odp_seq), total(ID = 3) FROM t") == [(1, 0)]


def test_without_a_key_a_whole_row_outside_the_filter_is_a_stop(sim, tool):
    tool.load(sim.create("T", ITEM, ITEMS, key_form="all"), "--apply", "append", "--filter", "ST=open")
    sim.sql("UPDATE T SET ST = 'paid' WHERE ID = 1")
    assert "--unset filter --reload" in tool("sync", exit=5).stderr


def test_a_filter_on_an_amount_is_refused_where_there_are_deltas(sim, tool):
    options = "--apply", "append", "--filter", "NET>=100"
    assert "difference" in tool("add", sim.create("T", ITEM, ITEMS, process="additive"), *options, exit=2).stderr
    tool.load(sim.create("WHOLE", ITEM, ITEMS, process="none"), *options)
    assert tool.sql("SELECT sum(NET) FROM t") == [(800,)]


def test_a_dropped_field_stays_with_its_own_record(sim, tool):
    tool.load(sim.create("T", BANK, BANKS, process="none"), "--apply", "append")
    sim.sql("ALTER TABLE T DROP COLUMN IBAN; DELETE FROM T WHERE NAME = 'a'; INSERT INTO T VALUES ('d')")
    tool("sync")
    assert tool.sql("SELECT NAME, IBAN FROM t ORDER BY 1") == BANKS[1:] + [("d", None)]


def test_a_reload_of_records_empties_a_dropped_field_and_says_so(sim, tool):
    tool.load(sim.create("T", BANK, BANKS), "--apply", "append")
    sim.sql("ALTER TABLE T DROP COLUMN IBAN; DELETE FROM T WHERE NAME = 'a'")
    assert "IBAN, which SAP has dropped, is empty now" in tool("sync", "--reload", "--discard").stderr
    assert tool.sql("SELECT NAME, IBAN FROM t ORDER BY 1") == [("b", None), ("c", None)]


def test_reading_a_source_again_records_only_what_has_come_and_gone(sim, tool):
    rows = [(f"n{n % 49000}", f"DE{n % 49000}") for n in range(50000)]
    tool.load(sim.create("T", BANK, rows, process="none"), "--apply", "append")
    sim.switch(row_order="random")
    sim.sql("DELETE FROM T WHERE rowid = 7")
    assert "0 inserted, 0 updated, 1 deleted" in tool("sync").stdout
    sim.sql("ALTER TABLE T ADD COLUMN CITY VARCHAR(9); UPDATE T SET IBAN = 'new' WHERE rowid = 2000")
    assert "1 inserted, 0 updated, 1 deleted" in tool("sync").stdout
    assert tool.sql("SELECT NAME, IBAN, CITY FROM t ORDER BY 1, 2") == sim.rows("T")


def test_differences_after_the_rows_of_an_upsert_table_are_verified_as_totals(sim, tool):
    tool.load(sim.create("T", ITEM, ITEMS, process="additive_counted"))
    tool("set", "t", "--apply", "append")
    sim.sql("UPDATE T SET NET = '501.00' WHERE ID = 1")
    tool("sync")
    assert "added up" in tool("verify").stdout


def test_records_that_differ_only_in_a_dropped_field_lose_it(sim, tool):
    tool.load(sim.create("T", BANK, [("a", "DE1"), ("a", "DE2"), ("b", "DE3")], process="none"), "--apply", "append")
    sim.sql("DELETE FROM T WHERE IBAN = 'DE1'; ALTER TABLE T DROP COLUMN IBAN")
    tool("sync")
    assert tool.sql("SELECT NAME, IBAN FROM t ORDER BY 1") == [("a", None), ("b", "DE3")]


def test_no_filter_judges_the_blanks_of_a_delete_with_an_unknown_change_mode(sim, tool):
    sim.switch(deletes="keys_only", delta_mode="unknown")
    tool.load(sim.create("T", ITEM, ITEMS), "--apply", "append", "--filter", "ST=open")
    sim.sql("DELETE FROM T WHERE ID = 1")
    tool("sync")
    assert tool.sql("SELECT ID FROM t WHERE odp_count < 0") == [(1,)]


@pytest.mark.parametrize("apply", ["append", "sum"])
def test_without_a_key_no_filter_judges_the_blanks_of_a_delete(sim, tool, apply):
    sim.switch(deletes="keys_only")
    tool.load(sim.create("T", ITEM, ITEMS, key_form="none"), "--apply", apply, "--filter", "ST=open",
              *(["--key", "ST"] if apply == "sum" else []))
    sim.sql("DELETE FROM T WHERE ID = 1")
    if apply == "sum":
        assert "nothing to subtract" in tool("sync", exit=5).stderr
    else:
        tool("sync")
        assert tool.sql("SELECT ID FROM t WHERE odp_mode = 'D'") == [(1,)]


def test_no_filter_judges_the_blanks_of_a_delete_that_only_the_record_mode_marks(sim, tool):
    sim.switch(deletes="keys_only", record_mode="field_only")
    source = sim.create("T", ITEM + ", ROCANCEL String(1)", [(*row, "") for row in ITEMS], key_form="none",
                        process="abr")
    tool.load(source, "--apply", "append", "--filter", "ST=open", "--differences")
    sim.sql("DELETE FROM T WHERE ID = 1")
    tool("sync")
    assert tool.sql("SELECT ID FROM t WHERE ROCANCEL = 'R'") == [(1,)]


def test_a_delete_under_an_unknown_change_mode_is_no_proof_of_before_images(sim, tool):
    sim.switch(delta_mode="unknown")
    tool.load(sim.create("T", ITEM, ITEMS, key_form="none"), "--apply", "append", "--filter", "ST=open")
    sim.sql("DELETE FROM T WHERE ID = 1; UPDATE T SET ST = 'paid' WHERE ID = 2")
    assert "out of the filters" in tool("sync", exit=5).stderr


def test_verify_adds_up_the_amounts_that_are_left_when_a_summed_one_is_dropped(sim, tool):
    source = sim.create("T", "ID Int32 key, NET Decimal(9,2), TAX Decimal(9,2)", [(1, "5.00", "1.00")],
                        process="additive_counted")
    tool.load(source, "--apply", "sum", "--sum", "TAX")
    sim.sql("ALTER TABLE T DROP COLUMN TAX")
    tool("set", "t", "--apply", "append", "--unset", "sum", "--reload")
    sim.sql("UPDATE T SET NET = '7.00'")
    tool("sync")
    assert "total of NET: 7.00 in both" in tool("verify").stdout


@pytest.mark.parametrize("apply", ["append", "upsert"])
@pytest.mark.parametrize("how", ["whole", "retried", "paused", "rekeyed"])
@pytest.mark.parametrize("is_shared", [True, False])
def test_a_row_outside_the_filter_removes_none_that_shares_its_key(sim, tool, apply, how, is_shared):
    rows = [(n, "open" if n % 2 else "paid", "1.00") for n in range(1, 9)] + [(1 if is_shared else 9, "paid", "2.00")]
    first = {"append": "upsert", "upsert": "append"}[apply] if how == "rekeyed" else apply
    tool("add", sim.create("T", ITEM, rows, unique=False), "--as", "t", "--apply", first, "--filter", "ST=open",
         "--page-size", 2)
    if how == "retried":
        sim.fault("cut", on="page", nth=2, bytes=100)
    elif how != "whole":
        tool("sync", "--max-rows", 4)
        tool("set", "t", "--apply", apply)
        tool("verify", "--offline")
    tool("sync")
    assert tool.sql("SELECT count(*) FROM odp_stage") == [(0,)] and not sim.requests("snapshot")
    sim.sql("UPDATE T SET NET = '3.00' WHERE NET = '2.00'")
    if not is_shared:
        sim.sql("UPDATE T SET ST = 'paid' WHERE ID = 3")
    said = tool("sync", exit=5 if is_shared else 0).stderr
    assert ("unique" in said) == is_shared
    held = replayed(tool) if apply == "append" else tool.rows()
    assert held == sim.rows("SELECT ID, ST, NET + 0.0 FROM T WHERE ST = 'open' ORDER BY 1")


def test_a_key_that_takes_in_the_filtered_field_is_a_way_out(sim, tool):
    tool.load(sim.create("T", ITEM, ITEMS + [(1, "paid", "2.00")], unique=False), "--filter", "ST=open")
    sim.sql("UPDATE T SET NET = '3.00' WHERE ID = 1")
    assert "--key" in tool("sync", exit=5).stderr
    tool("set", "t", "--key", "ID,ST")
    tool("sync")
    assert tool.rows() == sim.rows("SELECT ID, ST, NET + 0.0 FROM T WHERE ST = 'open' ORDER BY 1")
