"""Choosing fields, and changing a table's settings without losing its position."""
import pytest

ITEM = "ID Int32 key, NAME String(9), CITY String(9), NET Decimal(9,2) measure unit=CUR, CUR String(5)"
ITEMS = [(1, "a", "Ulm", "1.50", "EUR"), (2, "b", "Ulm", "2.00", "EUR"), (3, "c", "Rom", "4.00", "EUR")]
ODQ = ",ODQ_CHANGEMODE,ODQ_ENTITYCNTR"

one_storage = pytest.mark.parametrize("storage", ["compressed"])


def columns(tool):
    return [name for name, in tool.sql("SELECT name FROM pragma_table_info('t')")]


def selects(sim, kind):
    return [request["options"].get("$select") for request in sim.requests(kind)]


@pytest.mark.parametrize("server", ["honoured", "ignored"])
@one_storage
def test_fields_are_selected_with_the_key_and_the_currency(sim, tool, server):
    sim.switch(select=server)
    tool.load(sim.create("T", ITEM, ITEMS), "--fields", " net;\tName\r\n")
    assert columns(tool) == ["ID", "NAME", "NET", "CUR"]
    assert tool.rows() == sim.rows("SELECT ID, NAME, NET + 0.0, CUR FROM T")
    assert selects(sim, "init") == selects(sim, "delta") == ["ID,NAME,NET,CUR" + ODQ]


def test_a_new_field_is_filled_from_a_snapshot_and_the_position_kept(sim, tool):
    tool.load(sim.create("T", ITEM, ITEMS), "--fields", "NAME")
    sim.sql("""UPDATE T SET NAME = 'z', CITY = 'Hof' WHERE ID = 1; DELETE FROM T WHERE ID = 2;
               INSERT INTO T VALUES (4, 'd', 'Aue', '1.00', 'EUR')""")
    sim.clear_requests()
    tool("set", "t", "--fields", "name,city")
    assert tool.rows() == [(1, "a", "Hof"), (2, "b", None), (3, "c", "Rom")]
    tool("sync")
    assert tool.rows() == sim.rows("SELECT ID, NAME, CITY FROM T")
    assert selects(sim, "snapshot") == selects(sim, "delta") == ["ID,NAME,CITY" + ODQ]
    assert sim.requests("init") == []


def test_fields_can_go_and_come_back(sim, tool):
    sim.switch(delta_options="must_match")
    tool.load(sim.create("T", ITEM, ITEMS))
    sim.clear_requests()
    tool("set", "t", "--fields", "NAME")
    assert sim.requests("data") == []
    sim.sql("UPDATE T SET NAME = 'z', CITY = 'Hof' WHERE ID = 1")
    tool("sync")
    assert tool.rows() == sim.rows("SELECT ID, NAME FROM T")
    tool("set", "t", "--unset", "fields")
    tool("sync")
    assert tool.rows() == sim.rows("SELECT ID, NAME, CITY, NET + 0.0, CUR FROM T")
    assert sim.requests("init") == []
    assert tool("export", "t", "--as-of", 1).stdout.split()[1] == "1,a,Ulm,1.50,EUR"


@pytest.mark.parametrize("server", ["init", "must_match"])
@pytest.mark.parametrize("way_out", [["sync", "--reload"], ["set", "t", "--fields", "NAME"]])
@one_storage
def test_a_field_that_the_subscription_will_not_deliver_needs_a_reload(sim, tool, server, way_out):
    sim.switch(delta_options=server)
    tool.load(sim.create("T", ITEM, ITEMS), "--fields", "NAME", "--ignore-unexpected")
    tool("set", "t", "--fields", "NAME,CITY")
    before = tool.rows()
    sim.sql("UPDATE T SET NAME = 'z', CITY = 'Hof'")
    assert "a reload is needed" in tool("sync", exit=5).stderr
    assert tool.rows() == before
    tool(*way_out)
    tool("sync")
    assert tool.rows() == sim.rows(f"SELECT {', '.join(columns(tool))} FROM T")


