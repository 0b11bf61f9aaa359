"""openpyxl, through which pandas reads workbooks, finds the source's values and the charts."""

from datetime import datetime
from decimal import Decimal

import openpyxl
import pytest

from sample_mirror import load
from simulator import LEDGER, Simulator, generate
from tool import Tool
from workbook import MONTH_FIELDS, MONTHS


def plain(cell, like):
    """A cell in the source's spelling."""
    if isinstance(cell, datetime):
        return cell.date().isoformat()
    return cell if cell is None or isinstance(cell, str) else type(like)(Decimal(str(cell)).quantize(Decimal(like)))


@pytest.mark.parametrize("read_only", [False, True])
def test_a_wide_ledger_reads_equal_also_past_the_cells_that_have_addresses(tmp_path, read_only):
    generate(tmp_path / "source.db", ledger_lines=600, orders=5, customers=20, materials=10)
    with Simulator(tmp_path) as sim:
        tool = Tool(tmp_path / "sap.db", sim.env())
        tool.load(LEDGER, "--amounts", "as-sent")
        names, source = sim.columns("BSEG"), sim.rows("SELECT * FROM BSEG ORDER BY BUKRS, BELNR, GJAHR, BUZEI")
    tool("export", "t", "-o", "o.xlsx")
    book = openpyxl.load_workbook(tmp_path / "o.xlsx", read_only=read_only)
    heading, *rows = book["t"].values
    assert book.sheetnames == ["t", "About"] and list(heading) == names
    assert len(rows) == len(source) and len(rows) * len(names) > 150000
    for row, expected in zip(rows, source):
        assert [plain(*cells) for cells in zip(row, expected)] == [None if cell == "" else cell for cell in expected]


@pytest.mark.parametrize("kind, tag, direction", [("column", "barChart", "col"), ("bar", "barChart", "bar"),
                                                  ("line", "lineChart", None)])
def test_a_chart_points_to_its_cells(tmp_path, kind, tag, direction):
    load(tmp_path, MONTH_FIELDS, MONTHS)("export", "orders", "-o", "o.xlsx", "--chart", kind)
    sheet = openpyxl.load_workbook(tmp_path / "o.xlsx")["orders"]
    (chart,) = sheet._charts
    assert (chart.tagname, getattr(chart, "barDir", None)) == (tag, direction)
    assert [(series.tx.strRef.f, series.cat.strRef.f, series.val.numRef.f) for series in chart.series] == [
        (f"'orders'!${column}$1", "'orders'!$A$2:$A$4", f"'orders'!${column}$2:${column}$4") for column in "BC"]
    assert (sheet.auto_filter.ref, sheet.freeze_panes, sheet["B2"].number_format) == ("A1:C4", "A2", "#,##0.00")
