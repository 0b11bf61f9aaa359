"""What a person sees who opens an export in LibreOffice Calc."""

import subprocess
from xml.etree import ElementTree

import pytest

from sample_mirror import load, load_texts
from workbook import FIELDS, MONTH_FIELDS, MONTHS, ROWS

OFFICE, TABLE, TEXT, CHART = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
                              for name in ("office", "table", "text", "chart"))


def shown(element):
    inner = "".join(shown(child) + (child.tail or "") for child in element)
    return " " * int(element.get(TEXT + "c", 1)) if element.tag == TEXT + "s" else (element.text or "") + inner


def describe(cell):
    kind = "formula" if cell.get(TABLE + "formula") else cell.get(OFFICE + "value-type")
    return kind and (kind, "\n".join(map(shown, cell.findall(TEXT + "p"))))


@pytest.fixture(scope="module")
def open_in_calc(tmp_path_factory):
    """Gives the first sheet's rows below the header, as the kind and the shown text of each cell that is not empty."""
    profile = tmp_path_factory.mktemp("profile")

    def convert(path, *options):
        subprocess.run(["soffice", f"-env:UserInstallation={profile.as_uri()}", "--headless", *options, "--convert-to",
                        "fods", path.name], cwd=path.parent, check=True, capture_output=True, timeout=300)
        rows = ElementTree.parse(path.with_suffix(".fods")).find(f".//{TABLE}table").iter(TABLE + "table-row")
        return [cells for row in rows if (cells := list(filter(None, map(describe, row))))][1:]

    return convert


def test_a_workbook_shows_what_sap_has(tmp_path, open_in_calc):
    load(tmp_path, FIELDS, ROWS)("export", "orders", "-o", "o.xlsx")
    keys_and_notes = [[("string", row["KEY"]), ("string", row["NOTE"])] for row in ROWS]
    others = [
        [("float", "-0.02"), ("float", "999,999,999,999,999"), ("date", "2026-01-31"),
         ("date", "2026-01-31 13:05:09.123"), ("time", "13:05:09")],
        [("string", "12345678901234.56"), ("string", "9007199254740993"), ("string", "0001-01-01"),
         ("date", "9999-12-31 23:59:59"), ("time", "24:00:00")],
        [("float", "18.00"), ("float", "0"), ("date", "1900-03-01"), ("time", "00:00:00")],
        [("float", "9,876,543,210,987.65"), ("string", "1900-02-28")]]
    assert open_in_calc(tmp_path / "o.xlsx") == [left + right for left, right in zip(keys_and_notes, others)]


@pytest.mark.parametrize("kind, drawn", [("column", "chart:bar"), ("bar", "chart:bar"), ("line", "chart:line")])
def test_a_chart_is_drawn_from_the_cells(tmp_path, open_in_calc, kind, drawn):
    load(tmp_path, MONTH_FIELDS, MONTHS)("export", "orders", "-o", "o.xlsx", "--chart", kind)
    open_in_calc(tmp_path / "o.xlsx")
    (chart,) = ElementTree.parse(tmp_path / "o.fods").iter(CHART + "chart")
    assert chart.get(CHART + "class") == drawn
    assert [float(cell.get(OFFICE + "value")) for cell in chart.iter(TABLE + "table-cell") if cell.get(OFFICE + "value")
            ] == [float(month[side]) for month in MONTHS for side in ("DEBIT", "CREDIT")]


def test_no_text_of_a_csv_file_runs_unless_verbatim(tmp_path, open_in_calc):
    mirror = load_texts(tmp_path, ["=1+1", " =1+1", "@SUM(1)", "-2+3", '=LEN("a,b")', "-", "+49 30 1234"])
    mirror("export", "orders", "-o", "guarded.csv")
    mirror("export", "orders", "-o", "verbatim.csv", "--verbatim")
    guarded = [row[1] for row in open_in_calc(tmp_path / "guarded.csv")]
    assert [kind for kind, _ in guarded] == ["string"] * 7
    assert [text for _, text in guarded[-2:]] == ["-", "+49 30 1234"]
    assert open_in_calc(tmp_path / "verbatim.csv")[0][1] == ("formula", "2")


def test_german_settings_read_decimal_commas_as_numbers(tmp_path, open_in_calc):
    load(tmp_path, FIELDS, ROWS)("query", "SELECT NETWR, 'Größe; 1' FROM orders LIMIT 1", "-o", "o.csv",
                                 "--decimal-comma", "--bom")
    semicolons_utf8_german = "--infilter=CSV:59,34,76,1,,1031"
    [[amount, text]] = open_in_calc(tmp_path / "o.csv", semicolons_utf8_german)
    assert (amount[0], float(amount[1].replace(",", ".")), text) == ("float", -0.02, ("string", "Größe; 1"))
