#include "export/xlsx/chart.h"

#include <stdio.h>

#include "export/xlsx/xml.h"

#define DRAWING XLSX_SCHEMAS "drawingml/2006/"
#define CHART_NAMESPACES "xmlns:c=\"" DRAWING "chart\" xmlns:a=\"" DRAWING "main\" xmlns:r=\"" XLSX_RELATION "\""
#define GREY_LINE "<c:spPr><a:ln w=\"9525\"><a:solidFill><a:srgbClr val=\"D0D0D0\"/></a:solidFill></a:ln></c:spPr>"

enum {
    MOST_POINTS = 32000, /* of a series that every version of Excel draws */
    MOST_SERIES = 255,
    MOST_LEVEL_NAMES = 6, /* that fit side by side */
    WIDTH_EMU = 6480000,  /* 18 cm */
    HEIGHT_EMU = 3600000,
    BAR_EMU = 200000,
    MOST_HEIGHT_EMU = 4 * HEIGHT_EMU,
};

typedef struct chart {
    export_chart kind;
    const char *title;
    const xlsx_sheet *sheet;
    const xlsx_column *columns;
    int category_count;
    int series_count;
    bool has_thousands;
} chart;

odp_status xlsx_check_chart_rows(const xlsx_sheet *sheet, int64_t row_count, odp_error *err)
{
    if (row_count <= MOST_POINTS) return ODP_OK;
    return odp_fail_hint(err, ODP_USAGE, "chart totals, with GROUP BY", "%s has more than the %d rows of a chart",
                         sheet->name, MOST_POINTS);
}

static bool is_series(const xlsx_column *column)
{
    return column->has_numbers && !column->has_text && !xlsx_column_is_identifier(column);
}

static odp_status choose_columns(chart *self, odp_error *err)
{
    int count = self->sheet->column_count;
    self->category_count = count > 1;
    while (self->category_count < count && !is_series(&self->columns[self->category_count])) self->category_count++;
    for (const xlsx_column *column = self->columns + self->category_count; column < self->columns + count; column++) {
        self->series_count += is_series(column);
        self->has_thousands |= is_series(column) && column->most_digits > 3;
    }
    if (!self->series_count)
        return odp_fail_hint(err, ODP_USAGE,
                             "select names first and then amounts; a column named like a key or a year is no amount",
                             "%s has no column of amounts to chart", self->sheet->name);
    if (self->series_count <= MOST_SERIES) return ODP_OK;
    return odp_fail_hint(err, ODP_USAGE, "select fewer", "%s has more than the %d columns of amounts of a chart",
                         self->sheet->name, MOST_SERIES);
}

typedef struct area {
    int first_column, last_column, first_row, last_row;
} area;

static void add_reference(const chart *self, const char *role, const char *kind, area cells, odp_buf *out)
{
    odp_buf_printf(out, "<c:%s><c:%sRef><c:f>", role, kind);
    xlsx_add_sheet_prefix(self->sheet->name, out);
    odp_buf_printf(out, "$%s$%d", xlsx_column_letters(cells.first_column).text, cells.first_row);
    if (cells.last_row > cells.first_row || cells.last_column > cells.first_column)
        odp_buf_printf(out, ":$%s$%d", xlsx_column_letters(cells.last_column).text, cells.last_row);
    odp_buf_printf(out, "</c:f></c:%sRef></c:%s>", kind, role);
}

/* A column that is the same in every row, such as a currency, would only crowd the axis. */
static void add_categories(const chart *self, odp_buf *out)
{
    area names = {0, self->category_count - 1, 2, self->sheet->row_count + 1};
    while (names.last_column > 0 && !self->columns[names.last_column].varies) names.last_column--;
    while (names.first_column < names.last_column && !self->columns[names.first_column].varies) names.first_column++;
    const char *kind = self->columns[names.first_column].has_text ? "str" : "num";
    add_reference(self, "cat", names.first_column < names.last_column ? "multiLvlStr" : kind, names, out);
}

