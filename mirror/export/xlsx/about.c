#include "export/xlsx/about.h"

#include "export/xlsx/cell.h"
#include "export/xlsx/sheet.h"

enum {
    COLUMNS = EXPORT_MOST_FACTS,
    SQL_COLUMN = 2,
    NARROWEST = 10,
    WIDEST = 45,
    LINE_BYTES = 90, /* of SQL that fit across its cell */
    MOST_LINES = 25, /* that a row can be made high enough for */
    LINE_POINTS = 15,
};

typedef struct page {
    export_facts facts;
    odp_buf rows;
    odp_buf cells; /* of the row that is being made */
    odp_buf merges;
    uint64_t stamp; /* of the workbook, with the facts that do not tell the time */
    int row_count;
    int widths[COLUMNS];
} page;

/* Spreadsheets fit no row to a merged cell, so such a row says how many lines it has. */
static void end_row(page *self, int merged_from, int lines)
{
    int row = ++self->row_count;
    odp_buf_printf(&self->rows, "<row r=\"%d\"", row);
    if (lines > 1) odp_buf_printf(&self->rows, " ht=\"%d\" customHeight=\"1\"", lines * LINE_POINTS);
    odp_buf_byte(&self->rows, '>');
    xlsx_add_addressed(&self->cells, row, &self->rows);
    odp_buf_puts(&self->rows, "</row>");
    self->cells.size = 0;
    if (merged_from)
        odp_buf_printf(&self->merges, "<mergeCell ref=\"%s%d:%s%d\"/>", xlsx_column_letters(merged_from).text, row,
                       xlsx_column_letters(COLUMNS - 1).text, row);
}

/* The size of as much as `most` bytes allow, without cutting a character. */
static size_t whole_characters(const char *text, size_t most)
{
    size_t size = strnlen(text, most);
    for (int i = 0; i < 3 && size > 1 && (text[size] & 0xC0) == 0x80; i++) size--;
    return size;
}

static void add_fact(page *self, int column, export_fact fact, xlsx_style style)
{
    int width = 0;
    if (fact.is_count) {
        char digits[24];
        sqlite3_snprintf(sizeof digits, digits, "%lld", (long long)fact.count);
        xlsx_add_number_cell(digits, strlen(digits), XLSX_COUNT, &self->cells);
        width = (int)strlen(digits) * 4 / 3;
    } else if (fact.text && (*fact.text || style == XLSX_HEADING)) {
        size_t size = whole_characters(fact.text, XLSX_MOST_CHARACTERS);
        width = xlsx_add_text_cell(fact.text, size, (int)style, &self->cells).width;
    } else {
        odp_buf_puts(&self->cells, XLSX_EMPTY_CELL);
    }
    width += width / 8;
    if (width > self->widths[column]) self->widths[column] = width < WIDEST ? width : WIDEST;
}

/* Ends the row with text across the remaining columns. What is too much for one row goes on in the next. */
static void add_long_text(page *self, int column, const char *text)
{
    for (;;) {
        const char *at = text;
        int lines = 0;
        for (; *at && lines < MOST_LINES; lines++) {
            size_t size = whole_characters(at, LINE_BYTES);
            const char *line_end = memchr(at, '\n', size);
            at = line_end ? line_end + 1 : at + size;
        }
        xlsx_add_text_cell(text, (size_t)(at - text), XLSX_PARAGRAPH, &self->cells);
        end_row(self, column, lines);
        if (!*at) return;
        text = at;
        for (int i = 0; i < column; i++) odp_buf_puts(&self->cells, XLSX_EMPTY_CELL);
    }
}

static void add_heading(export_facts *facts, const char *const *names)
{
    page *self = (page *)facts;
    self->row_count++;
    for (int i = 0; i < COLUMNS; i++) add_fact(self, i, (export_fact){.text = *names ? *names++ : ""}, XLSX_HEADING);
    end_row(self, 0, 1);
}

