"""What a delta's records do to an upsert, a sum and an append table, and where the tool refuses to guess."""
import pytest

ITEM = "ID String(4) key, ROCANCEL String(1), NET Decimal(15,2) measure unit=CUR, CUR String(5)"
FACT = "ID Int32 key, REGION String(2), NET Decimal(23,2) measure unit=CUR, CUR String(5)"
FACTS = [(1, "N", "0.10", "EUR"), (2, "N", "0.20", "EUR"), (3, "N", "5.00", "USD"), (4, "S", "7.00", "EUR")]
CUBE = "REGION String(2) dimension, NET Decimal(15,2) measure"

one_storage = pytest.mark.parametrize("storage", ["compressed"])


@pytest.mark.parametrize("marks", ["both", "new_images", "field_only", "odq_only"])
def test_before_and_reverse_images_never_become_rows(sim, tool, marks):
    sim.switch(record_mode=marks)
    tool.load(sim.create("T", ITEM, [("1", "", "100.00", "EUR")], process="abr"), "--page-size", 1)
    sim.sql("UPDATE T SET NET = '120.00'")
    tool("sync")
    assert tool.sql("SELECT ID, NET FROM t") == [("1", 120)]
    sim.sql("DELETE FROM T")
    tool("sync")
    assert tool.rows() == []


def test_a_before_image_for_one_key_and_an_after_image_for_another(sim, tool):
    tool.load(sim.create("T", ITEM, [("1", "", "100.00", "EUR")], process="abr"))
    sim.sql("UPDATE T SET ID = '2'")
    tool("sync")
    assert tool.rows() == [("2", "", 100, "EUR")]


@pytest.mark.parametrize("name, options", [("UPDMOD", []), ("RECORDMODE", []), ("STORNO", ["--record-mode", "storno"])])
@one_storage
def test_the_record_mode_is_found_by_name_and_always_selected(sim, tool, name, options):
    sim.switch(record_mode="field_only")
    source = sim.create("T", f"ID String(4) key, {name} String(1) record_mode, NET Decimal(9,2), NOTE String(5)",
                        [("1", "", "1.00", "a"), ("2", "", "2.00", "b")], process="abr")
    assert f"record mode in {name}" in tool("add", source, "--as", "t", "--fields", "net", *options).stdout
    tool("sync")
    sim.sql("DELETE FROM T WHERE ID = '1'")
    tool("sync")
    assert tool.rows() == [("2", "", 2)]
    assert {r["options"]["$select"] for r in sim.requests("data")} == {f"ID,{name},NET,ODQ_CHANGEMODE,ODQ_ENTITYCNTR"}


@one_storage
def test_a_field_that_only_has_a_record_modes_name_can_be_disowned(sim, tool):
    tool("add", sim.create("T", "ID Int32 key, UPDMOD String(1) dimension", [(1, "Q")]), "--as", "t")
    assert "--record-mode none" in tool("sync", exit=5).stderr
    tool("set", "t", "--record-mode", "NONE")
    tool("sync")
    assert tool.rows() == [(1, "Q")]


@one_storage
def test_an_additive_record_mode_stops_even_a_declared_upsert(sim, tool):
    source = sim.create("T", "ID Int32 key, RECORDMODE String(1) dimension, NET Decimal(9,2) measure",
                        [(1, "", "5.00")])
    tool.load(source, "--apply", "upsert")
    sim.sql("UPDATE T SET RECORDMODE = 'A', NET = '1.00'")
    assert "--apply sum" in tool("sync", exit=5).stderr
    tool("set", "t", "--apply", "sum")
    tool("sync")
    assert tool.sql("SELECT NET FROM t") == [(6,)]


@pytest.mark.parametrize("counter", ["-1", "0", "1"])
def test_a_delete_with_blank_fields_leaves_the_last_real_values_in_history(sim, tool, counter):
    sim.switch(deletes="keys_only", delete_counter=counter)
    tool.load(sim.create("T", "ID Int32 key, NAME String(9)", [(1, "gone"), (2, "stays")]))
    sim.sql("DELETE FROM T WHERE ID = 1")
    tool("sync")
    assert tool.rows() == [(2, "stays")]
    assert tool.sql("SELECT old FROM odp_changes('t') WHERE field = 'NAME'") == [("gone",)]