@pytest.mark.parametrize("set_name, options, change", [
    ("EntityOfT", ["--fields", "NET", "--apply", "sum"], ["--fields", "NET,CITY"]),
    ("EntityOfT", ["--fields", "NET", "--apply", "append"], ["--fields", "NET,CITY"]),
    ("EntityOf2LIS_11_T", ["--fields", "NET"], ["--fields", "NET,CITY"]),
    ("EntityOfT", ["--apply", "sum", "--sum", "NET"], ["--apply", "upsert"]),
    ("EntityOfT", ["--apply", "append"], ["--apply", "upsert"]),
    ("EntityOfT", ["--filter", "ID=1"], ["--filter", "ID=1,2"]),
    ("EntityOfT", ["--filter", "ID=1"], ["--unset", "filter"]),
    ("EntityOfT", ["--fields", "ID,NET"], ["--key", "NAME"]),
])
def test_what_the_stored_rows_do_not_allow_needs_a_reload(sim, tool, set_name, options, change):
    tool.load(sim.create("T", ITEM, ITEMS, set_name=set_name), *options)
    before = tool.rows(), tool.status()["settings"]
    sim.clear_requests()
    assert "a reload is needed" in tool("set", "t", *change, exit=5).stderr
    assert (tool.rows(), tool.status()["settings"]) == before and sim.requests("data") == []
    tool("set", "t", *change, "--reload", "--discard")
    assert len(sim.requests("init")) == 1 and tool.status()["settings"] != before[1]
    expected = [(1,), (2,)] if "ID=1,2" in change else [(1,), (2,), (3,)]
    assert tool.sql("SELECT ID FROM t ORDER BY 1") == expected


@pytest.mark.parametrize("change, expected", [
    (["--key", "ID,POS"], [("1", 1, 2), ("1", 2, 3)]),
    (["--apply", "sum"], [("1", 5)]),
])
@one_storage
def test_a_load_with_a_wrong_key_is_mended_without_reading_it_again(sim, tool, change, expected):
    source = sim.create("T", "ID String(1) key, POS Int32, NET Decimal(9,2) measure",
                        [("1", 1, "2.00"), ("1", 2, "3.00")], unique=False)
    tool("add", source, "--as", "t")
    tool("sync", exit=5)
    tool("set", "t", *change)
    tool("sync")
    assert tool.sql(f"SELECT ID, {'POS, ' if '--key' in change else ''}NET FROM t ORDER BY 1, 2") == expected
    assert len(sim.requests("init")) == 1


@one_storage
def test_a_paused_load_starts_over_under_another_filter(sim, tool):
    tool("add", sim.create("T", ITEM, ITEMS), "--as", "t", "--filter", "CITY=Ulm")
    tool("sync", "--max-rows", 2)
    tool("set", "t", "--filter", "CITY=Rom")
    tool("sync")
    assert tool.sql("SELECT ID FROM t") == [(3,)]


@pytest.mark.parametrize("key, expected", [([], [3, 2, 4]), (["--key", "CITY"], [4, 5])])
def test_an_additive_record_stops_an_upsert_table_until_it_is_made_a_sum(sim, tool, key, expected):
    tool.load(sim.create("T", ITEM, ITEMS, process="additive"))
    sim.sql("UPDATE T SET NET = '3.00' WHERE ID = 1")
    assert "--apply sum" in tool("sync", exit=5).stderr
    assert tool.sql("SELECT NET FROM t WHERE ID = 1") == [(1.5,)]
    tool("set", "t", "--apply", "sum", *key)
    tool("sync")
    assert [net for net, in tool.sql(f"SELECT NET FROM t ORDER BY {'CITY' if key else 'ID'}")] == expected
    assert len(sim.requests("init")) == 1 and sim.requests("snapshot") == []


@one_storage
def test_totals_that_differences_may_have_overwritten_cannot_become_sums(sim, tool):
    tool.load(sim.create("T", ITEM, ITEMS, process="additive_counted"), "--apply", "upsert")
    sim.sql("UPDATE T SET NET = '2.00' WHERE ID = 1")
    tool("sync")
    assert "overwritten" in tool("set", "t", "--apply", "sum", exit=5).stderr
    tool("set", "t", "--apply", "sum", "--reload")
    assert tool.sql("SELECT NET FROM t WHERE ID = 1") == [(2,)]


