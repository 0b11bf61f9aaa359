"""Each switch of the simulator does what docs/simulator.md says."""

import re
import subprocess
import time
from email.utils import parsedate_to_datetime

import pytest

from simulator import BUILD, REPOSITORY
from test_simulator import CATALOG, ITEM_FIELDS, cells, numbered, properties, results, subscribe

TRACK = {"Prefer": "odata.track-changes,odata.maxpagesize=4"}
IN_PAIRS = {"Prefer": "odata.maxpagesize=2"}
LINKS = "ZT_SRV/DeltaLinksOfEntityOfT"


def numbers(pages):
    return [row["N"] for row in results(pages)]


def error_code(reply):
    return reply.json["error"]["code"]


def test_the_docs_list_every_switch_and_value():
    section = (REPOSITORY / "docs/simulator.md").read_text().split("## Switches")[1].split("## ")[0]
    documented = dict(re.findall(r"^\| `(\w+)` \| (.*) \|$", section, re.M))
    for line in subprocess.check_output([BUILD / "odp-sim", "switches"], text=True).splitlines():
        name, _, choices = line.split(maxsplit=2)
        assert all(f"`{choice}`" in documented[name] or choice.endswith("number") for choice in choices.split("|"))


def test_switches_are_checked_kept_over_a_restart_and_reset(sim):
    source = numbered(sim)
    with pytest.raises(ValueError, match=r"off\|on"):
        sim.switch(busy="maybe")
    sim.switch(busy="on")
    sim.restart()
    assert error_code(sim.fetch(source)) == "RSODP_ODATA/013"
    sim.reset_switches()
    assert sim.fetch(source).status == 200


@pytest.mark.parametrize("choice, subscribed", [("ignored", False), ("unconfirmed", True)])
def test_tracking(sim, choice, subscribed):
    sim.switch(tracking=choice)
    assert sim.fetch(numbered(sim), TRACK).headers["preference-applied"] == "odata.maxpagesize=4"
    assert bool(sim.subscriptions()) == subscribed


@pytest.mark.parametrize("switches, load_sizes, delta_sizes", [
    ({"page_size": "short"}, [2, 2, 1, 2, 2, 1], [2, 2, 1]),
    ({"page_size": "ignored"}, [10], [5]),
    ({"page_size": "ignored_on_delta"}, [4, 4, 2], [5]),
    ({"max_page_size": 3}, [3, 3, 3, 1], [3, 2]),
    ({"empty_pages": "on"}, [0, 4, 0, 4, 0, 2, 0], [0, 4, 0, 1, 0]),
    ({"row_order": "random", "next_link": "with_token"}, [4, 4, 2], [4, 1]),
])
def test_page_sizes(sim, switches, load_sizes, delta_sizes):
    sim.switch(**switches)
    load = sim.pages(numbered(sim), track=True, page_size=4)
    sim.sql("DELETE FROM T WHERE N < 5")
    delta = sim.pages(load[-1]["__delta"], page_size=4)
    assert [[len(page["results"]) for page in pages] for pages in (load, delta)] == [load_sizes, delta_sizes]
    assert (sorted(numbers(load)), numbers(delta)) == (list(range(10)), list(range(5)))


@pytest.mark.parametrize("choice, statuses", [("repeatable", [200, 200]), ("once", [200, 400]), ("expired", [400] * 2)])
def test_fetching_a_page_twice(sim, choice, statuses):
    sim.switch(pages=choice)
    link = sim.fetch(numbered(sim), TRACK).json["d"]["__next"]
    assert [sim.fetch(link).status for _ in statuses] == statuses
    sim.expire("pages")
    assert error_code(sim.fetch(link)) == "RSODP_ODATA/012"


def test_a_next_link_can_repeat(sim):
    sim.switch(next_link="repeated")
    link = sim.fetch(numbered(sim), TRACK).json["d"]["__next"]
    assert sim.fetch(link).json["d"]["__next"] == link


@pytest.mark.parametrize("switches, least_s", [({"first_page_delay_ms": 100}, 0.1), ({"page_delay_ms": 50}, 0.15)])
def test_delays(sim, switches, least_s):
    source = numbered(sim)
    sim.switch(**switches)
    started = time.monotonic()
    sim.pages(source, page_size=4)
    assert time.monotonic() - started >= least_s


