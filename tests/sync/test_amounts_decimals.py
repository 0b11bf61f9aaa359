"""A system's own decimals, once the mirror holds them."""
from decimal import Decimal

import pytest

from amounts import EURO, WHOLE_YEN, YEN, create, exported, insert
from syncing import mirror_fixture  # noqa: F401

FORINT, OWN = (6, "123.45", "HUF"), (7, "12.34", "XYZ")
LISTS = ["CURRKEY String(5) key, CURRDEC Byte", "Currency String(5) key, Decimals Byte",
         "CurrencyCode String(5) key, DecimalPlaces Decimal(3,0)"]


def add_list(sim, tool, fields=LISTS[0], *options):
    """TCURX leaves out what has two decimals."""
    rows = [("JPY", 0), ("XYZ", 4)] + ([] if "CURRKEY" in fields else [("HUF", 2)])
    tool("add", sim.create("D", fields, rows), "--as", "anything", *options)


def amounts(tool):
    return [net for _, net, _ in exported(tool)]


@pytest.mark.parametrize("fields", LISTS)
@pytest.mark.parametrize("jobs", [1, 2])
def test_the_list_is_synced_first_and_decides(sim, mirror, fields, jobs):
    mirror("add", create(sim, YEN, FORINT, OWN), "--as", "t")
    add_list(sim, mirror, fields)
    mirror("sync", "--jobs", jobs)
    assert amounts(mirror) == [12345, Decimal("123.45"), Decimal("0.1234")]


@pytest.mark.parametrize("process", ["cdc", "none"])
def test_stored_amounts_follow_a_list_that_comes_later_and_outlast_it(sim, tool, process):
    tool.load(create(sim, YEN, FORINT, OWN, process=process))
    assert amounts(tool) == [12345, 12345, Decimal("12.34")]
    add_list(sim, tool)
    tool("sync", "anything")
    assert "other decimals" in tool("status").stdout
    tool("verify", "t", exit=6)
    tool("sync")
    assert amounts(tool) == [12345, Decimal("123.45"), Decimal("0.1234")]
    sim.sql("UPDATE D SET CURRDEC = 1 WHERE CURRKEY = 'XYZ'")
    tool("sync")
    tool("remove", "anything")
    tool("sync", "--reload")
    assert amounts(tool) == [12345, Decimal("123.45"), Decimal("123.4")]
    tool("verify")


def test_a_proof_falls_with_the_decimals_that_it_rested_on(sim, mirror):
    mirror.load(create(sim, FORINT, WHOLE_YEN))
    add_list(sim, mirror)
    assert "nothing shows" in mirror("sync", exit=5).stderr
    mirror("set", "t", "--amounts", "as-sent")
    assert amounts(mirror) == [100, Decimal("123.45")]


@pytest.mark.parametrize("in_delta", [False, True])
def test_the_list_can_take_the_question_away(sim, mirror, in_delta):
    mirror("add", create(sim, EURO), "--as", "t")
    if in_delta:
        mirror("sync")
    insert(sim, (6, "100.00", "HUF"))
    mirror("sync", exit=5)
    add_list(sim, mirror)
    mirror("sync")
    assert (amounts(mirror), len(sim.requests("init"))) == ([Decimal("10.50"), 100], 2)


def test_a_filtered_list_leaves_the_other_currencies_to_the_standard(sim, mirror):
    add_list(sim, mirror, LISTS[0], "--filter", "CURRKEY=XYZ")
    mirror("add", create(sim, YEN, OWN), "--as", "t")
    mirror("sync")
    assert amounts(mirror) == [12345, Decimal("0.1234")]


def test_other_decimals_under_a_filter_on_an_amount_need_a_reload(sim, mirror):
    mirror.load(create(sim, YEN, OWN), "--filter", "NET<=1")
    add_list(sim, mirror)
    assert "filter on an amount" in mirror("sync", exit=5).stderr
    mirror("sync", "t", "--reload")
    assert amounts(mirror) == [Decimal("0.1234")]