@one_storage
def test_a_delete_with_only_saps_key_stops_a_table_with_another_key(sim, tool):
    tool.load(sim.create("T", "ID Int32 key, CODE String(2)", [(1, "a"), (2, "b"), (3, "c")]), "--key", "CODE")
    sim.sql("DELETE FROM T WHERE ID = 3")
    tool("sync")
    sim.switch(deletes="keys_only")
    sim.sql("DELETE FROM T WHERE ID = 1")
    assert "--unset key --reload" in tool("sync", exit=5).stderr
    assert tool.rows() == [(1, "a"), (2, "b")]
    tool("set", "t", "--unset", "key", "--reload")
    assert tool.rows() == [(2, "b")]


@pytest.mark.parametrize("key_form", ["all", "none", "generated"])
@one_storage
def test_add_asks_where_sap_gives_no_real_key(sim, tool, key_form):
    source = sim.create("T", CUBE, [("N", "1.00")], key_form=key_form)
    message = tool("add", source, exit=2).stderr
    assert "--key" in message and "--apply" in message and not tool.path.exists()
    tool.load(source, "--key", "region")
    assert tool.sql("SELECT REGION, NET FROM t") == [("N", 1)]


@pytest.mark.parametrize("page_size", [1, 100])
def test_a_load_stops_at_a_key_that_is_not_unique(sim, tool, page_size):
    source = sim.create("T", "ID String(4) key, N Int32", [("4711", 1), ("1", 2), ("4711", 3)], unique=False)
    tool("add", source, "--as", "t", "--page-size", page_size)
    message = tool("sync", exit=5).stderr
    assert "not unique" in message and "4711" in message and not tool.has()


@pytest.mark.parametrize("switches", [{"delta_counter": "zero"}, {"delta_mode": "unknown"}, {"deletes": "tombstone"}])
@one_storage
def test_a_record_of_unknown_meaning_stops_an_upsert_table(sim, tool, switches):
    tool.load(sim.create("T", "ID Int32 key, N Int32", [(1, 1), (2, 2)]))
    sim.sql("UPDATE T SET N = 5 WHERE ID = 1; DELETE FROM T WHERE ID = 2")
    sim.switch(**switches)
    stop = tool("sync", exit=None)
    assert stop.returncode in (1, 5) and ("--reload" if "deletes" in switches else "--apply") in stop.stderr
    assert tool.rows() == [(1, 1), (2, 2)]
    sim.reset_switches()
    tool("sync")
    assert tool.rows() == [(1, 5)]


@pytest.mark.parametrize("process", ["additive", "additive_counted", "abr"])
def test_sums_are_exact_and_keep_currencies_apart(sim, tool, process):
    source = sim.create("T", FACT, FACTS, process=process, key_form="all")
    added = tool("add", source, "--as", "t", "--apply", "sum", "--fields", "region,net", "--page-size", 2)
    assert "sums of NET by REGION, CUR" in added.stdout
    tool("sync")
    assert tool.rows() == [("N", 0.3, "EUR"), ("N", 5, "USD"), ("S", 7, "EUR")]
    sim.sql("""UPDATE T SET REGION = 'S' WHERE ID = 2; DELETE FROM T WHERE ID = 3;
               INSERT INTO T VALUES (5, 'S', '123456789012345678.01', 'EUR')""")
    sim.fault("cut", on="page", bytes=60)
    tool("sync")
    tool("sync")
    assert sim.pending_faults() == 0
    assert tool("export", "t").stdout.split()[1:] == ["N,0.10,EUR", "N,0.00,USD", "S,123456789012345685.21,EUR"]


@one_storage
def test_sum_names_the_measures_where_sap_marks_none(sim, tool):
    source = sim.create("T", "REGION String(2), NET Decimal(9,2)", [("N", "1.10"), ("N", "2.20")], process="additive")
    assert "--sum" in tool("add", source, "--apply", "sum", exit=2).stderr
    tool.load(source, "--apply", "sum", "--sum", "net")
    sim.sql("INSERT INTO T VALUES ('N', '0.30-')")
    tool("sync")
    assert tool.rows() == [("N", 3)]


