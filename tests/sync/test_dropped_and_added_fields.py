"""What becomes of a field that SAP adds or drops, under each choice of fields."""
import json

import pytest

STAFF = "ID Int32 key, CODE String(1), N Int32, SALARY Int32"
ROWS = [(1, "a", 1, 10), (2, "b", 2, 20)]


def columns(tool):
    return [name for name, in tool.sql("SELECT name FROM pragma_table_info('t')")]


def test_a_new_field_that_the_subscription_lacks_is_a_stop(sim, tool):
    sim.switch(delta_options="init")
    tool.load(sim.create("T", "ID Int32 key, A Int32", [(1, 1)]), "--fields", "A")
    tool("set", "t", "--unset", "fields")
    sim.sql("ALTER TABLE T ADD COLUMN C INT; UPDATE T SET C = 5")
    assert "does not deliver C" in tool("sync", exit=5).stderr
    tool("sync", "--reload")
    assert tool.rows() == sim.rows("T")


def test_verify_counts_the_values_that_older_rows_lack(sim, tool):
    tool.load(sim.create("T", STAFF, ROWS))
    sim.sql("ALTER TABLE T ADD COLUMN C INT DEFAULT 5")
    tool("sync")
    assert json.loads(tool("verify", "--json").stdout)["tables"][0]["unfilled"] == len(ROWS)
    said = tool("verify").stdout
    assert "apart from" in said and "2 values that SAP has" in said and "--reload" in said
    tool("sync", "--reload")
    assert json.loads(tool("verify", "--json").stdout)["tables"][0]["unfilled"] == 0


@pytest.mark.parametrize("process", ["cdc", "none"])
@pytest.mark.parametrize("syncs_first", [False, True])
@pytest.mark.parametrize("options", [[], ["--fields", "N,SALARY"]], ids=" ".join)
def test_a_dropped_field_goes_when_it_is_not_chosen(sim, tool, process, syncs_first, options):
    tool.load(sim.create("T", STAFF, ROWS, process=process), *options)
    sim.sql("ALTER TABLE T DROP COLUMN SALARY")
    if syncs_first:
        tool("sync")
    tool("set", "t", "--fields", "ID,N")
    assert columns(tool) == ["ID", "N"] and "SALARY" not in tool("export", "t").stdout


def test_a_dropped_field_is_kept_under_a_new_key_or_said_to_be_lost(sim, tool):
    tool.load(sim.create("T", STAFF, ROWS))
    sim.sql("ALTER TABLE T DROP COLUMN SALARY")
    tool("set", "t", "--key", "N")
    assert tool.rows() == ROWS
    assert "SALARY, which SAP has dropped, is empty now" in tool("set", "t", "--key", "CODE", "--reload").stderr
    assert "1,a,1,10" in tool("export", "t", "--as-of", 1).stdout


@pytest.mark.parametrize("flags", [[], ["--reload"]])
def test_a_new_row_does_not_inherit_a_dropped_field(sim, tool, flags):
    tool.load(sim.create("T", STAFF, ROWS), "--key", "CODE")
    sim.sql("ALTER TABLE T DROP COLUMN SALARY")
    sim.sql("DELETE FROM T WHERE ID = 1; INSERT INTO T VALUES (3, 'a', 3)")
    tool("sync", *flags)
    assert tool.rows() == [ROWS[1], (3, "a", 3, None)]


def test_a_dropped_field_that_the_subscription_insists_on_needs_a_reload(sim, tool):
    sim.switch(delta_options="must_match")
    tool.load(sim.create("T", STAFF, ROWS), "--fields", "N,SALARY")
    sim.sql("ALTER TABLE T DROP COLUMN SALARY; UPDATE T SET N = 7")
    assert "--reload" in tool("sync", exit=5).stderr
    tool("sync", "--reload")
    assert tool.sql("SELECT ID, N FROM t ORDER BY 1") == sim.rows("SELECT ID, N FROM T")


def test_a_filter_that_means_something_else_after_a_change_needs_a_reload(sim, tool):
    tool.load(sim.create("T", "ID Int32 key, MONTH Numc(2)", [(1, "03"), (2, "04")]), "--filter", "MONTH=3")
    sim.describe_field("T", "MONTH", type="Numc(3)")
    sim.sql("UPDATE T SET MONTH = '0' || MONTH")
    assert "--reload" in tool("sync", exit=5).stderr
    tool("sync", "--reload")
    assert tool.rows() == [(1, "003")]
