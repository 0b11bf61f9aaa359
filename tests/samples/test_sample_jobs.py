"""The projects in samples/jobs, against the source's data."""

import shutil
from collections import defaultdict
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

import pytest

from simulator import REPOSITORY, true_amount
from tool import Tool
from workbook import read_sheets, sheet_rows

KEY_DATE = "2026-06-30"


class Line(NamedTuple):
    company: str
    account: str
    kind: str
    currency: str
    posted: str
    cleared: str
    due: int  # as an ordinal
    amount: Decimal


@pytest.fixture
def tool(company, tmp_path):
    shutil.copytree(REPOSITORY / "samples" / "jobs", tmp_path, dirs_exist_ok=True)
    return Tool(tmp_path / "sap.db", company.env())


def sheet(tool, book, name, width):
    return sheet_rows(read_sheets(tool.path.parent / "out" / book)[name], width)[1:]


def closed_lines(company):
    for *facts, base, days, side, amount in company.rows(
            "SELECT BUKRS, HKONT, KOART, HWAER, BUDAT, AUGDT, coalesce(ZFBDT, BUDAT), ZBD1T, SHKZG, DMBTR "
            "FROM BSEG JOIN BKPF USING (BUKRS, BELNR) WHERE BUDAT <= ?", (KEY_DATE,)):
        due = date.fromisoformat(base).toordinal() + int(Decimal(days))
        yield Line(*facts, due, true_amount(amount, facts[3]) * (-1 if side == "H" else 1))


def in_euros(company, amount, currency, day):
    if currency != "EUR":
        (rate,), = company.rows("SELECT UKURS FROM TCURR WHERE KURST = 'M' AND FCURR = ? AND TCURR = 'EUR' "
                                "AND 99999999 - GDATU <= replace(?, '-', '') + 0 ORDER BY GDATU LIMIT 1",
                                (currency, day))
        rate = Decimal(rate)
        amount = (amount * rate if rate > 0 else amount / -rate) / (100 if currency == "JPY" else 1)
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)


def test_the_close_agrees_with_the_ledger(company, tool):
    company.sql(f"UPDATE BKPF SET BUDAT = '{KEY_DATE}' WHERE BELNR = '0100000001';"
                "UPDATE BKPF SET BUDAT = '2026-07-01' WHERE BELNR = '0100000002'")
    tool.run("run", "close.yaml")
    accounts, months, ages = defaultdict(list), defaultdict(lambda: [0, 0]), defaultdict(lambda: [0] * 4)
    for line in closed_lines(company):
        accounts[line.company, line.account, line.currency].append(line.amount)
        euros = in_euros(company, line.amount, line.currency, line.posted)
        if line.account.startswith("000080"):
            months[line.posted[:7]][0] -= euros
        elif line.account.startswith(("00004", "000089")):
            months[line.posted[:7]][1] += euros
        if line.kind in "DK" and (line.cleared or "9") > KEY_DATE:
            days = date.fromisoformat(KEY_DATE).toordinal() - line.due
            partners = {"D": "Customers", "K": "Vendors"}[line.kind]
            ages[line.company, partners, line.currency][sum(days > limit for limit in (0, 30, 90))] += line.amount

    names = dict(company.rows("SELECT SAKNR, TXT50 FROM ACCOUNT_TEXT WHERE SPRAS = 'E'"))
    assert sheet(tool, "close.xlsx", "Trial balance", 8) == [
        [code, account.lstrip("0"), names[account], currency, float(sum(a for a in amounts if a > 0)),
         float(-sum(a for a in amounts if a < 0)), float(sum(amounts)),
         float(in_euros(company, sum(amounts), currency, KEY_DATE))]
        for (code, account, currency), amounts in sorted(accounts.items())]
    assert {row[2]: row[5] for row in sheet(tool, "close.xlsx", "Companies", 6)} == dict.fromkeys(
        ("EUR", "USD", "JPY", "KWD"), 0)
    assert sheet(tool, "close.xlsx", "By month", 3) == [[month, *map(float, sums)]
                                                        for month, sums in sorted(months.items())]
    assert sheet(tool, "close.xlsx", "Open items by age", 8) == [[*key, *map(float, sums), float(sum(sums))]
                                                                 for key, sums in sorted(ages.items())]


