/* book.h - a workbook that is being written: its sheets so far, their names, and the members that list them. */
#pragma once

#include "export/export.h"
#include "export/xlsx/package.h"
#include "export/xlsx/styles.h"

#define XLSX_ABOUT "About"

typedef struct xlsx_sheet {
    const char *name;
    int part;      /* among the book's; several sheets have the same if its rows do not fit on one */
    int row_count; /* below the heading */
    int column_count;
    bool has_chart;
} xlsx_sheet;

/* Starts zeroed but for its package. */
typedef struct xlsx_book {
    xlsx_package *package;
    xlsx_styles styles;
    xlsx_sheet *sheets;
    int sheet_count;
    size_t sheet_capacity;
    export_part *parts;
    int part_count;
    size_t part_capacity;
    odp_arena arena;
} xlsx_book;

/* Keeps a copy. */
odp_status xlsx_book_add_part(xlsx_book *book, const export_part *part, odp_error *err);
/* Adds a sheet for the last part, named as nearly like it as Excel allows and never XLSX_ABOUT; or with `is_about`,
 * that one. *sheet is valid until the next call. */
odp_status xlsx_book_add_sheet(xlsx_book *book, bool is_about, xlsx_sheet **sheet, odp_error *err);
/* Adds a member whose name has the number of the last sheet between `stem` and `ending`. */
odp_status xlsx_book_add_member(xlsx_book *book, const char *stem, const char *ending, odp_buf *head, odp_error *err);
odp_status xlsx_book_finish(xlsx_book *book, odp_error *err);
void xlsx_book_free(xlsx_book *book);