static void add_series(const chart *self, int index, int column, odp_buf *out)
{
    static const char *const colours[] = {"2F5D9B", "E08A2E", "4C9A6A", "B5473F", "7B64A8", "3FA7B8", "8C8C8C"};
    bool is_line = self->kind == EXPORT_LINE_CHART;
    int last_row = self->sheet->row_count + 1;
    odp_buf_printf(out, "<c:ser><c:idx val=\"%d\"/><c:order val=\"%d\"/>", index, index);
    add_reference(self, "tx", "str", (area){column, column, 1, 1}, out);
    odp_buf_printf(out, "<c:spPr>%s<a:solidFill><a:srgbClr val=\"%s\"/></a:solidFill>%s</c:spPr>",
                   is_line ? "<a:ln w=\"28575\">" : "", colours[index % ODP_COUNT(colours)], is_line ? "</a:ln>" : "");
    if (!is_line) odp_buf_puts(out, "<c:invertIfNegative val=\"0\"/>");
    if (is_line && self->sheet->row_count > 1) odp_buf_puts(out, "<c:marker><c:symbol val=\"none\"/></c:marker>");
    if (self->category_count) add_categories(self, out);
    add_reference(self, "val", "num", (area){column, column, 2, last_row}, out);
    odp_buf_puts(out, is_line ? "<c:smooth val=\"0\"/></c:ser>" : "</c:ser>");
}

static void add_plot(const chart *self, odp_buf *out)
{
    bool is_line = self->kind == EXPORT_LINE_CHART;
    if (is_line)
        odp_buf_puts(out, "<c:lineChart><c:grouping val=\"standard\"/>");
    else
        odp_buf_printf(out, "<c:barChart><c:barDir val=\"%s\"/><c:grouping val=\"clustered\"/>",
                       self->kind == EXPORT_BAR_CHART ? "bar" : "col");
    odp_buf_puts(out, "<c:varyColors val=\"0\"/>");
    for (int column = self->category_count, index = 0; column < self->sheet->column_count; column++)
        if (is_series(&self->columns[column])) add_series(self, index++, column, out);
    odp_buf_printf(out, "%s<c:axId val=\"1\"/><c:axId val=\"2\"/></c:%sChart>",
                   is_line ? "<c:marker val=\"1\"/>" : "<c:gapWidth val=\"60\"/>", is_line ? "line" : "bar");
}

/* Bars run from the top down, as the rows do. Names stay at the edge, clear of negative amounts. */
static void add_axes(const chart *self, odp_buf *out)
{
    static const char slanted[] = "<c:txPr><a:bodyPr rot=\"-2700000\"/><a:p><a:pPr><a:defRPr/></a:pPr></a:p></c:txPr>";
    bool is_bar = self->kind == EXPORT_BAR_CHART;
    bool is_crowded = !is_bar && self->sheet->row_count > MOST_LEVEL_NAMES;
    odp_buf_printf(out,
                   "<c:catAx><c:axId val=\"1\"/><c:scaling><c:orientation val=\"%s\"/></c:scaling><c:delete val=\"0\"/>"
                   "<c:axPos val=\"%s\"/><c:numFmt formatCode=\"General\" sourceLinked=\"1\"/>"
                   "<c:majorTickMark val=\"none\"/><c:minorTickMark val=\"none\"/><c:tickLblPos val=\"low\"/>%s"
                   "<c:crossAx val=\"2\"/><c:crosses val=\"autoZero\"/><c:auto val=\"0\"/>"
                   "<c:noMultiLvlLbl val=\"0\"/></c:catAx>",
                   is_bar ? "maxMin" : "minMax", is_bar ? "l" : "b", is_crowded ? slanted : "");
    odp_buf_printf(out,
                   "<c:valAx><c:axId val=\"2\"/><c:scaling><c:orientation val=\"minMax\"/></c:scaling>"
                   "<c:delete val=\"0\"/><c:axPos val=\"%s\"/><c:majorGridlines>" GREY_LINE "</c:majorGridlines>"
                   "<c:numFmt formatCode=\"%s\" sourceLinked=\"0\"/><c:majorTickMark val=\"none\"/>"
                   "<c:minorTickMark val=\"none\"/><c:tickLblPos val=\"nextTo\"/>" GREY_LINE "<c:crossAx val=\"1\"/>"
                   "<c:crosses val=\"%s\"/><c:crossBetween val=\"between\"/></c:valAx>",
                   is_bar ? "b" : "l", self->has_thousands ? "#,##0" : "General", is_bar ? "max" : "autoZero");
}

