"""Replies that are not the plain JSON rows of OData V2."""

import operator
import re
import sqlite3

import pytest

import canned
from canned import Reply, page
from served import ITEMS, METADATA, SOURCE, TEXT, served_fixture  # noqa: F401

ATOM = b'<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom"><entry><content/></entry></feed>'
PENDING = Reply(status=202, headers={"Retry-After": "1"})


def test_rows_are_asked_for_in_v2_and_metadata_in_any_version(served):
    served.declare({})
    served.send(page([{"ID": "1"}]))
    served.expect([("1",)])
    asked = {(path.startswith(ITEMS), headers["MaxDataServiceVersion"]) for path, headers in served.server.requests}
    assert {(True, "2.0"), (False, None)} <= asked and (True, None) not in asked


@pytest.mark.parametrize("reply, cause", [
    (Reply(ATOM, headers={"Content-Type": "application/atom+xml"}), "Atom"),
    (Reply(b"\xef\xbb\xbf\n" + ATOM), "Atom"),
    (Reply(b'{"odata.metadata": "$metadata#Items", "value": [{"ID": "1"}]}'), "OData V3"),
    (Reply(b'{"@odata.context": "$metadata#Items", "value": []}'), "V4"),
    (Reply(status=406), "JSON of OData V2"),
])
def test_another_format_is_named_and_not_blamed_on_a_dump(served, reply, cause):
    served.declare({})
    served.send(reply)
    served.tool("add", SOURCE)
    for message in served.tool("sync", exit=1).stderr, served.tool.run("preview", SOURCE, exit=1).stderr:
        assert cause in message and "ST22" not in message
    with pytest.raises(sqlite3.Error, match=cause):
        served.live()
    assert len(served.queries()) == 3


def test_an_error_in_xml_with_http_200_keeps_its_words(served):
    served.declare({})
    served.send(Reply(b"<error><code>SY/530</code><message>No authority</message></error>"))
    assert "No authority" in served.tool.run("preview", SOURCE, exit=1).stderr


def test_a_reply_that_is_being_prepared_is_waited_for(served):
    served.declare({})
    for read in (lambda: served.tool.load(SOURCE) and served.tool.rows()), served.live:
        served.send([PENDING] + [page([{"ID": "1"}])] * 9)
        assert read() == [("1",)]
    served.send([Reply(status=202)] + [page([{"ID": "4711"}])] * 9)
    assert "4711" in served.tool.run("preview", SOURCE).stdout


@pytest.mark.parametrize("headers, requests", [({}, 3), ({"Retry-After": "86400"}, 1)])
def test_the_wait_for_a_reply_is_bounded(served, headers, requests):
    served.declare({})
    served.send(Reply(status=202, headers=headers))
    served.tool("add", SOURCE)
    assert "still preparing" in served.tool("sync", exit=4).stderr
    assert len(served.queries()) == requests


@pytest.mark.parametrize("at", ["before", "after"])
@pytest.mark.parametrize("kind", ["init", "delta"])
def test_an_extraction_is_repeated_after_202_only_when_the_subscription_has_been_looked_at(sim, tool, kind, at):
    source = sim.create("T", "ID String(10) key, N Int32", [("1", 1), ("2", 2)])
    sim.fault("status", status=202, on=kind, at=at)
    tool.load(source)
    sim.sql("UPDATE T SET N = 7 WHERE ID = '2'")
    tool("sync")
    assert tool.rows() == [("1", 1), ("2", 7)]
    requests = sim.requests()
    pending = [request["status"] for request in requests].index(202)
    assert re.search("DeltaLinksOf|SubscribedTo", requests[pending + 1]["path"])


