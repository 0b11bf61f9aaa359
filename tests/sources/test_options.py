"""A service's own query options, such as fromDate."""

import json
import sqlite3
from urllib.parse import parse_qs

import pytest

from asking import live, previewed, sap_fixture  # noqa: F401
from format_reader import amend
from syncing import CHANGES, ITEM, ITEMS

JOBS = [(n, "2001-12-31" if n % 2 else "9999-12-31") for n in range(25)]
ALL_TIME = "fromDate=1900-01-01"


@pytest.fixture
def jobs(sim):
    sim.switch(max_page_size=10)
    return sim.create("T", "N Int32 key, ENDS Date from_option=fromDate", JOBS, process="ordinary")


def values_sent(sim, name):
    return {tuple(parse_qs(each["query"], keep_blank_values=True).get(name, [])) for each in sim.requests("data")}


@pytest.mark.parametrize("links", ["kept", "dropped"])
@pytest.mark.parametrize("skip", ["honoured", "ignored"])
def test_from_date_brings_the_past_on_every_page(sim, sap, jobs, links, skip):
    sap.load(jobs, name="today")
    assert sap.rows("today") == JOBS[::2]
    sim.switch(link_options=links, skip=skip)
    sim.clear_requests()
    sap.load(jobs, "--option", ALL_TIME)
    sap("verify", "t")
    assert sap.rows() == live(jobs, option=[ALL_TIME]) == JOBS
    assert previewed(sap, jobs, "--option", ALL_TIME, "--rows", 30) == JOBS
    assert sim.requests("page") and values_sent(sim, "fromDate") == {("1900-01-01",)}


@pytest.mark.parametrize("links", ["kept", "dropped"])
def test_an_option_stays_text_and_goes_with_loads_and_deltas_alone(sim, sap, links):
    value = "a&sap-client=200 #?+%26;ü\nb"
    sim.switch(link_options=links)
    sap.load(sim.create("T", ITEM, ITEMS), "--option", f"note={value}", "--option", "empty=", "--page-size", 2)
    sim.sql(CHANGES)
    sap("sync")
    assert sap.rows() == sim.rows("SELECT * FROM T ORDER BY 1")
    assert {"init", "page", "delta"} <= {each["kind"] for each in sim.requests()}
    assert (values_sent(sim, "note"), values_sent(sim, "empty")) == ({(value,)}, {("",)})
    assert sum("note=" in (each["query"] or "") for each in sim.requests()) == len(sim.requests("data"))


@pytest.mark.parametrize("name", [
    "$filter", "$TOP", " $skiptoken", "%24top", "＄top", "!deltatoken", "%21deltatoken", "DeltaToken", "Filter",
    "sap-client", "SAP-Client", "sap_client", "sap%2Dclient", "sap-client ", "sap-language", "sap-user", "sap-password",
    "sap-sessioncmd", "MYSAPSSO2", "saml2", "access_token", "x-http-method", "a&sap-client", "a;sap-client", ""])
def test_an_option_cannot_override_ours_or_the_logon(sim, sap, jobs, name):
    option = f"{name}=hush"
    with pytest.raises(sqlite3.OperationalError, match="option") as refusal:
        live(jobs, option=[option])
    messages = [str(refusal.value), sap("add", jobs, "--option", option, exit=2).stderr,
                sap.run("preview", jobs, "--option", option, exit=2).stderr]
    assert "hush" not in "".join(messages) and sim.requests() == []


def test_an_option_is_given_once_and_validity_is_no_logon(sap, jobs):
    assert "twice" in sap("add", jobs, "--option", ALL_TIME, "--option", "FROMDATE=2000-01-01", exit=2).stderr
    sap("add", jobs, "--option", "sap-valid-at=2026-01-31")


def test_a_stored_option_gets_the_same_check(sim, sap):
    sap.load(sim.create("T", ITEM, ITEMS))
    amend(sap.path, "odp_tables", "settings = ?", json.dumps({"option": ["SAP-CLIENT=200"]}))
    sim.clear_requests()
    for command in ("sync", "verify"):
        assert "could override the client" in sap(command, exit=5).stderr
    assert sim.requests() == [] and sap.rows() == ITEMS
    sap("remove", "t")
    assert sim.subscriptions() == []


def test_other_options_need_a_reload_and_share_no_subscription(sim, sap):
    source = sim.create("T", ITEM, ITEMS)
    sap.load(source, "--option", "a=1", "--option", "b=2")
    sim.clear_requests()
    sap("set", "t", "--option", "b=2", "--option", " a = 1")
    for change in (["--option", "a=2"], ["--unset", "option"]):
        assert "the options have changed" in sap("set", "t", *change, exit=5).stderr
    assert "--no-delta" in sap("add", source, "--as", "u", "--option", "a=3", exit=2).stderr
    assert sim.requests("data") == []
    sap("set", "t", "--option", "a=2", "--reload")
    assert (values_sent(sim, "a"), values_sent(sim, "b")) == ({("2",)}, {()})
