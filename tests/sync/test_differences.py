"""Records that may be differences never overwrite totals, and whole rows are never added to them."""
import pytest

ITEM = "ID Int32 key, REGION String(1), NET Decimal(9,2) measure"
ITEMS = [(1, "N", "100.00"), (2, "N", "50.00")]
TOTALS = "SELECT ID, NET + 0.0 FROM {} WHERE NET + 0 != 0 ORDER BY 1"

pytestmark = pytest.mark.parametrize("storage", ["compressed"])


def same(sim, tool, query=TOTALS):
    assert tool.sql(query.format("t")) == sim.rows(query.format("T"))


@pytest.mark.parametrize("options", [[], ["--filter", "NET>=40"], ["--key", "ID,REGION"]], ids=" ".join)
@pytest.mark.parametrize("change", [
    "UPDATE T SET NET = '101.00' WHERE ID = 1; DELETE FROM T WHERE ID = 2",
    "UPDATE T SET NET = '200.00' WHERE ID = 1",
    "INSERT INTO T VALUES (3, 'N', '70.00'); UPDATE T SET NET = '130.00' WHERE ID = 3",
], ids=["changed", "doubled", "new and changed"])
def test_differences_that_look_like_new_rows_stop_an_upsert_table(sim, tool, options, change):
    tool.load(sim.create("T", ITEM, ITEMS, process="additive_counted"), *options)
    before = tool.rows()
    sim.sql(change)
    assert "--apply sum" in tool("sync", exit=5).stderr
    assert tool.rows() == before
    tool("set", "t", "--apply", "sum", *(["--unset", "filter", "--reload"] if "--filter" in options else []))
    tool("sync")
    same(sim, tool)


def test_loaded_rows_that_the_first_delta_repeats_pass(sim, tool):
    sim.switch(first_delta_repeats=2)
    tool.load(sim.create("T", ITEM, ITEMS))
    sim.sql("DELETE FROM T WHERE ID = 1; INSERT INTO T VALUES (1, 'S', '7.00')")
    tool("sync")
    same(sim, tool)


def test_a_row_that_is_created_again_passes_once_the_source_is_declared(sim, tool):
    tool.load(sim.create("T", ITEM, ITEMS, process="after_images"))
    sim.sql("DELETE FROM T WHERE ID = 1; INSERT INTO T VALUES (1, 'S', '7.00')")
    assert "--apply upsert" in tool("sync", exit=5).stderr
    tool("set", "t", "--apply", "upsert")
    tool("sync")
    same(sim, tool)
    assert len(sim.requests("init")) == 1


@pytest.mark.parametrize("key", [[], ["--key", "REGION"]], ids=" ".join)
@pytest.mark.parametrize("change", ["DELETE FROM T WHERE ID = 2", "UPDATE T SET NET = '60.00' WHERE ID = 2",
                                    "UPDATE T SET REGION = 'S' WHERE ID = 2"])
def test_whole_rows_stop_a_sum_table(sim, tool, key, change):
    tool.load(sim.create("T", ITEM, ITEMS), "--apply", "sum", "--filter", "REGION=N", *key)
    sim.sql(change)
    assert "--apply upsert --reload" in tool("sync", exit=5).stderr
    assert tool.sql("SELECT sum(NET) FROM t") == [(150,)]
    tool("sync", "--reload")
    assert tool.sql("SELECT sum(NET) FROM t") == sim.rows("SELECT sum(NET) FROM T WHERE REGION = 'N'")


@pytest.mark.parametrize("evidence", ["before-image", "declaration"])
def test_a_source_that_is_known_to_negate_may_delete_from_a_group(sim, tool, evidence):
    tool.load(sim.create("T", ITEM, ITEMS, process="abr"), "--apply", "sum", "--key", "REGION")
    if evidence == "before-image":
        sim.sql("DELETE FROM T WHERE ID = 2; UPDATE T SET NET = '101.00'")
    else:
        sim.sql("DELETE FROM T WHERE ID = 2")
        assert "--differences" in tool("sync", exit=5).stderr
        tool("set", "t", "--differences")
    tool("sync")
    same(sim, tool, "SELECT sum(NET) FROM {}")
    sim.sql("DELETE FROM T")
    tool("sync")
    assert tool.sql("SELECT sum(NET) FROM t") == [(0,)]