static void add_line(export_facts *facts, const export_fact *line, int count)
{
    page *self = (page *)facts;
    for (const export_fact *fact = line; fact < line + count; fact++)
        if (!fact->tells_time)
            self->stamp = fact->text ? odp_hash_bytes(self->stamp, fact->text, strlen(fact->text))
                                     : odp_hash_word(self->stamp, (uint64_t)fact->count);
    bool ends_in_text = count <= SQL_COLUMN + 1 && !line[count - 1].is_count && line[count - 1].text;
    for (int i = 0; i < count - ends_in_text; i++) add_fact(self, i, line[i], i ? XLSX_PARAGRAPH : XLSX_CAPTION);
    if (ends_in_text)
        add_long_text(self, count - 1, line[count - 1].text);
    else
        end_row(self, 0, 1);
}

static void list_sheets(page *self, const xlsx_book *book)
{
    add_heading(&self->facts, (const char *const[]){"Sheet", "Rows", "Table or SQL", NULL});
    for (const xlsx_sheet *sheet = book->sheets; sheet < book->sheets + book->sheet_count; sheet++) {
        const export_part *part = &book->parts[sheet->part];
        bool goes_on = sheet > book->sheets && sheet[-1].part == sheet->part;
        export_fact line[] = {{.text = sheet->name},
                              {.is_count = true, .count = sheet->row_count},
                              {.text = goes_on     ? "continues the sheet before it"
                                       : part->sql ? part->sql
                                                   : part->table}};
        add_line(&self->facts, line, ODP_COUNT(line));
    }
}

static void spell_sheet(const page *self, odp_buf *out)
{
    xlsx_begin_worksheet(true, out);
    odp_buf_printf(out,
                   "<dimension ref=\"A1:%s%d\"/><sheetViews><sheetView showGridLines=\"0\" workbookViewId=\"0\"/>"
                   "</sheetViews><cols>",
                   xlsx_column_letters(COLUMNS - 1).text, self->row_count);
    for (int i = 0; i < COLUMNS; i++)
        xlsx_add_column_width(i, (self->widths[i] < NARROWEST ? NARROWEST : self->widths[i]) + 2, out);
    odp_buf_puts(out, "</cols><sheetData>");
    odp_buf_add(out, self->rows.data, self->rows.size);
    odp_buf_puts(out, "</sheetData>");
    if (self->merges.size)
        odp_buf_printf(out, "<mergeCells>%.*s</mergeCells>", (int)self->merges.size, self->merges.data);
    xlsx_add_page_setup(true, out);
    odp_buf_printf(out, "<ignoredErrors><ignoredError sqref=\"A1:%s%d\" numberStoredAsText=\"1\"/></ignoredErrors>",
                   xlsx_column_letters(COLUMNS - 1).text, self->row_count);
    odp_buf_puts(out, "</worksheet>");
    out->failed |= self->rows.failed || self->merges.failed;
}

odp_status xlsx_write_about(xlsx_book *book, export_about *about, odp_error *err)
{
    static const char title[] = "About this workbook";
    page self = {.facts = {add_heading, add_line}, .stamp = *xlsx_package_stamp(book->package)};
    odp_buf xml = {0};
    xlsx_sheet *sheet;
    xlsx_add_text_cell(title, strlen(title), XLSX_TITLE, &self.cells);
    end_row(&self, 0, 1);
    odp_status rc = about->tell(about, book->parts, book->part_count, &self.facts, err);
    list_sheets(&self, book);
    spell_sheet(&self, &xml);
    if (rc == ODP_OK) rc = xlsx_book_add_sheet(book, true, &sheet, err);
    if (rc == ODP_OK) rc = xlsx_book_add_member(book, "xl/worksheets/sheet", ".xml", &xml, err);
    *xlsx_package_stamp(book->package) = self.stamp;
    odp_buf_free(&self.rows);
    odp_buf_free(&self.cells);
    odp_buf_free(&self.merges);
    odp_buf_free(&xml);
    return rc;
}
