/* cell.h - what a value becomes in Excel, whose numbers have 15 digits and whose calendar starts in 1900. A cell is
 * written without its address, so that the same value is the same text in every row. */
#pragma once

#include "core/value.h"
#include "export/xlsx/column.h"
#include "export/xlsx/xml.h"

#define XLSX_EMPTY_CELL "<c/>"

enum { XLSX_MOST_CHARACTERS = 32767 };

typedef enum xlsx_outcome {
    XLSX_WRITTEN,
    XLSX_DEMOTED, /* a number, date or time that only text can hold */
    XLSX_TOO_LONG,
} xlsx_outcome;

/* Appends the cell, and tells the column of it. `scratch` is overwritten. */
xlsx_outcome xlsx_add_cell(xlsx_column *column, const odp_value *value, xlsx_styles *styles, odp_buf *scratch,
                           odp_buf *out);
xlsx_extent xlsx_add_text_cell(const char *text, size_t size, int style, odp_buf *out);
void xlsx_add_number_cell(const char *digits, size_t size, int style, odp_buf *out);
/* Appends a row's cells with their addresses, leaving out the empty ones. Rows count from 1. */
void xlsx_add_addressed(const odp_buf *cells, int row, odp_buf *out);
