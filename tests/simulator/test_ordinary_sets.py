"""The simulator's sets that are no ODP source behave as docs/simulator.md says."""

import xml.etree.ElementTree as ET

import pytest

SAP = "{http://www.sap.com/Protocols/SAPData}"


@pytest.fixture
def items(sim):
    """N is 1 to 12, stored from the highest down."""
    return sim.create("T", "N Int32 key, NAME String(9)", [(n, f"n{n}") for n in range(12, 0, -1)], process="ordinary")


def column(sim, target, name="N"):
    return [[row[name] for row in page["results"]] for page in sim.pages(target)]


def declared(sim, source, tag):
    root = ET.fromstring(sim.fetch(source.split("/")[0] + "/$metadata").body)
    return {element.get("Name"): element for element in root.findall(f".//{{*}}{tag}")}


def test_an_ordinary_set_shows_no_sign_of_odp(sim, items):
    assert items == "ZT_SRV/T"
    assert list(declared(sim, items, "EntitySet")) == ["T"]
    assert not [name for name in declared(sim, items, "Property") if name.startswith("ODQ_")]
    assert "__delta" not in sim.pages(items, track=True)[0] and not sim.subscriptions()


@pytest.mark.parametrize("switches, options, pages", [
    ({}, "$orderby=N&$skip=2&$top=3", [[3, 4, 5]]),
    ({}, "$orderby=N desc&$filter=N le 2&$select=N", [[2, 1]]),
    ({"max_page_size": 2}, "$orderby=N&$skip=2&$top=5", [[3, 4], [5, 6], [7]]),
    ({"max_page_size": 2, "paging": "skip"}, "$orderby=N&$skip=2&$top=5", [[3, 4], [5, 6], [7]]),
    ({"max_page_size": 2, "paging": "silent"}, "$orderby=N", [[1, 2]]),
    ({"page_size_without_top": 2}, "$skip=8", [[4, 3], [2, 1]]),
    ({"page_size_without_top": 2}, "$skip=8&$top=9", [[4, 3, 2, 1]]),
    ({"top": "ignored"}, "$skip=9&$top=1", [[3, 2, 1]]),
    ({"skip": "ignored"}, "$skip=9&$top=1", [[12]]),
    ({"orderby": "ignored"}, "$orderby=N&$top=2", [[12, 11]]),
    ({"orderby": "within_page"}, "$orderby=N&$top=2", [[11, 12]]),
    ({"natural_order": "key"}, "$top=2", [[1, 2]]),
    ({}, "$skip=99", [[]]),
])
def test_paging(sim, items, switches, options, pages):
    sim.switch(**switches)
    assert column(sim, f"{items}?{options}") == pages


def test_the_preferred_page_size_counts_only_when_it_is_honoured(sim, items):
    assert len(sim.pages(items, page_size=5)) == 1
    sim.switch(maxpagesize="honoured")
    assert len(sim.pages(items, page_size=5)) == 3


@pytest.mark.parametrize("option", ["top=1", "skip=1", "orderby=N", "inlinecount=allpages"])
def test_an_option_can_be_rejected(sim, items, option):
    sim.switch(**{option.split("=")[0]: "rejected"})
    assert (sim.fetch(f"{items}?${option}").status, sim.fetch(items).status) == (400, 200)


@pytest.mark.parametrize("switch, count", [("honoured", "12"), ("of_page", "2"), ("ignored", None)])
def test_the_count(sim, items, switch, count):
    sim.switch(inlinecount=switch)
    assert sim.pages(f"{items}?$top=2&$inlinecount=allpages")[0].get("__count") == count


@pytest.mark.parametrize("order, orders", [("scattered", 1), ("unstable", 2)])
def test_natural_orders(sim, items, order, orders):
    sim.switch(natural_order=order)
    reads = {tuple(column(sim, items)[0]) for _ in range(2)}
    assert len(reads) == orders and tuple(range(12, 0, -1)) not in reads
    assert all(sorted(read) == list(range(1, 13)) for read in reads)


def test_a_link_is_an_offset_into_rows_that_change(sim, items):
    sim.switch(max_page_size=4)
    sim.between_pages("DELETE FROM T WHERE N = 1", "INSERT INTO T VALUES (0, '')", "")
    assert column(sim, f"{items}?$orderby=N") == [[1, 2, 3, 4], [6, 7, 8, 9], [9, 10, 11, 12]]