def test_the_close_lists_what_is_posted_into_the_month_after_sign_off(company, tool):
    tool.run("run", "close.yaml", "--label", "june")
    signed = sheet(tool, "close.xlsx", "Trial balance", 8)
    for number, day in ("0199999998", KEY_DATE), ("0199999999", "2026-07-01"):
        company.sql(f"INSERT INTO BKPF VALUES ('100', '1000', '{number}', '2026', 'SA', '{day}', 'EUR', 'AMEYER');"
                    "INSERT INTO BSEG (MANDT, BUKRS, BELNR, GJAHR, BUZEI, HKONT, SHKZG, DMBTR, PSWSL) VALUES "
                    f"('100', '1000', '{number}', '2026', '001', '0000400000', 'S', '1.10', 'EUR'), "
                    f"('100', '1000', '{number}', '2026', '002', '0000113100', 'H', '1.10', 'EUR')")
    tool.run("run", "close.yaml")
    assert [(row[1], row[7]) for row in sheet(tool, "close.xlsx", "Postings since sign-off", 8)] == [
        ("0199999998", 1.1), ("0199999998", -1.1)]
    assert sheet(tool, "close.xlsx", "Trial balance", 8) != signed
    tool.run("run", "close.yaml", "--as-of", "june")
    assert sheet(tool, "close.xlsx", "Trial balance", 8) == signed
    assert sheet(tool, "close.xlsx", "Postings since sign-off", 8) == []


@pytest.mark.parametrize("damage, check", [("DELETE FROM BKPF WHERE", "each line has its header"),
                                           ("DELETE FROM BSEG WHERE BUZEI = '001' AND", "each document balances")])
def test_the_close_refuses_a_document_that_is_not_whole(company, tool, damage, check):
    company.sql(f"{damage} BELNR = '0100000001'")
    said = tool.run("run", "close.yaml", exit=6).stdout
    assert "0100000001" in said and f"{check}: failed" in said
    assert not tool.path.with_name("out").exists()


def test_sales_count_each_item_once_whatever_texts_there_are(company, tool):
    company.sql("DELETE FROM MATERIAL_TEXT WHERE SPRAS = 'D' AND MATNR = (SELECT min(MATNR) FROM VAITM);"
                "DELETE FROM CUSTOMER_TEXT WHERE KUNNR = (SELECT min(KUNNR) FROM VAITM)")
    tool.run("run", "sales.yaml", "--param", "language=D")
    names = dict(company.rows("SELECT KUNNR, TXTMD FROM CUSTOMER_TEXT"))
    texts = dict(company.rows("SELECT MATNR, TXTMD FROM MATERIAL_TEXT WHERE SPRAS = 'D'"))
    values = defaultdict(list)
    for *key, value in company.rows("SELECT KUNNR, MATNR, WAERK, NETWR FROM VAITM WHERE ABGRU = ''"):
        values[tuple(key)].append(true_amount(value, key[2]))
    assert sheet(tool, "sales.xlsx", "By customer and material", 7) == [
        [customer.lstrip("0"), names.get(customer), material.lstrip("0"), texts.get(material), currency, len(each),
         float(sum(each))] for (customer, material, currency), each in sorted(values.items())]
    assert (tool.path.parent / "out/sales/order_value.parquet").read_bytes().startswith(b"PAR1")


@pytest.mark.parametrize("job, parameter", [("close", "key_date=2026-06-31"), ("close", "language=DE"),
                                            ("sales", "language=DE")])
def test_a_parameter_that_would_give_a_wrong_answer_fails_a_check(tool, job, parameter):
    assert parameter.split("=")[1] in tool.run("run", f"{job}.yaml", "--param", parameter, exit=6).stdout
