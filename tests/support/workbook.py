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


def cell_value(cell):
    if cell.get("t") == "inlineStr":
        return re.sub("_x([0-9A-Fa-f]{4})_", lambda escape: chr(int(escape[1], 16)), "".join(cell.itertext()))
    assert cell.find(MAIN + "f") is None
    number = float(cell.findtext(MAIN + "v"))
    return bool(number) if cell.get("t") == "b" else number


def sheet_rows(xml, width):
    rows = []
    for row in ElementTree.fromstring(xml).iter(MAIN + "row"):
        cells = {ord(cell.get("r")[0]) - ord("A"): cell_value(cell) for cell in row}
        rows.append([cells.get(column) for column in range(width)])
    return rows


def read_sheets(source):
    """The XML of each sheet, by its name."""
    with zipfile.ZipFile(source) as book:
        sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iter(MAIN + "sheet")
        return {sheet.get("name"): book.read(f"xl/worksheets/sheet{sheet.get('sheetId')}.xml") for sheet in sheets}