@pytest.mark.parametrize("order, keys", [("bytes", "1Bab"), ("caseless", "1abB"), ("digits_last", "Bab1")])
def test_the_order_of_text_holds_for_sorting_and_for_bounds(sim, order, keys):
    source = sim.create("T", "K String(1) key", [(key,) for key in "abB1"], process="ordinary")
    sim.switch(text_order=order)
    assert column(sim, f"{source}?$orderby=K", "K") == [list(keys)]
    assert column(sim, f"{source}?$orderby=K&$filter=K ge '{keys[2]}'", "K") == [list(keys[2:])]


def test_an_alpha_field_is_shown_without_zeros_and_compared_with_them(sim):
    source = sim.create("T", "K String(8) key alpha", [("100-100",), ("00000221",), ("TG11",)], process="ordinary")
    assert column(sim, f"{source}?$orderby=K", "K") == [["221", "100-100", "TG11"]]
    assert column(sim, f"{source}?$filter=K eq '221'", "K") == [["221"]]
    assert column(sim, f"{source}?$filter=K ge '100-100' and K le 'TG11'", "K") == [["100-100", "TG11"]]


def test_digits_can_come_without_leading_zeros(sim):
    source = sim.create("T", "M Numc(2) key", [("00",), ("03",), ("10",)], process="ordinary")
    sim.switch(digits="unpadded")
    assert column(sim, source, "M") == [["0", "3", "10"]]
    assert column(sim, f"{source}?$filter=M eq '03'", "M") == column(sim, f"{source}?$filter=M eq '3'", "M") == [["3"]]


def test_a_view_gives_the_rows_of_its_parameters(sim):
    rows = [("EUR", "2026-01-31", 1), ("EUR", "2026-01-31", 2), ("USD", "2026-01-31", 3), ("EUR", "2026-02-28", 4)]
    view = sim.create("V", "P_Cur String(5) parameter, P_Day Date parameter, N Int32 key", rows, process="ordinary")
    sim.switch(max_page_size=1)
    given = "P_Day=datetime'2026-01-31T00:00:00',P_Cur='EUR'"
    assert column(sim, f"{view}({given})/Results") == [[1], [2]]
    assert set(sim.pages(f"{view}({given})/Results")[0]["results"][0]) == {"__metadata", "N"}
    wrong = {"": 400, "(P_Cur='EUR')/Results": 400, f"({given},P_Cur='USD')/Results": 400, f"({given})": 404,
             "(P_Day='2026-01-31',P_Cur='EUR')/Results": 400, "Results": 404}
    assert {path: sim.fetch(view + path).status for path in wrong} == wrong

    sets, types = declared(sim, view, "EntitySet"), declared(sim, view, "EntityType")
    assert sets["V"].get("EntityType") == "ZV_SRV.VParameters" and sets["VResults"].get(SAP + "addressable") == "false"
    assert types["VParameters"].get(SAP + "semantics") == "parameters"
    assert [(each.get("Name"), each.get(SAP + "parameter")) for each in types["VParameters"].findall("{*}Property")] \
        == [("P_Cur", "mandatory"), ("P_Day", "mandatory")]


def test_required_filters_are_declared_and_enforced(sim, items):
    sim.describe("T", requires_filter=1)
    assert declared(sim, items, "EntitySet")["T"].get(SAP + "requires-filter") == "true"
    assert (sim.fetch(items).status, sim.fetch(f"{items}?$filter=N eq 1").status) == (400, 200)
    sim.describe_field("T", "NAME", required_in_filter=1)
    assert declared(sim, items, "Property")["NAME"].get(SAP + "required-in-filter") == "true"
    assert [sim.fetch(f"{items}?$filter={term}").status for term in ("N eq 1", "NAME eq 'n1'")] == [400, 200]


def test_past_records_come_only_with_the_services_own_option(sim):
    rows = [(1, "2001-12-31"), (2, "2010-12-31"), (3, "9999-12-31")]
    source = sim.create("T", "N Int32 key, endDate Date from_option=fromDate", rows, process="ordinary")
    sim.switch(max_page_size=1)
    assert column(sim, source) == [[3]]
    assert column(sim, f"{source}?fromDate=2010-01-01") == [[2], [3]]
    assert sim.fetch(f"{source}?fromDate=soon").status == 400
