"""The wheel, installed without an index into a bare virtual environment, runs the main job into pandas."""

import json
import os
import re
import subprocess
import sys
import zipfile
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pandas
import pytest

from simulator import BUILD, ORDER_ITEMS, REPOSITORY


@pytest.fixture(scope="module")
def wheel():
    made = subprocess.run(["make", "--silent", "wheel", f"BUILD={BUILD}"], cwd=REPOSITORY,
                          env={"PATH": os.environ["PATH"]}, check=True, stdout=subprocess.PIPE, text=True)
    return Path(made.stdout.splitlines()[-1])


@pytest.fixture(scope="module")
def venv(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("Jörg's venv")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    subprocess.run([sys.executable, "-m", "pip", "--isolated", "--python", folder / "bin/python", "install", "--quiet",
                    "--no-index", wheel], check=True)
    return folder


def test_the_main_job_runs_into_pandas_and_the_command_goes_on(venv, company, tmp_path):
    def run(*command, **env):
        return subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE, text=True,
                              env={"HOME": str(tmp_path), **company.env(), **env}).stdout

    def source_totals():
        totals = Counter()
        for month, value in company.rows("SELECT substr(ERDAT, 1, 7), NETWR FROM VAITM WHERE WAERK = 'EUR'"):
            totals[month] += Decimal(value)
        return totals

    run(venv / "bin/python", "-I", "-c",
        f"import odp_mirror; odp_mirror.connect('sap.db').add('{ORDER_ITEMS}', 'orders')")
    for change in ("", "UPDATE VAITM SET NETWR = '1.10' WHERE POSNR = '000020'"):
        company.sql(change)
        # Only pandas comes from outside the environment.
        shown = run(venv / "bin/python", REPOSITORY / "samples/embedding/monthly_orders.py", "sap.db",
                    PYTHONPATH=str(Path(pandas.__file__).parents[1]))
        assert {month: Decimal(total) for month, total in re.findall(r"(\d{4}-\d\d) +(\S+)", shown)} == source_totals()
    assert json.loads(run(venv / "bin/odp-mirror", "sync", "sap.db", "--json"))["result"] == "idle"
    assert subprocess.run([venv / "bin/odp-mirror", "nothing"], capture_output=True).returncode == 2
    assert len(company.requests("init")) == 1


def test_each_library_is_brought_with_its_licence_or_named(wheel, venv):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        metadata = archive.read(next(name for name in names if name.endswith("METADATA"))).decode()
    package, = venv.glob("lib/*/site-packages/odp_mirror")
    brought = {path.name for path in (package / "lib").iterdir()}
    named = set(re.findall(r"Requires-External: (\S+)", metadata))
    assert wheel.name.endswith(f"-py3-none-linux_{os.uname().machine}.whl") and "odp_mirror/py.typed" in names
    assert "libcurl.so.4" in named and any(name.startswith("libsodium") for name in brought)
    assert len([name for name in names if "/licenses/" in name]) == len(brought) + 1
    for binary in (package / "odp.so", package / "odp-mirror", *(package / "lib").iterdir()):
        needed = re.findall(r"NEEDED +(lib\S+)", subprocess.check_output(["objdump", "-p", binary], text=True))
        found = dict(re.findall(r"(\S+) => (.*) \(0x", subprocess.check_output(["ldd", binary], text=True)))
        assert all(name in named or Path(found[name]).parent == package / "lib" for name in needed)
