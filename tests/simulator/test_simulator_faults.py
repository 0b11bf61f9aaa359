"""The simulator's faults strike where and when they are aimed."""

import http.client
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from scheduled import wait_for
from test_simulator import numbered

TRACK = {"Prefer": "odata.track-changes"}


@pytest.mark.parametrize("point, subscribed", [("before", False), ("after", True)])
def test_a_cut_without_a_reply(sim, point, subscribed):
    sim.fault("cut", on="init", at=point)
    with pytest.raises(ConnectionError):
        sim.fetch(numbered(sim), TRACK)
    assert bool(sim.subscriptions()) == subscribed
    assert [(entry["fault"], entry["status"]) for entry in sim.requests()] == [("cut", 0)]


@pytest.mark.parametrize("count", [0, 100, 200000, 10**9])
def test_a_cut_in_the_body(sim, count):
    source = numbered(sim, 2000)
    whole = sim.fetch(source).body
    sim.fault("cut", bytes=count)
    with pytest.raises(http.client.IncompleteRead) as cut:
        sim.fetch(source)
    assert cut.value.partial == whole[:min(count, len(whole) - 1)]


@pytest.mark.parametrize("encoding", ["identity", "gzip"])
@pytest.mark.parametrize("action, kept, addition", [
    ("truncate", 100, b""), ("error", 100, b'{"error":'), ("trailer", None, b'{"error":'), ("slow", None, b"")])
def test_bodies_that_end_cleanly(sim, encoding, action, kept, addition):
    source = numbered(sim)
    start = sim.fetch(source).body[:kept]
    sim.fault(action, bytes=100, ms=1)
    reply = sim.fetch(source, {"Accept-Encoding": encoding})
    assert reply.status == 200
    assert reply.body[:len(start) + 9] == start + addition


@pytest.mark.parametrize("action, options", [
    ("stall", {"ms": 150}), ("stall", {"ms": 150, "bytes": 10}), ("slow", {"ms": 15, "bytes": 100})])
def test_late_replies_are_whole(sim, action, options):
    source = numbered(sim)
    sim.fault(action, **options)
    started = time.monotonic()
    assert len(sim.fetch(source).json["d"]["results"]) == 10
    assert time.monotonic() - started >= 0.15


def test_a_stalled_request_blocks_neither_others_nor_the_stop(sim):
    source = numbered(sim)
    sim.fault("stall")
    with pytest.raises(TimeoutError):
        sim.fetch(source, TRACK, timeout_s=0.5)
    wait_for(sim.requests)  # or the stall could strike the next one
    assert sim.fetch(source, TRACK).status == 200
    sim.stop()


def test_faults_count_matching_requests_only(sim):
    source = numbered(sim)
    sim.fault("status", status=429, retry_after=2, on="metadata,links", path="ZT_SRV", nth=2, times=2)
    assert (sim.fetch(source).status, sim.fetch("ZOTHER_SRV/$metadata").status, sim.pending_faults()) == (200, 403, 1)
    replies = [sim.fetch("ZT_SRV/$metadata") for _ in range(4)]
    assert [(reply.status, reply.headers["Retry-After"]) for reply in replies] == [
        (200, None), (429, "2"), (429, "2"), (200, None)]
    assert sim.pending_faults() == 0


def test_errors_in_place_of_a_reply(sim):
    source = numbered(sim)
    sim.fault("busy", on="data")
    sim.fault("status", status=500, code="SY/530", at="after")
    assert (sim.fetch(source, TRACK).json["error"]["code"], sim.tokens("T")) == ("RSODP_ODATA/013", [])
    assert (sim.fetch(source, TRACK).json["error"]["code"], len(sim.tokens("T"))) == ("SY/530", 1)


def test_random_faults_follow_their_seed(sim):
    def statuses(seed):
        sim.clear_faults()
        sim.fault("status", rate=0.5, seed=seed)
        return [sim.fetch("ZT_SRV/$metadata").status for _ in range(20)]

    numbered(sim)
    assert statuses(1) == statuses(1) != statuses(2)
    assert set(statuses(1)) == {200, 503}


@pytest.mark.parametrize("drop", [False, True])
@pytest.mark.parametrize("point, subscribed", [("before", False), ("after", True), ("body", True)])
def test_a_held_request_waits_for_its_release(sim, point, subscribed, drop):
    source = numbered(sim)
    sim.hold("init", at=point)
    with ThreadPoolExecutor() as threads:
        pending = threads.submit(sim.fetch, source, TRACK)
        sim.wait_until_held()
        while_held = (pending.done(), bool(sim.subscriptions()))
        sim.release(drop)
    assert while_held == (False, subscribed)
    assert (pending.exception() is not None) == drop
    assert bool(sim.subscriptions()) == (subscribed or not drop)


@pytest.mark.parametrize("action, options", [
    ("melt", {}), ("cut", {"on": "pages"}), ("cut", {"nth": 0}), ("status", {"at": "body"}), ("slow", {"bytes": 0})])
def test_senseless_faults_are_refused(sim, action, options):
    with pytest.raises(ValueError):
        sim.fault(action, **options)