@pytest.mark.parametrize("choice, present", [
    ("missing", [False, False, False]), ("missing_on_init", [False, False, True]),
    ("missing_when_paged", [False, True, True])])
def test_missing_delta_links(sim, choice, present):
    source = numbered(sim)
    sim.switch(delta_link=choice)
    ends = [sim.pages(source, track=True, page_size=size)[-1] for size in (4, 40)]
    ends += sim.pages(f"{source}?!deltatoken={sim.tokens('T')[0]}")
    assert ["__delta" in page for page in ends] == present


@pytest.mark.parametrize("switches, member, link", [
    ({}, "__delta", "{url}{root}EntityOfT?a=1&!deltatoken='{token}'"),
    ({"delta_link": "in_next", "link_origin": "relative"}, "__next", "EntityOfT?a=1&!deltatoken='{token}'"),
    ({"delta_link_form": "ampersand", "link_options": "dropped", "link_origin": "path"}, "__delta",
     "{root}EntityOfT?&!deltatoken='{token}'"),
    ({"delta_link_form": "second_question_mark"}, "__delta", "{url}{root}EntityOfT?a=1?!deltatoken='{token}'"),
    ({"delta_link_form": "unquoted", "link_origin": "foreign"}, "__delta",
     "http://localhost:{port}/elsewhere{root}EntityOfT?a=1&!deltatoken={token}"),
    ({"delta_link_form": "encoded", "link_origin": "other_scheme"}, "__delta",
     "https://127.0.0.1:{port}{root}EntityOfT?a=1&%21deltatoken=%27{token}%27"),
])
def test_link_spellings(sim, switches, member, link):
    sim.switch(**switches)
    page = sim.fetch(numbered(sim, 1) + "?a=1", TRACK).json["d"]
    token, = sim.tokens("T")
    assert re.fullmatch(r"D\d{14}_\d{9}", token)
    assert page[member] == link.format(url=sim.url, port=sim.port, root="/sap/opu/odata/sap/ZT_SRV/", token=token)


@pytest.mark.parametrize("choice, token_count, linked", [("keep", 1, True), ("advance", 2, True), ("omit", 1, False)])
def test_empty_deltas(sim, choice, token_count, linked):
    sim.switch(empty_delta=choice)
    page, = sim.pages(subscribe(sim, numbered(sim)))
    assert len(sim.tokens("T")) == token_count
    assert (sim.tokens("T")[-1] in page.get("__delta", "")) == linked


@pytest.mark.parametrize("choice, repeated, token_count", [
    ("same", [1], 3), ("since", [1, 2, 3], 4), ("since_unlisted", [1, 2], 3), ("replace", [1, 2, 3], 2)])
def test_repeating_a_token_loses_nothing(sim, choice, repeated, token_count):
    sim.switch(repeat=choice)
    link = first = subscribe(sim, numbered(sim))
    for number in (1, 2):
        sim.sql("DELETE FROM T WHERE N = ?", (number,))
        link = sim.pages(link)[-1]["__delta"]
    sim.sql("DELETE FROM T WHERE N = 3")
    pages = sim.pages(first)
    assert (numbers(pages), len(sim.tokens("T"))) == (repeated, token_count)
    while pages[-1]["results"]:
        pages += sim.pages(pages[-1]["__delta"])
    assert numbers(pages) == [1, 2, 3]


@pytest.mark.parametrize("choice, counts", [("never", [2, 2, 2]), ("next_token", [2, 2, 1]), ("last_page", [2, 1, 1])])
def test_confirmation(sim, choice, counts):
    sim.switch(confirm=choice)
    link = subscribe(sim, numbered(sim))
    sim.sql("DELETE FROM T WHERE N < 3")
    for count in counts:
        page = sim.fetch(link, IN_PAIRS).json["d"]
        link = page.get("__next") or page["__delta"]
        assert len(sim.tokens("T")) == count


