#include "export/xlsx/book.h"

#include <stdio.h>

#include "export/unicode.h"
#include "export/xlsx/xml.h"

#define OFFICE_TYPE "application/vnd.openxmlformats-officedocument."

enum { LONGEST_NAME = 31 }; /* in UTF-16 */

odp_status xlsx_book_add_part(xlsx_book *book, const export_part *part, odp_error *err)
{
    if (!odp_grow(&book->parts, &book->part_capacity, (size_t)book->part_count + 1, sizeof *book->parts))
        return odp_fail_memory(err);
    book->parts[book->part_count++] = (export_part){.title = odp_arena_text(&book->arena, part->title),
                                                    .table = odp_arena_text(&book->arena, part->table),
                                                    .sql = odp_arena_text(&book->arena, part->sql),
                                                    .chart = part->chart};
    return book->arena.failed ? odp_fail_memory(err) : ODP_OK;
}

static bool is_same_name(const char *a, const char *b)
{
    const char *a_end = a + strlen(a);
    const char *b_end = b + strlen(b);
    while (a < a_end && b < b_end)
        if (utf8proc_toupper(export_next_character(&a, a_end)) != utf8proc_toupper(export_next_character(&b, b_end)))
            return false;
    return a == a_end && b == b_end;
}

/* Excel keeps History for itself. */
static bool is_taken(const xlsx_book *book, const char *name)
{
    for (int i = 0; i < book->sheet_count; i++)
        if (is_same_name(name, book->sheets[i].name)) return true;
    return is_same_name(name, XLSX_ABOUT) || is_same_name(name, "History");
}

static bool may_be_in_name(int32_t character)
{
    if (character < ' ' || character == 0xFFFE || character == 0xFFFF) return false;
    return character >= 0x80 || !strchr("\\/?*[]:", character);
}

static void spell_name(const char *title, const char *suffix, odp_buf *name)
{
    int room = LONGEST_NAME - (int)strlen(suffix);
    name->size = 0;
    for (const char *at = title, *end = title + strlen(title); at < end;) {
        const char *start = at;
        int32_t character = export_next_character(&at, end);
        room -= character > 0xFFFF ? 2 : 1;
        if (room < 0) break;
        if (may_be_in_name(character))
            odp_buf_add(name, start, (size_t)(at - start));
        else
            odp_buf_byte(name, '_');
    }
    odp_buf_puts(name, suffix);
    if (name->failed) return;
    if (name->data[0] == '\'') name->data[0] = '_';
    if (name->data[name->size - 1] == '\'') name->data[name->size - 1] = '_';
}

static const char *choose_name(xlsx_book *book)
{
    const char *title = book->parts[book->part_count - 1].title;
    odp_buf name = {0};
    char suffix[16] = "";
    for (int number = 2;; number++) {
        spell_name(title && *title ? title : "Result", suffix, &name);
        if (name.failed || !is_taken(book, odp_buf_text(&name))) break;
        snprintf(suffix, sizeof suffix, " (%d)", number);
    }
    const char *chosen = name.failed ? NULL : odp_arena_text(&book->arena, odp_buf_text(&name));
    odp_buf_free(&name);
    return chosen;
}

odp_status xlsx_book_add_sheet(xlsx_book *book, bool is_about, xlsx_sheet **sheet, odp_error *err)
{
    const char *name = is_about ? XLSX_ABOUT : choose_name(book);
    if (!name || !odp_grow(&book->sheets, &book->sheet_capacity, (size_t)book->sheet_count + 1, sizeof **sheet))
        return odp_fail_memory(err);
    *sheet = &book->sheets[book->sheet_count++];
    **sheet = (xlsx_sheet){.name = name, .part = book->part_count - 1};
    return ODP_OK;
}

odp_status xlsx_book_add_member(xlsx_book *book, const char *stem, const char *ending, odp_buf *head, odp_error *err)
{
    char name[64];
    snprintf(name, sizeof name, "%s%d%s", stem, book->sheet_count, ending);
    return xlsx_package_add(book->package, name, head, err);
}

static void begin_defined_name(const xlsx_book *book, int sheet, const char *name, bool is_hidden, odp_buf *out)
{
    odp_buf_printf(out, "<definedName name=\"_xlnm.%s\" localSheetId=\"%d\"%s>", name, sheet,
                   is_hidden ? " hidden=\"1\"" : "");
    xlsx_add_sheet_prefix(book->sheets[sheet].name, out);
}

