/* sheet.h - a table as a sheet, or as several if it is too long for one. */
#pragma once

#include "export/xlsx/book.h"

/* Writes the job's present part and rows. */
odp_status xlsx_write_sheets(xlsx_book *book, export_job *job, odp_error *err);

/* What any sheet has. The start is followed by its <dimension>; the page's setup follows its cells and filter. */
void xlsx_begin_worksheet(bool fits_page, odp_buf *out);
void xlsx_add_column_width(int column, int width, odp_buf *out);
void xlsx_add_page_setup(bool is_landscape, odp_buf *out);