@pytest.mark.parametrize("options, cause", [
    (["--sum", "NET"], "--apply sum"),
    (["--apply", "sum", "--sum", "REGION"], "not a number"),
    (["--apply", "sum", "--key", "NET"], "both summed and part of the key"),
    (["--apply", "sum", "--filter", "NET>5"], "is summed"),
    (["--key", "ODQ_CHANGEMODE"], "--apply append"),
    (["--apply", "sum", "--fields", "REGION"], "none of the chosen fields"),
    (["--fields", " , "], "is empty"),
])
@one_storage
def test_settings_that_cannot_work_are_refused(sim, tool, options, cause):
    assert cause in tool("add", sim.create("T", FACT, FACTS), *options, exit=2).stderr


@pytest.mark.parametrize("key_form", ["declared", "all"])
@pytest.mark.parametrize("process", ["cdc", "abr"])
@one_storage
def test_a_delete_with_keys_only_stops_a_sum_table(sim, tool, process, key_form):
    sim.switch(deletes="keys_only")
    source = sim.create("T", ITEM, [("1", "", "100.00", "EUR")], process=process, key_form=key_form)
    tool.load(source, "--apply", "sum")
    sim.sql("DELETE FROM T")
    assert "nothing to subtract" in tool("sync", exit=5).stderr
    assert tool.sql("SELECT NET FROM t") == [(100,)]


@pytest.mark.parametrize("marking, options", [("both", []), ("field_only", ["--differences"])])
@one_storage
def test_an_after_image_is_one_whatever_an_ordinary_updmod_holds(sim, tool, marking, options):
    sim.switch(record_mode=marking)
    fields = "ID Int32 key, NAME String(9), NET Decimal(15,2) measure, UPDMOD String(1) dimension"
    tool.load(sim.create("T", fields, [(1, "old", "100.00", "D")], process="abr"), "--apply", "sum", *options)
    sim.sql("UPDATE T SET NAME = 'new', NET = '7.00', UPDMOD = 'R'")
    tool("sync")
    assert tool.sql("SELECT NAME, NET, UPDMOD FROM t") == [("new", 7, "R")]


@one_storage
def test_a_record_mode_that_is_not_named_does_not_hide_a_delete_with_keys_only(sim, tool):
    sim.switch(deletes="keys_only")
    fields = "DOC String(4) key, CUR String(3), NET Decimal(15,2) measure unit=CUR, STORNO String(1) record_mode"
    source = sim.create("T", fields, [("1", "EUR", "100.00", "")], process="abr")
    tool.load(source, "--apply", "sum")
    sim.sql("DELETE FROM T")
    assert "nothing to subtract" in tool("sync", exit=5).stderr
    assert tool.sql("SELECT NET FROM t") == [(100,)]


@pytest.mark.parametrize("key_form", ["declared", "all"])
@one_storage
def test_the_reverse_image_of_a_free_item_does_not_stop_a_sum_table(sim, tool, key_form):
    source = sim.create("T", ITEM, [("1", "", "0.00", "EUR")], process="abr", key_form=key_form)
    tool.load(source, "--apply", "sum")
    sim.sql("DELETE FROM T; INSERT INTO T VALUES ('2', '', '3.00', 'EUR')")
    tool("sync")
    assert tool.sql("SELECT ID, NET FROM t ORDER BY ID") == [("1", 0), ("2", 3)]


def test_append_keeps_every_record_with_its_number_and_mode(sim, tool):
    tool.load(sim.create("T", ITEM, [("1", "", "100.00", "EUR")], process="abr"), "--apply", "append", "--page-size", 1)
    sim.sql("UPDATE T SET NET = '120.00'")
    sim.fault("cut", on="page", bytes=60)
    tool("sync")
    sim.sql("DELETE FROM T")
    tool("sync")
    assert tool.sql("SELECT odp_seq, odp_mode, odp_count, ROCANCEL, NET FROM t ORDER BY odp_seq") == [
        (1, "C", 1, "", 100), (2, "U", -1, "X", -100), (3, "U", 1, "", 120), (4, "D", -1, "R", -120)]


@one_storage
def test_append_numbers_only_what_passes_the_filter_and_keeps_blank_deletes(sim, tool):
    sim.switch(deletes="keys_only", row_order="stored")
    tool.load(sim.create("T", FACT, FACTS), "--apply", "append", "--filter", "CUR=EUR")
    sim.sql("DELETE FROM T WHERE ID = 1")
    tool("sync")
    assert tool.sql("SELECT odp_seq, odp_mode, ID FROM t ORDER BY 1") == [
        (1, "C", 1), (2, "C", 2), (3, "C", 4), (4, "D", 1)]