def test_an_open_delta_can_block_recovery_and_snapshots(sim):
    sim.switch(recovery="refused", snapshot_during_delta="refused")
    source = numbered(sim)
    link = subscribe(sim, source)
    sim.sql("DELETE FROM T WHERE N < 3")
    rest = sim.fetch(link, IN_PAIRS).json["d"]["__next"]
    assert sim.fetch(link).json["error"]["innererror"]["errordetails"][0]["code"].endswith("536")
    assert error_code(sim.fetch(source)) == "RSODP_ODATA/013"
    assert [sim.fetch(target).status for target in (rest, link, source)] == [200] * 3


def test_expired_tokens(sim):
    old = subscribe(sim, numbered(sim))
    sim.sql("DELETE FROM T")
    new = sim.pages(old)[-1]["__delta"]
    sim.switch(tokens="expired", stale_status=410)
    assert (sim.fetch(new).status, results(sim.pages(LINKS))) == (410, [])
    sim.reset_switches()
    for what, statuses in [("old_tokens", [400, 200]), ("tokens", [400, 400])]:
        sim.expire(what)
        assert [sim.fetch(link).status for link in (old, new)] == statuses


def test_the_first_delta_can_repeat_loaded_rows(sim):
    sim.switch(first_delta_repeats=2)
    first = sim.pages(subscribe(sim, numbered(sim)))
    assert (numbers(first), numbers(sim.pages(first[-1]["__delta"]))) == ([0, 1], [])


@pytest.mark.parametrize("scope, tables", [("set", ["A", "B"]), ("service", ["B"])])
def test_subscription_scope(sim, scope, tables):
    sim.switch(subscription_scope=scope)
    for table in "AB":
        subscribe(sim, sim.create(table, "N Int32 key", service="ZS_SRV"))
    assert [table for _, table in sim.subscriptions()] == tables


def test_termination(sim):
    terminate = "ZT_SRV/TDeltForT"
    sim.switch(terminate_lag_ms=600000, terminate_method="POST", function_names="short")
    link = subscribe(sim, numbered(sim))
    assert b'Name="TDeltForT"' in sim.fetch("ZT_SRV/$metadata").body
    assert [sim.fetch(terminate).status, sim.fetch(terminate, method="POST").status] == [405, 200]
    assert (len(results(sim.pages("ZT_SRV/DLinksOfT"))), sim.fetch(link).status) == (1, 400)
    for choice, text in [("false", b'"ResultFlag":false'), ("true", b'"ResultFlag":true'), ("error", b'"error"')]:
        sim.switch(terminate_unsubscribed=choice)
        assert text in sim.fetch(terminate, method="POST").body


@pytest.mark.parametrize("switches, wanted", [
    ({"init_mode": "blank"}, "//0 /C/1 X/U/-1 /U/1 R/D/-1"),
    ({"delta_mode": "updates", "delete_counter": 0}, "/C/1 /U/1 X/U/-1 /U/1 R/D/0"),
    ({"delta_mode": "blank"}, "/C/1 //1 X//-1 //1 R/D/-1"),
    ({"delta_mode": "unknown"}, "/C/1 /Z/1 X/Z/-1 /Z/1 R/Z/-1"),
    ({"delta_counter": "zero"}, "/C/1 /C/0 X/U/0 /U/0 R/D/-1"),
    ({"record_mode": "new_images"}, "/C/1 N/C/1 X/U/-1 /U/1 R/D/-1"),
    ({"record_mode": "field_only"}, "/C/1 /C/1 X/U/1 /U/1 R/U/1"),
    ({"record_mode": "odq_only"}, "/C/1 /C/1 /U/-1 /U/1 /D/-1"),
])
def test_marks(sim, switches, wanted):
    sim.switch(**switches)
    load = sim.pages(sim.create("T", ITEM_FIELDS, [("a", "1", "")], process="abr"), track=True)
    sim.sql("INSERT INTO T VALUES ('b', 2, ''); UPDATE T SET NET = 3 WHERE ID = 'a'; DELETE FROM T WHERE ID = 'a'")
    assert " ".join("/".join(row[2:]) for row in cells(load + sim.pages(load[-1]["__delta"]))) == wanted