static void spell_chart(const chart *self, odp_buf *out)
{
    const char *title = self->title;
    if (!title && self->series_count == 1) title = self->columns[self->category_count].heading;
    odp_buf_puts(out, XLSX_PROLOG "<c:chartSpace " CHART_NAMESPACES "><c:roundedCorners val=\"0\"/><c:chart>");
    if (title) {
        odp_buf_puts(out, "<c:title><c:tx><c:rich><a:bodyPr/><a:p><a:r><a:rPr sz=\"1200\" b=\"1\"/><a:t>");
        xlsx_escape(title, strlen(title), out);
        odp_buf_puts(out, "</a:t></a:r></a:p></c:rich></c:tx><c:overlay val=\"0\"/></c:title>");
    }
    odp_buf_printf(out, "<c:autoTitleDeleted val=\"%d\"/><c:plotArea><c:layout/>", !title);
    add_plot(self, out);
    add_axes(self, out);
    odp_buf_puts(out, "</c:plotArea>");
    if (self->title || self->series_count > 1)
        odp_buf_puts(out, "<c:legend><c:legendPos val=\"b\"/><c:overlay val=\"0\"/></c:legend>");
    odp_buf_puts(out, "<c:plotVisOnly val=\"1\"/><c:dispBlanksAs val=\"gap\"/></c:chart><c:spPr><a:solidFill>"
                      "<a:srgbClr val=\"FFFFFF\"/></a:solidFill></c:spPr></c:chartSpace>");
}

/* Tied to one cell, the chart keeps its size when a filter hides rows. */
static void spell_drawing(const chart *self, odp_buf *out)
{
    int64_t height = self->kind == EXPORT_BAR_CHART ? (int64_t)self->sheet->row_count * BAR_EMU + HEIGHT_EMU / 3 : 0;
    height = height < HEIGHT_EMU ? HEIGHT_EMU : height > MOST_HEIGHT_EMU ? MOST_HEIGHT_EMU : height;
    odp_buf_printf(out,
                   XLSX_PROLOG "<wsDr xmlns=\"" DRAWING "spreadsheetDrawing\" " CHART_NAMESPACES "><oneCellAnchor>"
                               "<from><col>%d</col><colOff>0</colOff><row>1</row><rowOff>0</rowOff></from>"
                               "<ext cx=\"%d\" cy=\"%d\"/>",
                   self->sheet->column_count + 1, WIDTH_EMU, (int)height);
    odp_buf_puts(out, "<graphicFrame macro=\"\"><nvGraphicFramePr><cNvPr id=\"2\" name=\"Chart\"/><cNvGraphicFramePr/>"
                      "</nvGraphicFramePr><xfrm><a:off x=\"0\" y=\"0\"/><a:ext cx=\"0\" cy=\"0\"/></xfrm><a:graphic>"
                      "<a:graphicData uri=\"" DRAWING "chart\"><c:chart r:id=\"rId1\"/></a:graphicData></a:graphic>"
                      "</graphicFrame><clientData/></oneCellAnchor></wsDr>");
}

/* Points the last sheet's member that starts with `stem` to its drawing or chart. */
static odp_status add_link(xlsx_book *book, const char *stem, const char *type, odp_buf *xml, odp_error *err)
{
    char target[64];
    snprintf(target, sizeof target, "../%ss/%s%d.xml", type, type, book->sheet_count);
    xlsx_begin_relations(xml);
    xlsx_add_relation(1, type, target, xml);
    xlsx_end_relations(xml);
    return xlsx_book_add_member(book, stem, ".xml.rels", xml, err);
}

static odp_status add_members(xlsx_book *book, const chart *self, odp_buf *xml, odp_error *err)
{
    ODP_TRY(add_link(book, "xl/worksheets/_rels/sheet", "drawing", xml, err));
    ODP_TRY(add_link(book, "xl/drawings/_rels/drawing", "chart", xml, err));
    spell_drawing(self, xml);
    ODP_TRY(xlsx_book_add_member(book, "xl/drawings/drawing", ".xml", xml, err));
    spell_chart(self, xml);
    return xlsx_book_add_member(book, "xl/charts/chart", ".xml", xml, err);
}

odp_status xlsx_write_chart(xlsx_book *book, const xlsx_column *columns, odp_error *err)
{
    const xlsx_sheet *sheet = &book->sheets[book->sheet_count - 1];
    const export_part *part = &book->parts[sheet->part];
    chart self = {.kind = part->chart, .title = part->title, .sheet = sheet, .columns = columns};
    odp_buf xml = {0};
    ODP_TRY(choose_columns(&self, err));
    odp_status rc = add_members(book, &self, &xml, err);
    odp_buf_free(&xml);
    return rc;
}