@one_storage
def test_rows_that_deltas_only_added_can_become_sums(sim, tool):
    tool.load(sim.create("T", ITEM, ITEMS, process="additive_counted"))
    sim.sql("INSERT INTO T VALUES (4, 'd', 'Aue', '1.00', 'EUR')")
    tool("sync")
    tool("set", "t", "--apply", "sum")
    sim.sql("UPDATE T SET NET = '9.00'")
    tool("sync")
    assert tool.sql("SELECT NET FROM t") == [(9,)] * 4


@one_storage
def test_declaring_upsert_lets_uncounted_after_images_through(sim, tool):
    sim.switch(delta_counter="zero")
    tool.load(sim.create("T", ITEM, ITEMS))
    sim.sql("UPDATE T SET NET = '9.00'")
    assert "--apply upsert" in tool("sync", exit=5).stderr
    tool("set", "t", "--apply", "upsert")
    tool("sync")
    assert tool.sql("SELECT NET FROM t") == [(9,)] * 3 and len(sim.requests("init")) == 1


def test_an_upsert_tables_rows_become_the_first_records_of_an_append_table(sim, tool):
    tool.load(sim.create("T", ITEM, ITEMS))
    sim.sql("DELETE FROM T WHERE ID = 2")
    tool("set", "t", "--apply", "append")
    tool("sync")
    assert tool.sql("SELECT odp_seq, odp_mode, ID FROM t ORDER BY 1") == [
        (1, "", 1), (2, "", 2), (3, "", 3), (4, "D", 2)]


def test_a_new_key_must_be_unique_in_the_stored_rows(sim, tool):
    tool.load(sim.create("T", ITEM, ITEMS))
    before = tool.rows()
    assert "not unique" in tool("set", "t", "--key", "CITY", exit=5).stderr
    assert tool.rows() == before and tool.status()["settings"] == {}
    tool("set", "t", "--key", "NAME")
    sim.sql("UPDATE T SET CITY = 'Hof' WHERE ID = 1")
    tool("sync")
    assert tool.sql("SELECT ID, CITY FROM t ORDER BY 1") == sim.rows("SELECT ID, CITY FROM T")
    assert len(sim.requests("init")) == 1


def test_a_table_without_delta_takes_any_change(sim, tool):
    tool.load(sim.create("T", ITEM, ITEMS, process="none"), "--fields", "NAME")
    tool("set", "t", "--fields", "CITY", "--filter", "ID>=2")
    assert tool.rows() == [(2, "Ulm"), (3, "Rom")]


@one_storage
def test_settings_that_do_not_touch_rows_change_offline(sim, tool):
    tool.load(sim.create("T", ITEM, ITEMS))
    sim.clear_requests()
    tool("set", "t", "--page-size", 7)
    assert sim.requests() == []
    tool("sync")
    assert sim.requests("delta")[0]["prefer"] == "odata.maxpagesize=7"


@pytest.mark.parametrize("change, cause", [
    ([], "no setting"), (["--unset", "filtre"], "filter"), (["--fields", "CTY"], "CITY"),
    (["--filter", "ID=x", "--reload"], "number"),
])
@one_storage
def test_a_mistake_changes_nothing(sim, tool, change, cause):
    tool.load(sim.create("T", ITEM, ITEMS))
    assert cause in tool("set", "t", *change, exit=2).stderr
    status = tool.status()
    assert (status["settings"], status["state"], status["error"]) == ({}, "ready", None)


def test_a_renamed_table_keeps_its_rows_history_position_and_views(sim, tool):
    amount = "123456789012345678.91"
    tool.load(sim.create("T", "ID Int32 key, NET Decimal(23,2)", [(1, amount), (2, "1.00")]))
    tool.load(sim.create("U", "ID Int32 key, N Int32"), name="other")
    tool.sql("CREATE VIEW ids AS SELECT ID FROM t")
    assert "already has other" in tool("set", "t", "--as", "OTHER", exit=2).stderr
    tool("set", "t", "--as", "orders")
    sim.sql("DELETE FROM T WHERE ID = 2")
    assert "1 deleted" in tool("sync", "orders").stdout
    assert tool.rows("ids") == [(1,)]
    assert tool("export", "orders", "--as-of", 1).stdout.split() == ["ID,NET", f"1,{amount}", "2,1.00"]
    tool("verify", "--offline")
    tool("add", sim.create("V", "ID Int32 key, N Int32"), "--as", "t")
    tool("sync")


