"""Each switch and each fault of the simulator ends in the right table, or in the right exit code and a whole one."""
import re

import pytest

from scheduled import wait_for
from simulator import REPOSITORY
from syncing import CHANGES, ITEMS, add_items, kinds, load_items
from syncing import mirror_fixture  # noqa: F401

NUMBERS = {"max_page_size": 1, "first_page_delay_ms": 20, "page_delay_ms": 5, "first_delta_repeats": 3,
           "page_size_without_top": 1, "terminate_lag_ms": 600000, "offset_minutes": 60,
           "clock_offset_s": -90000}

# The exit code of a delta and that of a load, where these are not 0.
STOPS = {
    "pages=expired": (4, 4), "next_link=repeated": (1, 1), "tokens=expired": (5, 5), "busy=on": (4, 4),
    "delta_mode=unknown": (5, 0), "delta_counter=zero": (5, 0), "deletes=tombstone": (1, 0),
    "select=rejected": (0, 1), "metadata=v4": (1, 1), "detour=accepted": (4, 4), "detour=redirect": (1, 3),
    "logon=refused": (3, 3), "logon=page_200": (3, 3), "logon=page_401": (3, 3), "logon=forbidden": (1, 1),
}


def settings():
    """Read from the simulator's own list, so that a new switch is tested without being named here."""
    text = (REPOSITORY / "samples/odp-sim/switches.c").read_text()
    for name, default, choices in re.findall(r'\{"(\w+)", "([^"]*)", (?:"([^"]*)"|\w*NUMBER)\}', text):
        if not name.startswith("catalog"):
            yield from (f"{name}={value}" for value in (choices.split("|") if choices else [NUMBERS[name]])
                        if value != default)


@pytest.mark.parametrize("setting", list(settings()))
def test_a_switch(sim, mirror, setting):
    delta_exit, load_exit = STOPS.get(setting, (0, 0))
    switch = dict([setting.split("=")])
    fields = "ID String(4) key, QTY Decimal(9,2) measure, NAME String(9), DAY Date, ROCANCEL String(1), UNWANTED Int32"
    source = sim.create("T", fields, [(key, f"-{n}.50", "Mü/ller", None, "", 0) for key, n in ITEMS],
                        process="abr" if "record_mode" in switch else "cdc")

    def expected():
        return sim.rows("SELECT ID, CAST(QTY AS REAL), NAME, DAY FROM T WHERE ID >= '2' ORDER BY 1")

    def stored():
        return mirror.sql("SELECT ID, QTY, NAME, DAY FROM t ORDER BY 1")

    if not (delta_exit or load_exit):
        sim.switch(**switch)
    mirror.load(source, "--page-size", 2, "--filter", "ID>=2", "--fields", "QTY,NAME,DAY")
    before = expected()
    assert stored() == before
    sim.switch(**switch)
    sim.sql("UPDATE T SET QTY = '7.25', DAY = '2026-01-31' WHERE ID < '5'; DELETE FROM T WHERE ID = '5';"
            "INSERT INTO T VALUES ('7', '1.00', '', NULL, '', 0)")
    mirror("sync", exit=delta_exit)
    assert stored() == (before if delta_exit else expected())
    if delta_exit or load_exit:
        before = stored()
        mirror("sync", "--reload", exit=load_exit)
        # Exit 5 comes from the delta that follows a whole load.
        assert stored() == (expected() if load_exit in (0, 5) else before)
        sim.reset_switches()
        mirror.run("doctor", exit=None)  # lifts the block on a refused password
        mirror("sync")
        assert stored() == expected()
    mirror("remove", "t")
    assert sim.subscriptions() == []


# Each with the exit code for when it never stops.
FAULTS = {
    "cut before": ("cut", {"at": "before"}, 4),
    "cut after": ("cut", {"at": "after"}, 4),
    "cut in the body": ("cut", {"bytes": 200}, 4),
    "truncated": ("truncate", {"bytes": 200}, 4),
    "error in the body": ("error", {"bytes": 200}, 1),
    "error after the body": ("trailer", {}, 1),
    "busy": ("busy", {}, 4),
    "429": ("status", {"status": 429, "retry_after": 0}, 4),
    "503": ("status", {"status": 503}, 4),
    "time-out of a proxy": ("status", {"status": 504, "at": "after"}, 4),
    "dump": ("status", {"status": 500, "code": "SY/530"}, 1),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_overcome_if_it_passes_and_changes_nothing_if_it_lasts(sim, mirror, name):
    action, options, exit = FAULTS[name]
    add_items(sim, mirror, "--apply", "sum", process="additive")
    for first, flags in [("init", []), ("delta", []), ("init", ["--reload"])]:
        sim.sql("UPDATE T SET QTY = QTY + 1")
        for on in (first, "page"):
            sim.fault(action, on=on, **options)
        mirror("sync", *flags)
        assert sim.pending_faults() == 0 and mirror.rows() == sim.rows("T")
    for on, flags in [("delta", []), ("page", []), ("page", ["--reload"])]:
        before = sim.rows("T")
        sim.sql("UPDATE T SET QTY = QTY + 1")
        sim.fault(action, on=on, times=0, **options)
        mirror("sync", *flags, exit=exit)
        assert mirror.rows() == before
        sim.clear_faults()
        mirror("sync")
        assert mirror.rows() == sim.rows("T")


@pytest.mark.parametrize("at, setting", [("after", "ODP_TIMEOUT"), ("body", "ODP_STALL_TIMEOUT")])
def test_a_stalled_reply_times_out(sim, mirror, at, setting):
    load_items(sim, mirror)
    sim.sql(CHANGES)
    sim.fault("stall", on="page", at=at, times=0)

    def reaches_the_stall():
        """On a busy machine, an earlier request can time out first."""
        assert setting in mirror("sync", exit=4, env={setting: "300ms", "ODP_RETRIES": "0"}).stderr
        return sim.requests("page")

    wait_for(reaches_the_stall)
    assert mirror.rows() == ITEMS
    sim.clear_faults()
    mirror("sync")
    assert mirror.rows() == sim.rows("T")


def test_a_slow_reply_is_waited_for(sim, mirror):
    add_items(sim, mirror)
    sim.fault("slow", on="data", bytes=60, ms=2, times=0)
    mirror("sync")
    assert kinds(sim) == ["init", "page", "page", "delta"] and mirror.rows() == ITEMS


def test_retry_after_is_heeded_up_to_an_hour(sim, mirror):
    load_items(sim, mirror)
    sim.fault("status", on="delta", status=429, retry_after=1)
    mirror("sync")
    refused, repeated = sim.requests("delta")
    assert repeated["time_ms"] - refused["time_ms"] >= 999
    sim.clear_requests()
    sim.fault("status", on="delta", status=503, retry_after=7200)
    mirror("sync", exit=4)
    assert kinds(sim) == ["delta"]


@pytest.mark.parametrize("on", ["delta", "page"])
@pytest.mark.parametrize("status, exit", [(204, 1), (401, 3)])
def test_a_reply_without_rows_is_never_read_as_no_rows(sim, mirror, on, status, exit):
    load_items(sim, mirror)
    sim.sql(CHANGES)
    sim.fault("status", on=on, status=status)
    mirror("sync", exit=exit)
    assert sim.requests()[-1]["status"] == status
    assert mirror.rows() == ITEMS
