"""odp-demo runs with no checkout around it, and leaves files that equal the source it changed."""

import csv
import json
import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress
from decimal import Decimal
from pathlib import Path

import pytest

from simulator import BUILD, REPOSITORY, true_amount
from tool import EXTENSION, Tool
from workbook import read_sheets, sheet_rows


def run_demo(folder):
    script = shutil.copy(REPOSITORY / "samples" / "odp-demo", folder.parent)
    shutil.copytree(REPOSITORY / "samples" / "jobs", folder.parent / "jobs")
    env = {**os.environ, "PATH": f"{BUILD}{os.pathsep}{os.environ['PATH']}", "ODP_EXTENSION": str(EXTENSION),
           "XDG_CONFIG_HOME": str(folder.parent), "ODP_USER": "SOMEONE_REAL"}
    return subprocess.run([script], cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)


def processes_in(folder):
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "cwd").samefile(folder):
                yield process.name


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "empty folder").mkdir()
    return tmp_path / "empty folder"


def test_demo_leaves_a_mirror_and_exports_that_equal_the_changed_source(folder):
    demo = run_demo(folder)
    assert demo.returncode == 0, demo.stdout + demo.stderr

    with closing(sqlite3.connect(folder / "company.db")) as source:
        items = {(order, item): Decimal(value)
                 for order, item, value in source.execute("SELECT VBELN, POSNR, NETWR FROM VAITM")}
        customers = dict(source.execute("SELECT KUNNR, TXTMD FROM CUSTOMER_TEXT"))
        ledger_lines = source.execute("SELECT count(*) FROM BSEG").fetchall()
        yen = max(true_amount(amount, "JPY")
                  for amount, in source.execute("SELECT DMBTR FROM BSEG WHERE PSWSL = 'JPY'"))
    assert items["0000010000", "000010"] == 1250 and ("0000010001", "000010") not in items

    with open(folder / "orders.csv", newline="", encoding="utf-8") as file:
        assert {(row["VBELN"], row["POSNR"]): Decimal(row["NETWR"]) for row in csv.DictReader(file)} == items
    assert {row["KUNNR"]: row["TXTMD"] for row in json.loads((folder / "customers.json").read_bytes())} == customers
    assert Tool(folder / "sap.db", {}).sql("SELECT count(*) FROM ledger") == ledger_lines

    assert "\n$ odp-mirror sync sap.db\n" in demo.stdout
    assert re.search(r"Bäckerei Jäger +1 +1500000\.00", demo.stdout), "the offline query shows the new order"
    assert re.search(r"update .*NETWR .* 1250", demo.stdout), "the change is listed"
    assert re.search(r"\n *0000010001 +000010 ", demo.stdout), "the deleted order shows as it was"
    assert re.search(rf"JPY +{int(yen)}\b", demo.stdout), "yen are true amounts"
    late = sheet_rows(read_sheets(folder / "out/close.xlsx")["Postings since sign-off"], 8)[1:]
    assert [(row[1], row[7]) for row in late] == [("0199999999", 4200), ("0199999999", -4200)]
    assert "plain.db went from" in demo.stdout
    assert re.search(r"--port \d+", demo.stdout)
    assert not list(processes_in(folder)), "the simulator has ended"  # its port may be another test's by now


def test_demo_does_not_touch_a_mirror_that_is_already_there(folder):
    (folder / "sap.db").write_text("precious")
    demo = run_demo(folder)
    assert demo.returncode == 1 and "sap.db is already here" in demo.stderr
    assert [(file.name, file.read_text()) for file in folder.iterdir()] == [("sap.db", "precious")]