@one_storage
def test_a_refused_name_leaves_the_other_settings_alone(sim, tool):
    tool.load(sim.create("T", ITEM, ITEMS))
    tool.sql("CREATE VIEW taken AS SELECT 1")
    assert "already has taken" in tool("set", "t", "--fields", "NAME", "--as", "taken", exit=2).stderr
    assert columns(tool) == sim.columns("T")


@one_storage
def test_a_hint_leads_back_to_set(sim, tool):
    source = sim.create("T", ITEM, ITEMS)
    tool.load(source)
    other = tool.another("other.db")
    other("add", source, "--as", "t")
    assert "belongs to odp-mirror sync" in other("set", "t", "--take-over", exit=2).stderr
    other("sync", "--take-over")
    assert "set command again with --take-over" in tool("set", "t", "--filter", "CITY=Rom", "--reload", exit=5).stderr
    tool("set", "t", "--filter", "CITY=Rom", "--reload", "--take-over")
    assert tool.sql("SELECT ID FROM t") == sim.rows("SELECT ID FROM T WHERE CITY = 'Rom'")
    assert "again with --allow-empty" in tool("set", "t", "--filter", "CITY=Bonn", "--reload", exit=5).stderr
    tool("set", "t", "--filter", "CITY=Bonn", "--reload", "--allow-empty")
    assert tool.rows() == sim.rows("SELECT * FROM T WHERE CITY = 'Bonn'")


@one_storage
def test_a_rejected_choice_of_fields_names_the_way_out_and_is_not_blamed_on_the_filter(sim, tool):
    sim.switch(select="rejected")
    tool("add", sim.create("T", ITEM, ITEMS), "--as", "t", "--fields", "NAME", "--filter", "ID>=2")
    errors = tool("sync", exit=1).stderr
    assert "--unset fields" in errors and "rejects the filter" not in errors
    tool("set", "t", "--unset", "fields")
    tool("sync")
    assert tool.sql("SELECT ID, CITY FROM t") == sim.rows("SELECT ID, CITY FROM T WHERE ID >= 2")


@pytest.mark.parametrize("change, query", [
    (["--key", "ID,ZONE"], "SELECT ID, ZONE FROM {} ORDER BY 1"),
    (["--apply", "sum", "--key", "CITY", "--sum", "QTY"], "SELECT CITY, sum(QTY) FROM {} GROUP BY 1"),
], ids=["key", "sum"])
@one_storage
def test_a_field_that_old_rows_lack_is_no_key_or_total_without_a_reload(sim, tool, change, query):
    source = sim.create("T", "ID Int32 key, CITY String(9), NET Decimal(9,2) measure, ROCANCEL String(1)",
                        [(1, "Ulm", "1.00", ""), (2, "Ulm", "2.00", "")], process="abr")
    tool.load(source)
    sim.sql("ALTER TABLE T ADD COLUMN ZONE VARCHAR(1) DEFAULT 'A'; ALTER TABLE T ADD COLUMN QTY INT DEFAULT 5")
    tool("sync")
    assert "older than" in tool("set", "t", *change, exit=5).stderr
    tool("set", "t", *change, "--reload")
    assert tool.sql(query.format("t")) == sim.rows(query.format("T"))


def test_a_value_that_did_not_parse_does_not_become_a_key(sim, tool):
    tool.load(sim.create("T", "ID Int32 key, NO Decimal(5,0)", [(1, "abc"), (2, "7")]), "--ignore-unexpected")
    assert "holds 'abc'" in tool("set", "t", "--key", "NO", exit=1).stderr
    sim.sql("UPDATE T SET NO = '8' WHERE ID = 1")
    tool("sync")
    tool("set", "t", "--key", "NO", "--reload")
    assert tool.rows() == sim.rows("SELECT ID, NO + 0 FROM T ORDER BY 1")
