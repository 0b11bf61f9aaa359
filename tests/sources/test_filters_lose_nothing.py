"""A filter keeps the rows that match it as they are shown, however SAP stores and orders them."""
import tarfile
from pathlib import Path

import pytest

from simulator import Simulator
from tool import Tool

ARCHIVE = Path(__file__).resolve().parents[1] / "fixtures" / "format-1-filters.tar.xz"
PRODUCTS = ["100-100", "000000000000000221", "000000000000000015", "000000000000004711", "TG11", "tg12", "9-9", "ZZ"]


@pytest.fixture
def storage():
    return "compressed"


@pytest.fixture(params=["ordinary", "cdc"])
def process(request):
    return request.param


def values(tool, table="t"):
    return [value for value, in tool.rows(table)]


@pytest.mark.parametrize("restriction", ["", "filter_restriction=interval", "filter_restriction=multi-value"])
def test_a_list_finds_a_value_that_sap_stores_with_leading_zeros(sim, tool, live, process, restriction):
    source = sim.create("T", f"Product String(18) key alpha {restriction}", [(each,) for each in PRODUCTS],
                        process=process)
    tool.load(source, "--filter", "Product=100-100,221,TG11")
    listed = live(source, "SELECT * FROM t WHERE Product IN ('100-100', '221', 'TG11')")
    assert tool.rows() == listed == [("100-100",), ("221",), ("TG11",)]
    tool("verify")


@pytest.mark.parametrize("order", ["bytes", "caseless", "digits_last"])
def test_ranges_on_text_keep_what_is_shown_inside_them(sim, tool, live, order):
    stored = ["0015", "0221", "1000", "1005", "1500", "2000", "1-1", "10A", "A1", "a1", "B", "b2", "0"]
    source = sim.create("T", "K String(4) key alpha", [(each.zfill(4) if each.isdigit() else each,) for each in stored],
                        process="ordinary")
    sim.switch(text_order=order)
    shown = sorted(str(int(each)) if each.isdigit() else each for each in stored)
    ranges = [("1000", "2000"), ("1000", "1009"), ("0001", "9999"), ("1-1", "B"), ("A", "Z"), ("2000", "a1")]
    for number, (low, high) in enumerate(ranges):
        tool.load(source, "--filter", f"K={low}..{high}", name=f"t{number}")
        assert values(tool, f"t{number}") == [each for each in shown if low <= each <= high]
        for where, expected in {f"BETWEEN '{low}' AND '{high}'": [each for each in shown if low <= each <= high],
                                f">= '{low}'": [each for each in shown if each >= low],
                                f"< '{high}'": [each for each in shown if each < high]}.items():
            assert [each for each, in live(source, f"SELECT K FROM t WHERE K {where}")] == expected, where


@pytest.mark.parametrize("digits", ["padded", "unpadded"])
def test_digits_match_with_or_without_leading_zeros(sim, tool, process, digits):
    source = sim.create("T", "Month Numc(2) key", [(f"{month:02}",) for month in range(1, 13)], process=process)
    sim.switch(digits=digits)
    cases = {"=1..12": range(1, 13), "=3": [3], "=03": [3], "<=6": range(1, 7), "!=3": [1, 2, *range(4, 13)],
             ">9": [10, 11, 12], "=2,11": [2, 11], "=2..10": range(2, 11), "=0*": range(1, 10), "=1*": [10, 11, 12]}
    for number, (condition, months) in enumerate(cases.items()):
        mirror = tool.another(f"{number}.db")
        mirror("add", source, "--as", "t", "--filter", "Month" + condition)
        mirror("sync", "--take-over")
        assert sorted(map(int, values(mirror))) == list(months), condition
        mirror("verify")


def test_digits_of_no_declared_length_are_compared_as_numbers(sim, tool):
    source = sim.create("T", "N Numc key", [("2",), ("010",), ("11",), ("100",)], process="ordinary")
    tool.load(source, "--filter", "N=3..11")
    assert values(tool) == ["010", "11"]


def test_a_live_table_compares_digits_as_it_shows_them(sim, live):
    source = sim.create("T", "M Numc(2) key", [(f"{month:02}",) for month in range(1, 13)], process="ordinary")
    sim.switch(digits="unpadded")
    shown = sorted((str(month),) for month in range(1, 13))
    for low, high in [("10", "40"), ("03", "11"), ("10", "12"), ("3", "3")]:
        assert live(source, f"SELECT M FROM t WHERE M BETWEEN '{low}' AND '{high}'") == [
            row for row in shown if low <= row[0] <= high]


def write_archive(folder):
    """How the fixture was made, with the tool of release 0.1.0, which sent both lists as ranges."""
    with Simulator(folder) as sim:
        tool = Tool(folder / "sap.db", sim.env())
        for name, wanted in ("cut", "100-100,221,TG11"), ("whole", "100-100,TG11"):
            source = sim.create(name, "Product String(18) key alpha", [(each,) for each in PRODUCTS])
            tool.load(source, "--filter", f"Product={wanted}", name=name)
    with tarfile.open(ARCHIVE, "w:xz") as archive:
        for name in "sap.db", "source.db":
            archive.add(folder / name, name)


def test_a_subscription_whose_range_may_have_cut_a_list_needs_a_reload(tmp_path):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path)
    with Simulator(tmp_path) as sim:
        tool = Tool(tmp_path / "sap.db", sim.env())
        assert values(tool, "cut") == ["100-100", "TG11"]
        sim.sql("DELETE FROM whole WHERE Product = 'TG11'")
        tool("sync", "whole", "--new-host")
        assert values(tool, "whole") == ["100-100"] and not sim.requests("init")
        errors = tool("sync", "cut", "--new-host", exit=5).stderr
        assert "as a range" in errors and "--reload" in errors
        tool("sync", "cut", "--new-host", "--reload")
        tool("sync", "cut")
        assert values(tool, "cut") == ["100-100", "221", "TG11"]