@pytest.mark.parametrize("choice, wanted", [("keys_only", (1, "", "0.00", None, "D", "-1")), ("tombstone", (True,))])
def test_deletes(sim, choice, wanted):
    sim.switch(deletes=choice)
    link = subscribe(sim, sim.create("T", "N Int32 key, S String, A Decimal(5,2), D Date", [(1, "x", 2, "2026-01-01")]))
    sim.sql("DELETE FROM T")
    assert cells(sim.pages(link)) == [wanted]


@pytest.mark.parametrize("switches, query, wanted", [
    ({"select": "ignored"}, "$select=K&$top=1", [("001", "AB", "1.5", "", "0")]),
    ({"select": "rejected"}, "$select=K", 400),
    ({"filter": "ignored"}, "$select=K&$filter=K eq '9'", [("001",), ("002",)]),
    ({"filter": "rejected"}, "$filter=K eq '001'", 400),
    ({"filter": "ranges_only"}, "$filter=K gt '001'", 400),
    ({"filter": "ranges_only"}, "$select=K&$filter=K ge '002' and K le '003'", [("002",)]),
    ({}, "$filter=A eq 1.5M", 400),
    ({"unfilterable": "ignored"}, "$select=K&$filter=A eq 1.5M", [("001",), ("002",)]),
    ({}, "$select=K&$filter=K eq '1' or U eq 'cde'", []),
    ({"literals": "converted"}, "$select=K&$filter=K eq '1' or U eq 'cde'", [("001",), ("002",)]),
    ({"literals": "rejected"}, "$filter=U eq 'ab'", 400),
])
def test_select_and_filter(sim, switches, query, wanted):
    sim.switch(row_order="stored", **switches)
    source = sim.create("T", "K Numc(3) key, U String(2) display_format=UpperCase, A Decimal(3,1) unfilterable",
                        [("001", "AB", "1.5"), ("002", "CD", "2.5")])
    reply = sim.fetch(f"{source}?{query}")
    assert (cells([reply.json["d"]]) if reply.status == 200 else reply.status) == wanted


@pytest.mark.parametrize("choice, wanted", [
    ("request", [("v",), ("v",)]), ("init", [(1,)]), ("must_match", 400), ("rejected", 400),
    ("ignored", [(0, "v", "D", "-1"), (1, "v", "D", "-1")])])
def test_delta_options(sim, choice, wanted):
    source = numbered(sim, 2)
    sim.switch(delta_options=choice)
    subscribe(sim, source + "?$select=N&$filter=N eq 1")
    sim.sql("DELETE FROM T")
    reply = sim.fetch(f"{source}?$select=V&!deltatoken='{sim.tokens('T')[0]}'")
    assert (cells([reply.json["d"]]) if reply.status == 200 else reply.status) == wanted


@pytest.mark.parametrize("choice, wanted", [("silent", []), ("deleted", [(0, "v", "D", "-1")])])
def test_rows_that_leave_the_filter(sim, choice, wanted):
    sim.switch(leaving_rows=choice)
    link = subscribe(sim, numbered(sim, 1) + "?$filter=V eq 'v'")
    sim.sql("UPDATE T SET V = 'w'")
    assert cells(sim.pages(link)) == wanted


@pytest.mark.parametrize("switches, text", [
    ({}, r'"O":"\/Date(0+0000)\/"'),
    ({"slashes": "plain", "offset_minutes": -90}, '"O":"/Date(0-0090)/"'),
    ({"numbers": "strings"}, '"N":"1"'),
    ({"numbers": "bare"}, '"A":-120.50,'),
    ({"decimals": "trimmed"}, '"A":"-120.5"'),
    ({"decimals": "trailing_minus"}, '"A":"120.50-"'),
    ({"decimals": "blanks"}, '"A":"  -120.50 "'),
    ({"decimals": "exponent"}, '"A":"-1.2050E+02"'),
    ({"unicode": "escaped"}, r'"S":"\u00e4\u6f22\ud83d\ude00"'),
    ({"guids": "hex"}, '"G":"0A71E5D7E6551EEAA8AD416995D3BE5E"'),
    ({"white_space": "on"}, '"N" : 1 ,\r\n'),
    ({"row_metadata": "off"}, '[{"N":1,'),
    ({"link_position": "first"}, '{"d":{"__delta":'),
    ({"null_date": "error"}, "Property 'D' is not nullable"),
])
def test_spellings(sim, switches, text):
    source = sim.create("T", "N Int32 key, A Decimal(9,2), S String, G Guid, O DateTimeOffset, D Date required",
                        [(1, "-120.5", "ä漢😀", "0a71e5d7-e655-1eea-a8ad-416995d3be5e", "1970-01-01", None)])
    sim.switch(**switches)
    reply = sim.fetch(source, TRACK)
    assert reply.json and text in reply.body.decode()


