"""The generated company's currencies and master data, and the forms in which the simulator sends amounts."""

import re
from decimal import Decimal

import pytest

from simulator import LEDGER, true_amount

FIELDS = "ID Int32 key, NET Decimal(9,2) measure unit=CUR, CUR String(5) semantics=currency-code"


def sent(sim, target, *names):
    return sorted(tuple(row[name] for name in names) for page in sim.pages(target) for row in page["results"])


@pytest.mark.parametrize("form, scale", [("internal", "2"), ("true", "3"), ("true_undeclared", "2")])
def test_the_ledger_is_sent_in_the_chosen_form(company, form, scale):
    company.switch(amounts=form)
    stored = company.rows("SELECT BELNR, BUZEI, DMBTR, PSWSL FROM BSEG ORDER BY 1, 2")
    assert {row[3] for row in stored} == {"EUR", "USD", "JPY", "KWD"}
    assert [Decimal(row[2]) for row in sent(company, LEDGER, "BELNR", "BUZEI", "DMBTR")] == [
        Decimal(amount) if form == "internal" else true_amount(amount, currency) for _, _, amount, currency in stored]
    assert re.search(r'"DMBTR".*?Scale="(\d)"', company.fetch("ZFI_SRV/$metadata").body.decode())[1] == scale


def test_true_amounts_hold_in_filters_and_differences(sim):
    source = sim.create("T", FIELDS, [(1, "123.45", "JPY"), (2, "12.55", "KWD"), (3, "200.00", "EUR")],
                        process="additive")
    sim.switch(amounts="true")
    assert sent(sim, source + "?$filter=NET ge 1000M", "ID", "NET") == [(1, "12345.000")]
    link = sim.pages(source, track=True)[-1]["__delta"]
    sim.sql("UPDATE T SET NET = '12.56' WHERE ID = 2")
    assert sent(sim, link, "ID", "NET") == [(2, "0.001")]


def test_the_views_show_the_classic_rates_with_true_dates(company):
    classic = company.rows("SELECT KURST, FCURR, TCURR, 99999999 - GDATU, UKURS FROM TCURR ORDER BY 1, 2, 3, 4")
    assert [(*row[:3], int(row[3].replace("-", "")), row[4]) for row in company.rows("I_EXCHANGERATE")] == classic
    assert ("M", "USD", "EUR", 20260601) in [row[:4] for row in classic if row[4].startswith("-")]
    assert company.rows("SELECT DISTINCT KURST, FCURR, TCURR FROM TCURR ORDER BY 1, 2, 3") == [
        row[:3] for row in company.rows("I_EXCHANGERATEFACTORS")]


@pytest.mark.parametrize("field, master", [
    ("HKONT", "SAKNR FROM ACCOUNT_TEXT"), ("LIFNR", "LIFNR FROM LFA1"), ("LIFNR", "LIFNR FROM LFBK"),
    ("BUKRS || PSWSL", "BUKRS || WAERS FROM T001")])
def test_the_ledger_refers_to_master_data_that_exists(company, field, master):
    assert company.rows(f"SELECT {field} FROM BSEG EXCEPT SELECT {master} EXCEPT SELECT ''") == []


def test_personal_fields_are_annotated(company):
    metadata = company.fetch("ZBANK_SRV/$metadata").body.decode()
    assert re.findall(r'Target="ZBANK_SRV.EntityOfLFBK/(\w+)".*?IsPotentially(\w+)', metadata) == [
        ("BANKN", "Sensitive"), ("KOINH", "Personal")]
