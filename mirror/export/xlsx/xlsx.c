/* xlsx.c - an Excel workbook. In its constant-memory mode libxlsxwriter keeps one row, and the rest in temporary files.
 */
#include <xlsxwriter.h>

#include "export/files/staged.h"
#include "export/spell.h"
#include "export/xlsx/cell.h"
#include "export/xlsx/check.h"

enum { SHEET_ROWS = 1048576, NARROWEST = 10, WIDEST = 50, MARGIN = 2 };

/* Leaves room for one more row below 4 GB, past which a sheet would need ZIP64, which not every spreadsheet reads. */
static const int64_t sheet_bytes = INT64_C(3500000000);

typedef struct book {
    export_job *job;
    const odp_schema *schema;
    lxw_workbook *workbook;
    lxw_worksheet *sheet;
    int sheet_count;
    lxw_row_t next_row; /* in the sheet */
    int64_t row_count;
    lxw_format *heading;
    lxw_format *formats[XLSX_STYLES];

    /* Each value that the batch lists, column by column. */
    xlsx_cell *cells;
    size_t cell_capacity;
    odp_buf texts;
} book;

static odp_status check(lxw_error code, odp_error *err)
{
    if (code == LXW_NO_ERROR) return ODP_OK;
    if (code == LXW_ERROR_MEMORY_MALLOC_FAILED) return odp_fail_memory(err);
    return odp_fail_hint(err, ODP_ERROR, "check the free space, or split it with --rows-per-file",
                         "cannot write the workbook: %s", lxw_strerror(code));
}

static odp_status cannot_stage(odp_error *err)
{
    return odp_fail_hint(err, ODP_ERROR, "free some space, also in the system's temporary folder",
                         "cannot write the workbook or its temporary files");
}

static odp_status add_formats(book *self, odp_error *err)
{
    static const char *const patterns[XLSX_FIXED] = {[XLSX_TEXT] = "@",
                                                     [XLSX_DATE] = "yyyy-mm-dd",
                                                     [XLSX_TIME] = "[hh]:mm:ss",
                                                     [XLSX_TIMESTAMP] = "yyyy-mm-dd hh:mm:ss",
                                                     [XLSX_MILLISECONDS] = "yyyy-mm-dd hh:mm:ss.000"};
    for (int style = 0; style < XLSX_STYLES; style++) {
        char fixed[XLSX_MOST_DECIMALS + sizeof "0."];
        if (style >= XLSX_FIXED) snprintf(fixed, sizeof fixed, "%.*f", style - XLSX_FIXED, 0.0);
        const char *pattern = style < XLSX_FIXED ? patterns[style] : fixed;
        if (!pattern) continue;
        self->formats[style] = workbook_add_format(self->workbook);
        if (!self->formats[style]) return odp_fail_memory(err);
        format_set_num_format(self->formats[style], pattern);
    }
    self->heading = workbook_add_format(self->workbook);
    if (!self->heading) return odp_fail_memory(err);
    format_set_bold(self->heading);
    return ODP_OK;
}

/* Excel shows #### for a number or date that is wider than its column. */
static double column_width(const odp_field *field, size_t heading_size)
{
    size_t width = (size_t)field->length;
    if (field->type == ODP_TYPE_TIMESTAMP) width = strlen("2026-01-31 13:05:09.123");
    if (field->type == ODP_TYPE_ANY || field->type == ODP_TYPE_INTEGER || field->type == ODP_TYPE_FLOAT)
        width = strlen("-123456789012345");
    if (field->type == ODP_TYPE_DECIMAL || field->type == ODP_TYPE_DIGITS)
        width = field->precision ? (size_t)field->precision : strlen("-123456789012345");
    if (width < heading_size) width = heading_size;
    return (double)(width < NARROWEST ? NARROWEST : width > WIDEST ? WIDEST : width) + MARGIN;
}

/* The library takes text between <r> and </r> for its own markup, and writes it unescaped. In two runs it is safe. */
static lxw_error write_text(lxw_worksheet *sheet, lxw_row_t row, lxw_col_t column, char *text, lxw_format *format)
{
    if (strncmp(text, "<r>", 3) != 0) return worksheet_write_string(sheet, row, column, text, format);
    lxw_rich_string_tuple *runs[] = {&(lxw_rich_string_tuple){.string = "<"},
                                     &(lxw_rich_string_tuple){.string = text + 1}, NULL};
    return worksheet_write_rich_string(sheet, row, column, runs, format);
}

static odp_status add_heading(book *self, lxw_col_t column, odp_error *err)
{
    odp_buf heading = {0};
    odp_buf escaped = {0};
    export_spell_heading(self->schema, column, self->job->labels, &heading);
    xlsx_text_cell(odp_buf_text(&heading), heading.size, &escaped);
    double width = column_width(&self->schema->fields[column], heading.size);
    lxw_error code = heading.failed || escaped.failed ? LXW_ERROR_MEMORY_MALLOC_FAILED
                                                      : write_text(self->sheet, 0, column, escaped.data, self->heading);
    if (code == LXW_NO_ERROR) code = worksheet_set_column(self->sheet, column, column, width, NULL);
    odp_buf_free(&heading);
    odp_buf_free(&escaped);
    return check(code, err);
}

