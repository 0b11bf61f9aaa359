"""Properties that are not plain fields: enums, collections, streams and invisible ones."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest

from canned import Reply, page
from served import ITEMS, METADATA, SOURCE, TEXT, served_fixture  # noqa: F401

HIDDEN = f'{TEXT} sap:visible="false"'
TYPES = """<EnumType Name="Colour"><Member Name="Red"/><Member Name="Blue"/></EnumType>
    <ComplexType Name="Place"><Property Name="City" Type="Edm.String"/>
    <Property Name="Lines" Type="Collection(Edm.String)"/></ComplexType>"""


def left_out(served):
    described = json.loads(served.tool.run("describe", SOURCE, "--json").stdout)
    return {entry["property"]: entry["reason"] for entry in described["left_out"]}


def test_an_enum_is_text_and_what_has_no_column_is_left_out(served):
    served.declare({"Tags": 'Type="Collection(Edm.String)"', "Colour": 'Type="N.Colour"', "Photo": 'Type="Edm.Stream"',
                    "Home": 'Type="N.Place"', "Visits": 'Type="Collection(N.Place)"',
                    "Spot": 'Type="Edm.GeographyPoint"'}, TYPES)
    home = {"City": "Ulm", "Lines": {"results": ["a"]}}
    served.send(page([{"ID": key, "Tags": {"results": ["x", key]}, "Colour": colour, "Photo": {"__mediaresource": {}},
                       "Home": home, "Visits": [home], "Spot": None} for key, colour in [("1", "Red"), ("2", "Blue")]]))
    served.expect([("1", "Red", "Ulm"), ("2", "Blue", "Ulm")])
    assert served.live("SELECT ID FROM t WHERE Colour = 'Blue'") == [("2",)]
    assert not any("Colour" in "".join(query.get("$filter", [])) for query in served.queries())
    assert list(left_out(served)) == ["Tags", "Photo", "Home/Lines", "Visits", "Spot"]
    assert "Photo is left out, because it is a stream." in served.tool.run("describe", SOURCE).stdout
    assert "Tags is left out" in served.tool("add", SOURCE, "--as", "again").stdout


class Strict(dict):
    """Routes that reject a $select which names SECRET."""

    def __init__(self, server):
        super().__init__(server.routes)
        self.requests = server.requests

    def get(self, route, otherwise):
        select = parse_qs(urlsplit(self.requests[-1][0]).query).get("$select", [""])[0]
        return Reply(status=400) if route == ITEMS and "SECRET" in select else super().get(route, otherwise)


@pytest.mark.parametrize("rows", [[("1", "a"), ("2", "b")], []])
def test_an_invisible_field_that_is_never_sent_is_left_out(served, rows):
    served.declare({"SECRET": HIDDEN, "NAME": TEXT})
    served.send(page([{"ID": key, "NAME": name} for key, name in rows]))
    served.server.routes = Strict(served.server)
    served.expect(rows)
    assert left_out(served) == {"SECRET": "SAP does not send it"}


def test_successfactors_has_a_namespace_of_its_own(served):
    served.declare({"SECRET": HIDDEN})
    declared = served.server.routes[METADATA]
    declared.body = declared.body.replace(b"www.sap.com/Protocols/SAPData", b"www.successfactors.com/edm/sap")
    served.send(page([{"ID": "1"}]))
    served.expect([("1",)])


@pytest.mark.parametrize("rows", [[("1", None), ("2", "b")], []])
def test_an_invisible_field_that_is_sent_keeps_its_column(served, rows):
    served.declare({"GUID": HIDDEN})
    served.send(page([{"ID": key, "GUID": guid} for key, guid in rows]))
    served.expect(rows)
    assert left_out(served) == {}


def test_a_visible_field_that_is_missing_is_still_an_error(served):
    served.declare({"SECRET": HIDDEN, "NAME": TEXT})
    served.send(page([{"ID": "1"}]))
    served.tool("add", SOURCE)
    assert "NAME is missing" in served.tool("sync", exit=1).stderr


def test_a_set_that_shows_no_row_without_a_filter_is_described_whole(served):
    served.declare({"GUID": HIDDEN})
    served.send(Reply(status=400))
    assert left_out(served) == {}


def test_a_set_without_invisible_fields_is_described_without_reading_it(served):
    served.declare({"NAME": TEXT})
    assert left_out(served) == {} and not served.queries()
