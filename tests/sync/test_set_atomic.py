"""`set` makes all of a change or none."""
import pytest

from syncing import add_items, kinds, load_items

ITEM = "ID Int32 key, NAME String(9), CITY String(9)"
ITEMS = [(1, "a", "Ulm"), (2, "b", "Ulm"), (3, "c", "Rom")]
OTHER = {"plain": "compressed", "compressed": "plain"}


def state(tool):
    status = tool.status()
    return tool.rows(), status["settings"], status["storage"], status["system"]


@pytest.mark.parametrize("storage", ["plain"])
@pytest.mark.parametrize("change", [["--fields", "NAME"], ["--page-size", 7], ["--filter", "ID=1", "--reload"]])
def test_a_refused_storage_leaves_the_other_settings_alone(sim, tool, change):
    tool.load(sim.create("T", ITEM, ITEMS))
    tool.sql("CREATE INDEX names ON t (NAME)")
    before = state(tool)
    assert "names" in tool("set", "t", *change, "--as", "u", "--storage", "compressed", exit=5).stderr
    tool("sync")
    assert state(tool) == before and len(sim.requests("init")) == 1


@pytest.mark.parametrize("process", ["cdc", "none"])
@pytest.mark.parametrize("change", [["--key", "CITY"], ["--filter", "CITY=Bonn"]], ids=" ".join)
def test_a_reload_that_is_refused_leaves_the_old_settings(sim, tool, process, change):
    tool.load(sim.create("T", ITEM, ITEMS, process=process))
    before = state(tool)
    tool("set", "t", *change, "--as", "u", "--storage", OTHER[tool.storage], "--reload", exit=5)
    assert state(tool) == before
    sim.sql("UPDATE T SET NAME = 'z'")
    tool("sync")
    assert state(tool) == (sim.rows("T"), *before[1:])


@pytest.mark.parametrize("process", ["cdc", "none"])
def test_a_reload_that_is_cut_off_is_finished_whole_or_forgotten(sim, tool, process):
    load_items(sim, tool, process=process)
    before = state(tool)
    sim.fault("cut", on="page", nth=2, times=0)
    said = tool("set", "t", "--filter", "QTY>1", "--as", "u", "--storage", OTHER[tool.storage], "--reload", exit=4,
                env={"ODP_RETRIES": "1"}).stderr
    assert state(tool) == before and ("next sync finishes it" in said) == (process == "cdc")
    sim.clear_faults()
    tool("sync")
    if process == "none":
        assert state(tool) == before
    else:
        assert tool.rows("u") == sim.rows("SELECT * FROM T WHERE QTY > 1 ORDER BY 1")
        assert tool.status("u")["storage"] == OTHER[tool.storage]


@pytest.mark.parametrize("change, query", [
    (["--key", "QTY"], "SELECT ID, QTY FROM {}"), (["--apply", "append"], "SELECT ID, QTY FROM {}"),
    (["--apply", "sum"], "SELECT ID, QTY FROM {}"), (["--fields", "ID"], "SELECT ID FROM {}")])
def test_a_paused_load_goes_on_under_an_allowed_change(sim, tool, change, query):
    add_items(sim, tool)
    tool("sync", "--max-rows", 3)
    tool("set", "t", *change)
    tool("sync")
    assert kinds(sim) == ["init", "page", "page", "delta"]
    assert sorted(tool.sql(query.format("t"))) == sorted(sim.rows(query.format("T")))


def test_a_change_of_storage_takes_nothing_from_a_paused_reload(sim, tool):
    tool.load(sim.create("T", ITEM, ITEMS), "--filter", "CITY=Ulm", "--page-size", 1)
    tool("sync", "t", "--reload", "--max-rows", 1)
    tool("set", "t", "--storage", OTHER[tool.storage])
    assert tool.rows() == ITEMS[:2]
    tool("sync")
    assert tool.rows() == ITEMS[:2]


def test_another_spelling_of_a_filter_needs_no_reload(sim, tool):
    tool.load(sim.create("T", ITEM, ITEMS), "--filter", "CITY=Ulm")
    tool("set", "t", "--filter", " city = 'Ulm'")
    assert tool.rows() == ITEMS[:2] and len(sim.requests("init")) == 1


def test_convert_outweighs_the_storage_of_a_pending_reload(sim, tool):
    load_items(sim, tool)
    sim.fault("cut", on="page", times=0)
    tool("set", "t", "--storage", OTHER[tool.storage], "--reload", exit=4, env={"ODP_RETRIES": "1"})
    sim.clear_faults()
    tool("convert", "--storage", tool.storage)
    tool("sync")
    assert tool.rows() == sim.rows("T") and tool.status()["storage"] == tool.storage


def test_a_pending_rename_can_be_taken_back(sim, tool):
    load_items(sim, tool)
    sim.fault("cut", on="page", times=0)
    tool("set", "t", "--as", "u", "--reload", exit=4, env={"ODP_RETRIES": "1"})
    sim.clear_faults()
    tool("set", "t", "--as", "t")
    tool("sync")
    assert tool.rows() == sim.rows("T") and not tool.has("u")


@pytest.mark.parametrize("change", [["--fields", "CITY"], ["--ignore-unexpected"]], ids=" ".join)
def test_nothing_that_a_refused_reload_has_read_is_stored(sim, tool, change):
    tool.load(sim.create("T", ITEM, ITEMS))
    sim.sql("ALTER TABLE T DROP COLUMN NAME")
    tool("sync")
    tool("set", "t", *change, "--key", "CITY", "--reload", exit=5)
    sim.clear_requests()
    tool("sync")
    assert tool.rows() == ITEMS and kinds(sim)[0] == "init"


def test_a_refused_reload_as_another_user_leaves_the_position_alone(sim, tool):
    tool.load(sim.create("T", ITEM, ITEMS))
    tool("set", "t", "--system", "qas", "--key", "CITY", "--reload", exit=5, env=sim.env("COLLEAGUE", "qas"))
    sim.clear_requests()
    tool("sync")
    assert kinds(sim) == ["delta"]


def test_a_view_in_the_way_stops_a_reload_before_it_begins(sim, tool):
    load_items(sim, tool, "--apply", "append")
    tool.sql("CREATE VIEW mine AS SELECT odp_seq FROM t")
    before = state(tool)
    assert "view mine" in tool("set", "t", "--unset", "apply", "--reload", "--discard", exit=5).stderr
    tool("sync")
    assert state(tool) == before and kinds(sim) == ["delta"]
    tool.sql("DROP VIEW mine")
    tool.sql("CREATE VIEW mine AS SELECT ID FROM t")
    tool("set", "t", "--unset", "apply", "--reload", "--discard")
    assert tool.rows() == sim.rows("T")
