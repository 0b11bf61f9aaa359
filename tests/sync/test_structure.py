"""A source whose fields change, and the user's views, indexes and triggers on its table."""
import pytest

ITEM = "ID Int32 key, NAME String(5), NET Decimal(9,2) measure, QTY Decimal(5,0)"
ITEMS = [(1, "a", "9999999.50", "1"), (2, "b", "2.00", "2")]

one_storage = pytest.mark.parametrize("storage", ["compressed"])


@pytest.fixture(params=["cdc", "none"])
def loaded(request, sim, tool):
    tool.load(sim.create("T", ITEM, ITEMS, process=request.param))
    sim.clear_requests()
    return request.param


def steps(tool):
    return [kind for kind, in tool.sql("SELECT kind FROM odp_steps ORDER BY id")]


def test_a_new_field_is_taken_over_reported_and_recorded(sim, tool, loaded):
    sim.sql("ALTER TABLE T ADD COLUMN CITY VARCHAR(9); UPDATE T SET CITY = 'Ulm' WHERE ID = 2")
    assert "CITY added" in tool("sync").stderr
    assert tool.sql("SELECT ID, CITY FROM t ORDER BY 1") == [(1, None), (2, "Ulm")]
    assert tool.sql("SELECT length FROM odp_fields WHERE name = 'CITY'") == [(9,)]
    assert steps(tool) == ["load", "layout", "change"] and sim.requests("init") == []
    assert "CITY" not in tool("sync").stderr + tool("export", "t", "--as-of", 1).stdout


@one_storage
def test_a_new_field_that_was_not_chosen_is_left_out(sim, tool):
    tool.load(sim.create("T", ITEM, ITEMS), "--fields", "NAME")
    sim.sql("ALTER TABLE T ADD COLUMN CITY VARCHAR(9); UPDATE T SET NAME = 'z', CITY = 'Ulm'")
    assert tool("sync").stderr == ""
    assert tool.rows() == [(1, "z"), (2, "z")]


@one_storage
def test_a_new_field_that_the_subscription_does_not_deliver_stays_null(sim, tool):
    sim.switch(delta_options="init")
    tool.load(sim.create("T", ITEM, ITEMS))
    sim.sql("ALTER TABLE T ADD COLUMN CITY VARCHAR(9); UPDATE T SET NAME = 'z'")
    tool("sync")
    assert tool.sql("SELECT NAME, CITY FROM t") == [("z", None)] * 2


def test_a_new_measure_has_no_total_in_rows_that_are_older(sim, tool):
    source = sim.create("T", "ID Int32 key, NET Decimal(9,2) measure", [(1, "1.00")], process="additive")
    tool.load(source, "--apply", "sum")
    sim.sql("ALTER TABLE T ADD COLUMN TAX DECIMAL TEXT(9,2) DEFAULT '5.00'")
    sim.describe_field("T", "TAX", role="measure")
    tool("sync")
    sim.sql("UPDATE T SET NET = '2.00', TAX = '6.00'; INSERT INTO T VALUES (2, '3.00', '4.00')")
    tool("sync")
    assert tool.rows() == [(1, 2, None), (2, 3, 4)]


def test_widened_fields_keep_the_old_rows_and_take_wider_values(sim, tool, loaded):
    for field, declared in [("NAME", "String(12)"), ("NET", "Decimal(9,4)"), ("QTY", "Decimal(8,3)")]:
        sim.describe_field("T", field, type=declared)
    sim.sql("UPDATE T SET NAME = 'much longer', NET = '0.1234', QTY = '1.125' WHERE ID = 2")
    assert "NAME widened, NET widened, QTY widened" in tool("sync").stderr
    assert tool.rows() == [(1, "a", 9999999.5, 1), (2, "much longer", 0.1234, 1.125)]
    assert tool.sql("SELECT type FROM pragma_table_info('t')")[1:] == [("VARCHAR(12)",), ("DOUBLE",), ("DOUBLE",)]
    assert tool.sql("SELECT precision, scale FROM odp_fields WHERE name = 'NET'") == [(11, 4)]
    assert tool("sync").stderr == "" and sim.requests("init") == []