def test_shuffled_fields_keep_their_values(sim):
    source = sim.create("T", "N Int32 key, H_A Int32 complex=H, H_B Int32 complex=H, V Int32",
                        [(n, n + 1, n + 2, n + 3) for n in range(8)])
    declared = results(sim.pages(source))
    sim.switch(field_order="shuffled")
    shuffled = results(sim.pages(source, page_size=1))
    assert shuffled == declared
    assert len({tuple(row) for row in shuffled}) > 1


def test_metadata_variants(sim):
    source = numbered(sim, process="none")
    sim.switch(odq_fields="delta_only")
    assert list(properties(sim, source)) == ["N", "V"]
    sim.switch(metadata="v4")
    assert b'Version="4.0"' in sim.fetch("ZT_SRV/$metadata").body


def test_catalog_variants(sim):
    numbered(sim)
    sim.switch(catalog_padding=3000, catalog_page_size=2000, catalog_expand="ignored", catalog_urls="path")
    pages = sim.pages(CATALOG + "?$expand=EntitySets")
    assert [len(page["results"]) for page in pages] == [2000, 1001]
    ours = results(pages)[-1]
    assert (ours["ServiceUrl"], list(ours["EntitySets"])) == ("/sap/opu/odata/sap/ZT_SRV", ["__deferred"])
    sim.switch(catalog_padding=0, catalog_urls="versioned", catalog_expand="rejected")
    assert sim.fetch(results(sim.pages(CATALOG))[0]["MetadataUrl"]).status == 200
    assert sim.fetch(CATALOG + "?$expand=EntitySets").status == 400
    sim.switch(catalog="closed")
    assert error_code(sim.fetch(CATALOG)) == "/IWFND/MED/170"


@pytest.mark.parametrize("switches, status, body", [
    ({"logon": "page_200"}, 200, b"<!DOCTYPE html>.*sap-password.*"),
    ({"logon": "page_401"}, 401, b"<!DOCTYPE html>.*"),
    ({"logon": "refused"}, 401, b"Logon failed\n"),
    ({"logon": "forbidden"}, 403, b'{"error".*'),
    ({"busy": "on", "errors": "xml"}, 400, b"<.xml.*<code>RSODP_ODATA/013</code>.*"),
    ({"busy": "on", "errors": "html"}, 400, b"<!DOCTYPE html>.*"),
    ({"busy": "on", "errors": "empty"}, 400, b""),
    ({"detour": "accepted"}, 202, b""),
    ({"detour": "redirect"}, 302, b"<!DOCTYPE html>.*"),
])
def test_refusals_do_no_work(sim, switches, status, body):
    sim.switch(**switches)
    reply = sim.fetch(numbered(sim), TRACK)
    assert reply.status == status and re.fullmatch(body, reply.body, re.S)
    assert sim.subscriptions() == []


def test_headers(sim):
    source = numbered(sim)
    sim.switch(logon="negotiate", gzip="off", keep_alive="off", clock_offset_s=-7200)
    assert sim.fetch(source, user=None).headers["WWW-Authenticate"] == "Negotiate"
    headers = sim.fetch(source, {"Accept-Encoding": "gzip", **TRACK}).headers
    assert (headers["Content-Encoding"], headers["Connection"]) == (None, "close")
    date, = headers.get_all("Date")
    server_time = parsedate_to_datetime(date).timestamp()
    assert time.time() - server_time == pytest.approx(7200, abs=60)
    assert results(sim.pages(LINKS))[0]["CreatedAt"] == f"/Date({int(server_time) * 1000})/"
