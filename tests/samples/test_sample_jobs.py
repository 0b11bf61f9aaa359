"""The scripts in samples/jobs, set up by the commands in their own headings, against the source's data."""

import csv
import json
import os
import re
import subprocess
from collections import defaultdict
from decimal import Decimal

import pytest

from simulator import BUILD, REPOSITORY, true_amount
from tool import Tool
from workbook import read_sheets, sheet_rows

JOBS = REPOSITORY / "samples" / "jobs"


@pytest.fixture
def tool(company, tmp_path, storage):
    return Tool(tmp_path / "sap.db", {**company.env(), "PATH": f"{BUILD}{os.pathsep}{os.environ['PATH']}"}, storage)


def prepare(tool, job):
    for command, words in re.findall(r"^# +odp-mirror (\w+) sap\.db(.*)", (JOBS / job).read_text(), re.MULTILINE):
        tool(command, *words.split())


def run(tool, job, *arguments, exit=0):
    done = subprocess.run([JOBS / job, tool.path, *arguments], env=tool.env, cwd=tool.path.parent, capture_output=True,
                          encoding="utf-8")
    assert done.returncode == exit, done.stderr
    return done


def test_trial_balance_nets_to_zero_in_a_labelled_workbook(company, tool):
    company.sql("UPDATE BKPF SET BUDAT = '2026-06-30' WHERE BELNR = '0100000001';"
                "UPDATE BKPF SET BUDAT = '2026-07-01' WHERE BELNR = '0100000002'")
    prepare(tool, "trial-balance")
    run(tool, "trial-balance", "2026-06-30", "june.xlsx")

    sides = defaultdict(lambda: {"S": 0, "H": 0})
    for code, currency, account, side, amount in company.rows(
            "SELECT BUKRS, HWAER, HKONT, SHKZG, DMBTR FROM BSEG JOIN BKPF USING (BUKRS, BELNR) "
            "WHERE BUDAT < '2026-07'"):
        for line in account, "Total":
            sides[code, currency, line][side] += true_amount(amount, currency)
    sheet, _ = read_sheets(tool.path.with_name("june.xlsx")).values()
    heading, *rows = sheet_rows(sheet, 6)
    assert heading == ["Company Code", "Local Currency", "G/L Account", "Debit", "Credit", "Balance"]
    assert rows == [[*key, float(sums["S"]), float(sums["H"]), float(sums["S"] - sums["H"])]
                    for key, sums in sorted(sides.items())]
    assert [row[5] for row in rows if row[2] == "Total"] == [0, 0, 0, 0]


@pytest.mark.parametrize("damage, fault", [("DELETE FROM BKPF WHERE", "has no header"),
                                           ("DELETE FROM BSEG WHERE BUZEI = '001' AND", "does not balance")])
def test_trial_balance_refuses_a_document_that_is_not_whole(company, tool, damage, fault):
    company.sql(f"{damage} BELNR = '0100000001'")
    prepare(tool, "trial-balance")
    errors = run(tool, "trial-balance", "2026-06-30", "june.xlsx", exit=1).stderr
    assert "0100000001" in errors and fault in errors
    assert not tool.path.with_name("june.xlsx").exists()


def test_order_value_counts_each_item_once_whatever_texts_there_are(company, tool):
    company.sql("DELETE FROM MATERIAL_TEXT WHERE SPRAS = 'D' AND MATNR = (SELECT min(MATNR) FROM VAITM);"
                "DELETE FROM CUSTOMER_TEXT WHERE KUNNR = (SELECT min(KUNNR) FROM VAITM)")
    prepare(tool, "order-value")
    heading, *rows = csv.reader(run(tool, "order-value", "D").stdout.splitlines())

    names = dict(company.rows("SELECT KUNNR, TXTMD FROM CUSTOMER_TEXT"))
    texts = dict(company.rows("SELECT MATNR, TXTMD FROM MATERIAL_TEXT WHERE SPRAS = 'D'"))
    totals = defaultdict(Decimal)
    for customer, material, currency, value in company.rows(
            "SELECT KUNNR, MATNR, WAERK, NETWR FROM VAITM WHERE ABGRU = ''"):
        totals[customer, names.get(customer, ""), material, texts.get(material, ""), currency] += Decimal(value)
    assert rows == [[*key, str(total)] for key, total in sorted(totals.items())]
    assert (heading[1], heading[3], heading[5]) == ("Name", "Description", "Order value")


def test_what_changed_lists_a_change_once(company, tool):
    prepare(tool, "what-changed")
    document, item, old = company.rows("SELECT VBELN, POSNR, NETWR FROM VAITM LIMIT 1")[0]
    company.sql("UPDATE VAITM SET NETWR = '0.10' WHERE VBELN = ? AND POSNR = ?", (document, item))
    line, = csv.DictReader(run(tool, "what-changed", "orders").stdout.splitlines())
    assert (line["operation"], json.loads(line["key"]), line["field"]) == ("update", [document, item], "NETWR")
    assert (Decimal(line["old"]), Decimal(line["new"])) == (Decimal(old), Decimal("0.10"))
    assert list(csv.DictReader(run(tool, "what-changed", "orders").stdout.splitlines())) == []


@pytest.mark.parametrize("job, arguments", [("trial-balance", ["30.06.2026", "june.xlsx"]), ("order-value", ["DE"]),
                                            ("order-value", ["d"]), ("order-value", ["'"]), ("what-changed", [])])
def test_an_argument_that_would_give_a_wrong_answer_is_refused(tmp_path, job, arguments):
    assert "Usage" in run(Tool(tmp_path / "sap.db", {}), job, *arguments, exit=2).stderr