@one_storage
def test_a_narrowed_field_stays_as_wide_as_it_was(sim, tool, loaded):
    sim.describe_field("T", "NAME", type="String(1)")
    assert tool("sync").stderr == "" and steps(tool) == ["load"]


@pytest.mark.parametrize("options", [[], ["--fields", "NAME,NET"]])
@pytest.mark.parametrize("process", ["cdc", "none"])
def test_a_dropped_field_keeps_its_data(sim, tool, process, options):
    tool.load(sim.create("T", ITEM, ITEMS, process=process), *options)
    sim.sql("ALTER TABLE T DROP COLUMN NAME")
    sim.sql("UPDATE T SET NET = '7.00'; INSERT INTO T VALUES (3, '7.00', '3')")
    assert "NAME dropped" in tool("sync").stderr
    expected = [(1, "a", 7), (2, "b", 7), (3, None, 7)]
    assert [row[:3] for row in tool.rows()] == expected
    assert tool.sql("SELECT name FROM odp_fields WHERE dropped") == [("NAME",)]
    tool("sync", "--reload")
    assert [row[:3] for row in tool.rows()] == expected


@pytest.mark.parametrize("field, change, cause", [
    ("NAME", {"is_key": 1}, "the key has changed"),
    ("QTY", {"type": "String(5)"}, "QTY has another type"),
    ("ID", {"type": "String(5)"}, "ID has another type"),
])
def test_a_changed_key_or_type_needs_a_reload(sim, tool, loaded, field, change, cause):
    before = tool.rows()
    sim.describe_field("T", field, **change)
    sim.sql("DELETE FROM T WHERE ID = 1")
    message = tool("sync", exit=5).stderr
    assert cause in message and "--reload" in message
    assert tool.rows() == before and sim.requests("data") == []
    tool("sync", "--reload")
    assert tool.rows() == [("2" if field == "ID" else 2, "b", 2, "2" if field == "QTY" else 2)]


def test_a_key_of_digits_that_sap_pads_anew_needs_a_reload(sim, tool):
    tool.load(sim.create("T", "ID Numc(3) key, QTY Int32", [("001", 1)]))
    sim.describe_field("T", "ID", type="Numc(5)")
    sim.sql("UPDATE T SET ID = '00001', QTY = 2")
    assert "ID has another type" in tool("sync", exit=5).stderr
    assert tool.rows() == [("001", 1)]
    tool("sync", "--reload")
    assert tool.rows() == sim.rows("T")
    tool("sync")


def test_a_dropped_field_that_returns_starts_empty(sim, tool):
    tool.load(sim.create("T", "ID Int32 key, NAME String(5)", [(1, "old"), (2, "old")]))
    sim.sql("ALTER TABLE T DROP COLUMN NAME")
    tool("sync")
    sim.sql("ALTER TABLE T ADD COLUMN NAME VARCHAR(5)")
    sim.sql("UPDATE T SET NAME = 'new' WHERE ID = 2")
    assert "NAME added" in tool("sync").stderr
    assert tool.rows() == sim.rows("T")


@one_storage
def test_a_dropped_field_that_a_filter_needs_stops_the_sync(sim, tool):
    tool.load(sim.create("T", ITEM, ITEMS), "--filter", "NAME=a")
    sim.sql("ALTER TABLE T DROP COLUMN NAME")
    assert "SAP has dropped NAME" in tool("sync", exit=5).stderr
    tool("set", "t", "--unset", "filter", "--reload")
    assert tool.sql("SELECT ID, NAME FROM t ORDER BY 1") == [(1, "a"), (2, None)]


def add_own_objects(tool):
    tool.sql("CREATE TABLE seen (id)")
    tool.sql("CREATE VIEW names AS SELECT NAME FROM t")
    if tool.storage == "plain":
        tool.sql("CREATE INDEX by_name ON t (NAME)")
        tool.sql("CREATE TRIGGER note AFTER INSERT ON t BEGIN INSERT INTO seen VALUES (new.ID); END")


def own_objects(tool):
    return tool.sql("SELECT sql FROM sqlite_schema WHERE name IN ('seen', 'names', 'by_name', 'note') ORDER BY name")