static odp_status add_sheet(book *self, odp_error *err)
{
    char name[128];
    const char *title = self->job->title ? self->job->title : "";
    self->sheet_count++;
    sqlite3_snprintf(sizeof name, name, self->sheet_count == 1 ? "%!.25s" : "%!.25s (%d)", title, self->sheet_count);
    bool is_allowed = *title && sqlite3_stricmp(title, "History") != 0 && /* which Excel keeps for itself */
                      workbook_validate_sheet_name(self->workbook, name) == LXW_NO_ERROR;
    self->sheet = workbook_add_worksheet(self->workbook, is_allowed ? name : NULL);
    if (!self->sheet) return cannot_stage(err);
    self->job->added_sheets += self->sheet_count > 1;
    self->next_row = 1;
    worksheet_freeze_panes(self->sheet, 1, 0);
    for (int i = 0; i < self->schema->count; i++) ODP_TRY(add_heading(self, (lxw_col_t)i, err));
    return ODP_OK;
}

static odp_status write_cell(book *self, lxw_col_t column, const xlsx_cell *cell, odp_error *err)
{
    lxw_format *format = self->formats[cell->style];
    if (cell->is_too_long)
        return odp_fail_hint(err, ODP_ERROR, "choose another format, or shorten it with substr() in a query",
                             "%s in row %lld is longer than the %d characters of an Excel cell",
                             self->schema->fields[column].name, (long long)self->row_count, XLSX_MOST_CHARACTERS);
    self->job->cells_as_text += cell->is_demoted;
    self->job->rounded_cells += cell->is_rounded;
    switch (cell->style) {
    case XLSX_EMPTY: return ODP_OK;
    case XLSX_TEXT:
        return check(write_text(self->sheet, self->next_row, column, self->texts.data + cell->text_at, format), err);
    case XLSX_BOOLEAN:
        return check(worksheet_write_boolean(self->sheet, self->next_row, column, cell->number != 0, format), err);
    default: return check(worksheet_write_number(self->sheet, self->next_row, column, cell->number, format), err);
    }
}

static odp_status convert_values(book *self, const odp_batch *batch, odp_error *err)
{
    size_t count = 0;
    self->texts.size = 0;
    for (int i = 0; i < self->schema->count; i++) {
        const odp_column *column = &batch->columns[i];
        if (!odp_grow(&self->cells, &self->cell_capacity, count + (size_t)column->value_count, sizeof *self->cells))
            return odp_fail_memory(err);
        for (int code = 0; code < column->value_count; code++)
            self->cells[count++] = xlsx_cell_of(&self->schema->fields[i], &column->values[code], &self->texts);
    }
    return odp_buf_check(&self->texts, err);
}

static odp_status write_row(book *self, const odp_batch *batch, int row, odp_error *err)
{
    if (self->next_row == SHEET_ROWS || ftello(self->sheet->optimize_tmpfile) > sheet_bytes)
        ODP_TRY(add_sheet(self, err));
    self->row_count++;
    const xlsx_cell *values = self->cells;
    for (int i = 0; i < self->schema->count; i++) {
        ODP_TRY(write_cell(self, (lxw_col_t)i, &values[batch->columns[i].codes[row]], err));
        values += batch->columns[i].value_count;
    }
    self->next_row++;
    /* The library does not look whether its writes to temporary files succeed. */
    return ferror(self->sheet->optimize_tmpfile) ? cannot_stage(err) : ODP_OK;
}

static odp_status fill(book *self, odp_error *err)
{
    ODP_TRY(add_formats(self, err));
    ODP_TRY(add_sheet(self, err));
    for (;;) {
        const odp_batch *batch;
        ODP_TRY(self->job->rows->next(self->job->rows, &batch, err));
        if (!batch) return ODP_OK;
        ODP_TRY(convert_values(self, batch, err));
        for (int row = 0; row < batch->row_count; row++) ODP_TRY(write_row(self, batch, row, err));
    }
}

static odp_status finish(lxw_workbook *workbook, const char *path, odp_error *err)
{
    ODP_TRY(check(workbook_close(workbook), err));
    return xlsx_is_whole(path) ? ODP_OK : cannot_stage(err);
}

static odp_status build_workbook(export_job *job, const char *path, odp_error *err)
{
    book self = {.job = job, .schema = job->rows->schema};
    self.workbook = workbook_new_opt(path, &(lxw_workbook_options){.constant_memory = LXW_TRUE});
    if (!self.workbook) return odp_fail_memory(err);
    odp_status rc = fill(&self, err);
    odp_free(self.cells);
    odp_buf_free(&self.texts);
    if (rc == ODP_OK) return finish(self.workbook, path, err);
    lxw_workbook_free(self.workbook);
    return rc;
}

odp_status export_xlsx(export_job *job, odp_error *err)
{
    return export_staged(build_workbook, job, err);
}
