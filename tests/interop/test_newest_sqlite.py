"""The extension is built against the system's SQLite, and must give the same answers in the newest."""

import subprocess
import sys
from pathlib import Path

import pytest

import conda_forge

TESTS = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="module")
def newest():
    """tests/conftest.py keeps this environment from our own programs."""
    env, version = conda_forge.newest_sqlite()
    for command in (["sqlite3", "--version"], [sys.executable, "-c", "import sqlite3; print(sqlite3.sqlite_version)"]):
        assert subprocess.check_output(command, env=env, text=True).split()[0] == version
    return env


@pytest.mark.parametrize("tests", ["sql", "embed/test_sql_commands.py", "embed/test_python.py",
                                   "live/test_live.py", "live/test_live_queries.py",
                                   "store/test_store.py", "store/test_in_lists.py", "store/test_scans.py", "query"])
def test_the_tests_of_the_extension_pass(newest, tests):
    run = subprocess.run([sys.executable, "-m", "pytest", "-q", TESTS / tests], env=newest,
                         stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert run.returncode == 0, run.stdout
