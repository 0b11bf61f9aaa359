"""What every pytest folder shares. The fixtures give a test its own running simulator."""

import os
import shutil

import pytest

from simulator import Simulator, generate
from tool import Tool, config_beside


@pytest.fixture(autouse=True)
def no_saved_systems(tmp_path, monkeypatch):
    """Keeps the systems of whoever runs the tests out of them."""
    monkeypatch.setenv("XDG_CONFIG_HOME", config_beside(tmp_path))


@pytest.fixture
def sim(tmp_path_factory):
    """A simulator with no tables."""
    with Simulator(tmp_path_factory.mktemp("sim")) as simulator:
        yield simulator


@pytest.fixture(scope="session")
def company_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("generated") / "company.db"
    return generate(path, ledger_lines=600, orders=100, customers=30, materials=12)


@pytest.fixture
def company(tmp_path_factory, company_file):
    """A simulator over a private copy of a small generated company."""
    folder = tmp_path_factory.mktemp("company")
    shutil.copy(company_file, folder / "source.db")
    with Simulator(folder) as simulator:
        yield simulator


@pytest.fixture(params=["compressed", "plain"])
def storage(request):
    return request.param


@pytest.fixture
def tool(tmp_path, sim, storage):
    """odp-mirror, logged on to `sim`. The test runs once for each storage."""
    return Tool(tmp_path / "sap.db", sim.env(), storage)


@pytest.fixture(scope="session", autouse=True)
def leak_checks_in_child_processes():
    """Under ASan, scripts/run-tests sets these for Python alone, not for the programs that tests start."""
    os.environ.pop("LD_PRELOAD", None)
    os.environ.pop("LSAN_OPTIONS", None)
