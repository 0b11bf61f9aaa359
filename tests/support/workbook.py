"""Reads the cells of an XLSX file by the standard, and has rows that are hard for a spreadsheet."""

import re
import zipfile
from xml.etree import ElementTree

MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"

FIELDS = {
    "KEY": 'Type="Edm.String" sap:label="Document"',
    "NOTE": 'Type="Edm.String"',
    "NETWR": 'Type="Edm.Decimal" Precision="23" Scale="2" sap:label="Net value"',
    "COUNT": 'Type="Edm.Int64"',
    "ERDAT": 'Type="Edm.DateTime" sap:display-format="Date"',
    "CHANGED": 'Type="Edm.DateTimeOffset"',
    "CLOCK": 'Type="Edm.Time"',
}
ROWS = [dict(zip(FIELDS, row)) for row in [
    ("0000004711", "=1+1", "-0.02", "999999999999999", "/Date(1769817600000)/", "/Date(1769864709123+0000)/",
     "PT13H05M09S"),
    ("123456789012345678", "<r><t>a & b</t></r>", "12345678901234.56", "9007199254740993", "/Date(-62135769600000)/",
     "/Date(253402300799000+0000)/", "PT24H00M00S"),
    ("1E5", " Größe _x0041_ ", "18.00", "0", "/Date(-2203891200000)/", None, "PT00H00M00S"),
    ("2", "+49 30 1234", "9876543210987.65", None, "/Date(-2203977600000)/", None, None),
]]
MONTH_FIELDS = {"MONTH": 'Type="Edm.String"', "DEBIT": 'Type="Edm.Decimal" Precision="13" Scale="2"',
                "CREDIT": 'Type="Edm.Decimal" Precision="13" Scale="2"'}
MONTHS = [dict(zip(MONTH_FIELDS, row)) for row in [
    ("2026-01", "1200.50", "-300.00"), ("2026-02", "2400.25", "900.75"), ("2026-03", "1800.00", "1234567.00")]]


def cell_value(cell):
    if len(cell) == 0:
        return None
    if cell.get("t") == "inlineStr":
        return re.sub("_x([0-9A-Fa-f]{4})_", lambda escape: chr(int(escape[1], 16)), "".join(cell.itertext()))
    assert cell.find(MAIN + "f") is None
    number = float(cell.findtext(MAIN + "v"))
    return bool(number) if cell.get("t") == "b" else number


def sheet_rows(xml, width):
    rows = []
    for row in ElementTree.fromstring(xml).iter(MAIN + "row"):
        cells = {ord(cell.get("r")[0]) - ord("A") if cell.get("r") else place: cell_value(cell)
                 for place, cell in enumerate(row)}
        rows.append([cells.get(column) for column in range(width)])
    return rows


def read_sheets(source):
    """The XML of each sheet, by its name."""
    with zipfile.ZipFile(source) as book:
        sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iter(MAIN + "sheet")
        return {sheet.get("name"): book.read(f"xl/worksheets/sheet{sheet.get('sheetId')}.xml") for sheet in sheets}


def about(source):
    """The lines of the sheet About by their first cell, without their empty cells."""
    lines = sheet_rows(read_sheets(source)["About"], 8)
    return {name: [cell for cell in rest if cell is not None] for name, *rest in lines}


def formats(source):
    """The number format of each cell of the first sheet, row by row below its heading."""
    with zipfile.ZipFile(source) as book:
        styles = ElementTree.fromstring(book.read("xl/styles.xml"))
    codes = {"0": "General", "49": "@"} | {code.get("numFmtId"): code.get("formatCode")
                                           for code in styles.iter(MAIN + "numFmt")}
    by_style = [codes.get(style.get("numFmtId")) for style in styles.find(MAIN + "cellXfs")]
    rows = ElementTree.fromstring(next(iter(read_sheets(source).values()))).iter(MAIN + "row")
    return [[by_style[int(cell.get("s", 0))] for cell in row] for row in rows][1:]
