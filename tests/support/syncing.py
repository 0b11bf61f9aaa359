"""What the tests of loads, deltas and subscriptions share."""
import signal
import time

import pytest

from tool import Tool

ITEM = "ID String(4) key, QTY Int32 measure"
ITEMS = [(str(n), n) for n in range(1, 7)]
CHANGES = "UPDATE T SET QTY = QTY + 10 WHERE ID < '4'; DELETE FROM T WHERE ID = '5'; INSERT INTO T VALUES ('7', 7)"


@pytest.fixture(name="mirror")
def mirror_fixture(tmp_path, sim):
    """As `tool`, on the default storage alone: for what the storage has no part in."""
    return Tool(tmp_path / "sap.db", {**sim.env(), "ODP_RETRIES": "2"})


def add_items(sim, tool, *options, **description):
    """Six rows in three pages."""
    source = sim.create("T", ITEM, ITEMS, **description)
    tool("add", source, "--as", "t", "--page-size", 2, *options)
    return source


def load_items(sim, tool, *options, **description):
    source = add_items(sim, tool, *options, **description)
    tool("sync")
    sim.clear_requests()
    return source


def start_held(sim, tool, *arguments, **hold):
    sim.hold(**hold)
    process = tool.start("sync", *arguments)
    sim.wait_until_held()
    return process


def kill_sync(sim, tool, *arguments, staged_rows=0, **hold):
    """A page is asked for while the one before is being staged; `staged_rows` waits for that."""
    process = start_held(sim, tool, *arguments, **hold)
    deadline = time.monotonic() + 60
    while staged_rows and tool.status()["staged_rows"] < staged_rows:
        assert time.monotonic() < deadline
    process.kill()
    process.communicate()
    assert process.returncode == -signal.SIGKILL
    sim.release(drop=True)


def finish(sim, process, exit=0, drop=False):
    """Lets a held sync go on, and returns its messages."""
    sim.release(drop)
    _, errors = process.communicate(timeout=120)
    assert process.returncode == exit, errors
    return errors


def kinds(sim):
    """The requests for rows since the last call."""
    sent = [request["kind"] for request in sim.requests("data")]
    sim.clear_requests()
    return sent