HALVES = [
    (rb"Thanks \ud83d", "Thanks \ufffd", r"Thanks \ud83d"),
    (rb"\uDE00 and \ud83d\n", "\ufffd and \ufffd\n", r"\uDE00 and \ud83d\n"),
    (rb"\ud83d\ud83d\ude00\u00e4", "\ufffd😀ä", r"\ud83d\ud83d\ude00\u00e4"),
    (rb"a\u0000\ud83d", "a\ufffd\ufffd", r"a\u0000\ud83d"),
    (b"bytes \xed\xa0\xbd", "bytes \ufffd", r"bytes \ud83d"),
    (b"pair \xed\xa0\xbd\xed\xb8\x80", "pair 😀", None),
    (rb"plain \\ud83d", r"plain \ud83d", None),
]


def test_half_a_surrogate_pair_is_replaced_and_its_text_kept(served):
    served.declare({"NOTE": TEXT})
    rows = b",".join(b'{"__metadata": {"uri": "%s"}, "ID": "%d", "NOTE": "%s"}' % (sent, number, sent)
                     for number, (sent, _, _) in enumerate(HALVES))
    served.send(Reply(b'{"d": {"results": [%s]}}' % rows))
    served.expect([(str(number), shown) for number, (_, shown, _) in enumerate(HALVES)])
    assert sorted(row[-1] for row in served.tool.sql("SELECT * FROM odp_raw")) == sorted(
        raw for _, _, raw in HALVES if raw)
    assert served.live("SELECT ID FROM t WHERE NOTE = 'Thanks \ufffd'") == [("0",)]
    served.tool("sync")
    assert served.tool.sql("SELECT count(*) FROM odp_syncs") == [(1,)]
    assert "Thanks \ufffd" in served.tool("export", "t").stdout


def test_half_a_pair_in_a_key_still_names_its_row(served):
    served.declare({"NOTE": TEXT})
    served.send(page([{"ID": "a\ud83d", "NOTE": "old"}]))
    served.expect([("a\ufffd", "old")])
    served.send(page([{"ID": "a\ud83d", "NOTE": "new"}]))
    served.tool("sync")
    assert served.tool.rows() == [("a\ufffd", "new")]


def test_half_a_pair_in_the_catalog_hides_no_service(served):
    served.server.routes[METADATA] = canned.metadata("EntityOfItems", {"ID": TEXT}, ["ID"])
    served.server.routes[canned.CATALOG] = page([{
        "ID": "ZX_SRV_0001", "TechnicalServiceName": "ZX_SRV", "Title": "ZX_SRV", "Description": "Cut \ud83d",
        "ServiceUrl": f"{canned.SERVICES}/ZX_SRV", "EntitySets": {"results": [{"Description": "EntityOfItems"}]}}])
    assert "Cut \ufffd" in served.tool.run("sources").stdout


@pytest.mark.parametrize("rows", [[], [{"ID": "a"}, {"ID": "b"}]], ids=["empty", "repeated"])
def test_ever_new_links_that_bring_no_new_row_end_in_an_error(served, rows):
    class EndlessLinks(dict):
        def get(self, route, otherwise):
            return super().get(route, canned.page(rows, next=f"Items?$skiptoken={len(served.server.requests)}"))

    served.server.routes = EndlessLinks()
    served.declare({})
    served.tool("add", "ZX_SRV/Items", "--as", "t")
    assert "bring no new rows" in served.tool("sync", exit=1).stderr


def test_ranges_of_the_key_that_miss_a_known_row_are_not_trusted(served):
    class ForgetsB(dict):
        def get(self, route, otherwise):
            if route in self:
                return self[route]
            ids = list("abcdefghi")
            for relation, value in re.findall(r"ID (..) '(.)'", served.queries()[-1].get("$filter", [""])[0]):
                ids = [each for each in ids if getattr(operator, relation)(each, value) and each != "b"]
            return canned.page([{"ID": each} for each in ids[:4]])

    served.server.routes = ForgetsB()
    served.declare({})
    served.tool("add", "ZX_SRV/Items", "--as", "t")
    assert "more rows than the 4" in served.tool("sync", exit=1).stderr
