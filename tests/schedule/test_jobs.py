"""sync --jobs."""
import json
import random
import time
from contextlib import closing

from scheduled import Scheduled, wait_for
from syncing import ITEM, ITEMS, finish, mirror_fixture, start_held  # noqa: F401


def add_tables(sim, tool, names, rows=ITEMS, page_size=2, **description):
    for name in names:
        tool("add", sim.create(name, ITEM, rows, **description), "--as", name, "--page-size", page_size)


def test_services_run_side_by_side_but_none_twice(sim, tool):
    add_tables(sim, tool, "A", service="ZSHARED_SRV")
    sim.create("B", ITEM, ITEMS, service="ZSHARED_SRV")
    tool("add", "/sap/opu/odata/sap/ZSHARED_SRV/EntityOfB", "--as", "B")
    add_tables(sim, tool, "CD")
    sim.clear_requests()
    sim.hold(on="init", times=3)
    process = tool.start("sync", "--jobs", 4)
    sim.wait_until_held(3)
    finish(sim, process)
    shared = [request["path"][-1] for request in sim.requests("data") if "ZSHARED_SRV" in request["path"]]
    assert shared == sorted(shared) and set(shared) == {"A", "B"}
    assert all(tool.rows(name) == ITEMS for name in "ABCD")
    assert tool.sql("SELECT DISTINCT last_sync FROM odp_tables") == [(1,)]


def test_one_failure_leaves_the_other_results(sim, tool):
    add_tables(sim, tool, "ABC")
    sim.fault("status", status=403, path="ZB_SRV", times=0)
    assert "B: " in tool("sync", "--jobs", 3, exit=1).stderr
    assert tool.rows("A") == tool.rows("C") == ITEMS and not tool.has("B")


def test_a_wrong_password_is_sent_once(sim, mirror):
    add_tables(sim, mirror, "ABCD")
    sim.clear_requests()
    errors = mirror("sync", "--jobs", 4, env={"ODP_PASSWORD": "wrong"}, exit=3).stderr
    assert len(sim.requests()) == errors.count("refused the logon") == 1


def test_a_refusal_stops_a_job_that_is_waiting_for_sap(sim, mirror):
    add_tables(sim, mirror, "AB")
    sim.fault("stall", on="init", path="ZA_SRV")
    sim.fault("status", status=401, on="page", path="ZB_SRV")
    process = start_held(sim, mirror, "--jobs", 2, on="init", path="ZB_SRV")
    wait_for(lambda: len(sim.requests("init")) == 2)  # A is waiting too, and SAP has done its work
    finish(sim, process, exit=3)
    mirror.run("doctor")
    mirror("sync", "--jobs", 2)
    assert mirror.rows("A") == mirror.rows("B") == ITEMS


def test_jobs_give_up_on_a_writer_from_outside(sim, mirror):
    add_tables(sim, mirror, "AB")
    with Scheduled(mirror, "--every", "20ms", "--jobs", 2, "--json") as run, closing(mirror.connect()) as outsider:
        run.wait_until_fresh("B")
        outsider.execute("BEGIN IMMEDIATE")
        run.wait_for_result("A", "failed")
        outsider.execute("ROLLBACK")
        run.wait_until_fresh("A")


def test_a_stop_while_waiting_for_the_file_is_no_failure(sim, mirror):
    add_tables(sim, mirror, "A")
    with closing(mirror.connect()) as outsider, Scheduled(mirror, "--every", "20ms", "--json") as run:
        run.wait_until_fresh("A")
        sim.hold("links")
        sim.wait_until_held()
        outsider.execute("BEGIN IMMEDIATE")
        sim.release()
        time.sleep(0.3)  # for it to reach the lock
    assert len(run.errors) == 1, run.errors


def test_parallel_loads_deltas_and_feeds_agree_with_the_source(sim, tool, tmp_path):
    names = "ABCDE"
    chance = random.Random(6)
    add_tables(sim, tool, names, [(f"{n:04}", n) for n in range(1500)], page_size=300)
    with Scheduled(tool, "--every", "5ms", "--jobs", 4, "--json", "--feed", tmp_path / "lake", "--format",
                   "jsonl") as run:
        for _ in range(8):
            for name in names:
                sim.sql(f"UPDATE {name} SET QTY = QTY + 1 WHERE QTY % 7 = {chance.randrange(7)};"
                        f"DELETE FROM {name} WHERE QTY % 97 = {chance.randrange(97)}")
            run.wait_for_result(chance.choice(names), "idle")
        for name in names:
            run.wait_until_fresh(name)
    assert len(run.errors) == 1, run.errors
    for name in names:
        assert tool.rows(name) == sim.rows(name)
        fed = [json.loads(line) for path in sorted((tmp_path / "lake").rglob("*.jsonl"))
               if name in path.relative_to(tmp_path).parts for line in path.read_text().splitlines()]
        last = {record["ID"]: record for record in fed}
        assert sorted((key, record["QTY"]) for key, record in last.items() if record["_op"] != "D") == sim.rows(name)
    syncs = [sync for sync, in tool.sql("SELECT sync FROM odp_steps ORDER BY id")]
    assert syncs == sorted(syncs) and set(syncs) == set(range(1, syncs[-1] + 1))
    assert tool.sql("PRAGMA integrity_check") == [("ok",)]