static void spell_workbook(const xlsx_book *book, odp_buf *out)
{
    odp_buf_puts(out, XLSX_PROLOG "<workbook " XLSX_NAMESPACES "><bookViews><workbookView/></bookViews><sheets>");
    for (int i = 0; i < book->sheet_count; i++) {
        odp_buf_puts(out, "<sheet name=\"");
        xlsx_escape(book->sheets[i].name, strlen(book->sheets[i].name), out);
        odp_buf_printf(out, "\" sheetId=\"%d\" r:id=\"rId%d\"/>", i + 1, i + 1);
    }
    odp_buf_puts(out, "</sheets><definedNames>");
    for (int i = 0; i < book->sheet_count; i++) {
        const xlsx_sheet *sheet = &book->sheets[i];
        if (!sheet->column_count) continue;
        begin_defined_name(book, i, "_FilterDatabase", true, out);
        odp_buf_printf(out, "$A$1:$%s$%d</definedName>", xlsx_column_letters(sheet->column_count - 1).text,
                       sheet->row_count + 1);
        begin_defined_name(book, i, "Print_Titles", false, out);
        odp_buf_puts(out, "$1:$1</definedName>");
    }
    odp_buf_puts(out, "</definedNames></workbook>");
}

static void spell_workbook_relations(const xlsx_book *book, odp_buf *out)
{
    xlsx_begin_relations(out);
    for (int number = 1; number <= book->sheet_count; number++) {
        char target[48];
        snprintf(target, sizeof target, "worksheets/sheet%d.xml", number);
        xlsx_add_relation(number, "worksheet", target, out);
    }
    xlsx_add_relation(book->sheet_count + 1, "styles", "styles.xml", out);
    xlsx_end_relations(out);
}

static void add_type(const char *stem, int number, const char *type, odp_buf *out)
{
    odp_buf_printf(out, "<Override PartName=\"/xl/%s%.0d.xml\" ContentType=\"" OFFICE_TYPE "%s+xml\"/>", stem, number,
                   type);
}

static void spell_types(const xlsx_book *book, odp_buf *out)
{
    odp_buf_puts(
        out, XLSX_PROLOG
        "<Types xmlns=\"" XLSX_SCHEMAS "package/2006/content-types\">"
        "<Default Extension=\"rels\" ContentType=\"application/vnd.openxmlformats-package.relationships+xml\"/>"
        "<Default Extension=\"xml\" ContentType=\"application/xml\"/>");
    add_type("workbook", 0, "spreadsheetml.sheet.main", out);
    add_type("styles", 0, "spreadsheetml.styles", out);
    for (int number = 1; number <= book->sheet_count; number++) {
        add_type("worksheets/sheet", number, "spreadsheetml.worksheet", out);
        if (!book->sheets[number - 1].has_chart) continue;
        add_type("drawings/drawing", number, "drawing", out);
        add_type("charts/chart", number, "drawingml.chart", out);
    }
    odp_buf_puts(out, "</Types>");
}

static odp_status add_lists(const xlsx_book *book, odp_buf *xml, odp_error *err)
{
    ODP_TRY(xlsx_styles_write(&book->styles, xml, err));
    ODP_TRY(xlsx_package_add(book->package, "xl/styles.xml", xml, err));
    spell_workbook(book, xml);
    ODP_TRY(xlsx_package_add(book->package, "xl/workbook.xml", xml, err));
    spell_workbook_relations(book, xml);
    ODP_TRY(xlsx_package_add(book->package, "xl/_rels/workbook.xml.rels", xml, err));
    xlsx_begin_relations(xml);
    xlsx_add_relation(1, "officeDocument", "xl/workbook.xml", xml);
    xlsx_end_relations(xml);
    ODP_TRY(xlsx_package_add(book->package, "_rels/.rels", xml, err));
    spell_types(book, xml);
    return xlsx_package_add(book->package, "[Content_Types].xml", xml, err);
}

odp_status xlsx_book_finish(xlsx_book *book, odp_error *err)
{
    odp_buf xml = {0};
    odp_status rc = add_lists(book, &xml, err);
    odp_buf_free(&xml);
    return rc == ODP_OK ? xlsx_package_finish(book->package, err) : rc;
}

void xlsx_book_free(xlsx_book *book)
{
    xlsx_package_close(book->package);
    xlsx_styles_free(&book->styles);
    odp_free(book->sheets);
    odp_free(book->parts);
    odp_arena_free(&book->arena);
}
