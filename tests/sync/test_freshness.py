"""Exit 0 means fresh: a table's age is that of its data, and a label names no rows that are older than its sync."""
import time

import pytest

from syncing import ITEM, ITEMS, add_items, load_items, mirror_fixture  # noqa: F401


def next_second():
    """Ages are stored in whole seconds."""
    time.sleep(1.05 - time.time() % 1)
    return time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime())


@pytest.mark.parametrize("description, switches", [({"process": "none"}, {}), ({}, {"tracking": "ignored"})])
def test_a_snapshot_that_was_cut_off_starts_over(sim, mirror, description, switches):
    sim.switch(**switches)
    load_items(sim, mirror, **description)
    sim.fault("cut", on="page", nth=2, times=0)
    mirror("sync", exit=4)
    sim.clear_faults()
    sim.sql("UPDATE T SET QTY = QTY + 100")
    mirror("sync", "--label", "close")
    assert mirror.rows() == sim.rows("T")


def test_a_snapshot_that_is_read_in_parts_has_the_age_of_its_start_and_takes_no_label(sim, mirror):
    add_items(sim, mirror, process="none")
    mirror("sync", "--max-rows", 4)
    later = next_second()
    sim.sql("UPDATE T SET QTY = QTY + 100")
    said = mirror("sync", "--max-rows", 4, "--label", "close", exit=1).stderr
    assert "older than this sync" in said and mirror.sql("SELECT * FROM odp_labels") == []
    assert mirror.rows() == ITEMS and mirror.status()["synced_at"] < later


def test_a_load_whose_delta_fails_has_the_age_of_its_start(sim, mirror):
    add_items(sim, mirror)
    mirror("sync", "--max-rows", 2)
    later = next_second()
    sim.fault("cut", on="delta", times=0)
    mirror("sync", exit=4)
    assert mirror.rows() == ITEMS and mirror.status()["synced_at"] < later
    sim.clear_faults()
    mirror("sync")
    assert mirror.status()["synced_at"] >= later


def test_a_repeated_delta_does_not_make_a_table_young(sim, mirror):
    load_items(sim, mirror)
    sim.sql("UPDATE T SET QTY = 10")
    sim.fault("cut", on="delta", at="after", times=0)
    mirror("sync", exit=4)
    sim.clear_faults()
    later = next_second()
    sim.fault("cut", on="delta", nth=2, times=0)
    mirror("sync", exit=4)
    assert mirror.rows() == sim.rows("T") and mirror.status()["synced_at"] < later


def test_a_label_brings_the_tables_that_were_not_named_up_to_date(sim, mirror):
    load_items(sim, mirror)
    mirror.load(sim.create("U", ITEM, ITEMS), name="u")
    mirror("add", sim.create("V", ITEM, ITEMS), "--as", "v")
    sim.sql("UPDATE U SET QTY = 0")
    sim.clear_requests()
    mirror("sync", "t", "--reload", "--label", "close")
    assert mirror("query", "SELECT sum(QTY) FROM u", "--as-of", "close").stdout.split()[-1] == "0"
    assert len(sim.requests("init")) == 1 and not mirror.has("v")