@pytest.mark.parametrize("key_form", ["declared", "all"])
def test_an_unmarked_amount_that_is_not_summed_has_no_column(sim, tool, key_form):
    source = sim.create("T", "ID Int32 key, NET Decimal(9,2), TAX Decimal(9,2)", [(1, "5.00", "1.00")],
                        process="additive", key_form=key_form)
    for named in ["--fields", "ID,TAX"], ["--key", "ID,TAX"]:
        assert "TAX may be an amount" in tool("add", source, "--apply", "sum", "--sum", "NET", *named, exit=2).stderr
    tool.load(source, "--apply", "sum", "--sum", "NET")
    sim.sql("UPDATE T SET NET = '6.00', TAX = '1.20'")
    tool("sync")
    assert tool.rows() == [(1, 6)]


def test_a_new_measure_has_no_total_in_rows_from_before_its_first_delta(sim, tool):
    tool.load(sim.create("T", ITEM, ITEMS, process="abr"), "--apply", "sum")
    sim.sql("INSERT INTO T VALUES (3, 'N', '1.00'); ALTER TABLE T ADD COLUMN TAX DECIMAL TEXT(9,2) DEFAULT '5.00'")
    sim.describe_field("T", "TAX", role="measure")
    sim.sql("UPDATE T SET NET = '2.00' WHERE ID = 3")
    tool("sync")
    assert tool.sql("SELECT NET, TAX FROM t WHERE ID = 3") == [(2, None)]


def test_a_stopped_delta_that_sap_has_forgotten_leaves_the_subscription_ours(sim, tool):
    sim.switch(confirm="last_page")
    tool.load(sim.create("T", ITEM, ITEMS, process="additive"))
    sim.sql("UPDATE T SET NET = '101.00' WHERE ID = 1")
    assert "--apply sum" in tool("sync", exit=5).stderr
    assert "--take-over" not in tool("sync", exit=5).stderr
    tool("set", "t", "--apply", "sum", "--reload")
    same(sim, tool)


@pytest.mark.parametrize("process, options", [("cdc", []), ("additive", ["--differences"])])
def test_sap_filters_totals_without_a_key_only_if_they_are_declared_differences(sim, tool, process, options):
    source = sim.create("T", ITEM, ITEMS, process=process, key_form="all")
    tool.load(source, "--apply", "sum", "--filter", "REGION=N", *options)
    assert ("$filter" in sim.requests("init")[0]["options"]) == bool(options)
    sim.sql("UPDATE T SET REGION = 'S' WHERE ID = 1")
    if not options:
        assert "whole row" in tool("sync", exit=5).stderr
    tool("sync", *([] if options else ["--reload"]))
    assert tool.sql("SELECT sum(NET) FROM t") == [(50,)]


def test_a_reload_forgets_that_the_source_used_to_negate(sim, tool):
    tool.load(sim.create("T", ITEM, ITEMS, process="abr"), "--apply", "sum")
    sim.sql("UPDATE T SET NET = '3.00'")
    tool("sync")
    sim.describe("T", process="cdc")
    tool("sync", "--reload")
    sim.sql("UPDATE T SET NET = '4.00'")
    assert "whole row" in tool("sync", exit=5).stderr


def test_a_record_that_passed_as_a_repeat_keeps_a_table_from_becoming_sums(sim, tool):
    tool("add", sim.create("T", ITEM, ITEMS, process="additive_counted"), "--as", "t")
    tool("sync", "--max-rows", 1)
    sim.sql("UPDATE T SET NET = '200.00' WHERE ID = 1")
    tool("sync")
    assert "--reload" in tool("set", "t", "--apply", "sum", exit=5).stderr