@pytest.mark.parametrize("last", [["--key", "NAME,ID"], ["--apply", "append"]])
def test_the_users_objects_survive_changes_of_structure_and_settings(sim, tool, last):
    tool.load(sim.create("T", ITEM, ITEMS))
    add_own_objects(tool)
    before = own_objects(tool)
    sim.sql("ALTER TABLE T ADD COLUMN CITY VARCHAR(9); INSERT INTO T VALUES (3, 'c', '1.00', '1', 'Ulm')")
    sim.describe_field("T", "QTY", type="Decimal(8,3)")
    tool("sync")
    assert tool.sql("SELECT * FROM seen") == ([(3,)] if tool.storage == "plain" else [])
    for change in (["--fields", "NAME"], ["--fields", "NAME,NET"], last):
        tool("sync")
        tool("set", "t", *change)
        assert own_objects(tool) == before
        assert tool.rows("names") == [("a",), ("b",), ("c",)]


@pytest.mark.parametrize("storage, name, statement", [
    ("compressed", "view mine", 'CREATE VIEW mine AS SELECT "NAME" FROM t'),
    ("plain", "view mine", "CREATE VIEW mine AS SELECT NAME FROM t"),
    ("plain", "index mine", 'CREATE INDEX mine ON t ("NAME")'),
])
def test_set_names_the_object_that_needs_a_field_and_stops(sim, tool, name, statement):
    tool.load(sim.create("T", ITEM, ITEMS))
    tool.sql(statement)
    before = tool.rows()
    assert name in tool("set", "t", "--fields", "NET", exit=5).stderr
    assert tool.rows() == before and tool.status()["settings"] == {}
    assert tool.sql("SELECT sql FROM sqlite_schema WHERE name = 'mine'") == [(statement,)]


def test_a_view_that_a_new_field_would_break_is_named(sim, tool):
    tool.load(sim.create("T", "ID Int32 key, N Int32", [(1, 1)]))
    tool.sql("CREATE VIEW mine AS SELECT * FROM t UNION SELECT 0, 0")
    sim.sql("ALTER TABLE T ADD COLUMN EXTRA TEXT")
    assert "view mine" in tool("sync", exit=5).stderr
    assert tool.rows("mine") == [(0, 0), (1, 1)]
    tool.sql("DROP VIEW mine")
    tool("sync")
    assert tool.rows() == [(1, 1, None)]


@pytest.mark.parametrize("storage", ["plain"])
def test_a_trigger_that_needs_a_removed_field_is_named(sim, tool):
    tool.load(sim.create("T", "ID Int32 key, N Int32, NAME String(4)", [(1, 1, "a")]))
    tool.sql("CREATE TRIGGER mine AFTER UPDATE OF N ON t BEGIN SELECT new.NAME; END")
    assert "trigger mine" in tool("set", "t", "--fields", "N", exit=5).stderr
    assert tool.rows() == [(1, 1, "a")]


@pytest.mark.parametrize("storage", ["plain"])
def test_a_column_that_the_user_added_is_not_lost_to_a_rebuild(sim, tool):
    tool.load(sim.create("T", "ID Int32 key, N Int32", [(1, 1)]))
    tool.sql("ALTER TABLE t ADD COLUMN NOTE DEFAULT 'mine'")
    assert "column NOTE" in tool("convert", "--storage", "compressed", exit=5).stderr
    sim.sql("ALTER TABLE T ADD COLUMN EXTRA TEXT")
    assert "column NOTE" in tool("sync", exit=5).stderr
    assert tool.rows() == [(1, 1, "mine")]


@pytest.mark.parametrize("key, options", [("ID", []), ("QTY", ["--key", "QTY"])])
def test_a_key_that_gains_decimals_keeps_its_rows(sim, tool, key, options):
    tool.load(sim.create("T", "ID Decimal(9,0) key, QTY Decimal(5,0)", [("1", "10"), ("2", "20")]), *options)
    sim.describe_field("T", key, type="Decimal(11,2)")
    sim.sql("INSERT INTO T VALUES ('3', '30')")
    tool("sync")
    assert tool.rows() == sim.rows("SELECT ID + 0, QTY + 0 FROM T ORDER BY 1")
    tool("verify")
