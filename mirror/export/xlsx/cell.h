/* cell.h - what a value becomes in Excel, whose numbers have 15 digits and whose calendar starts in 1900. */
#pragma once

#include "core/schema.h"
#include "core/value.h"

enum { XLSX_MOST_CHARACTERS = 32767, XLSX_MOST_DECIMALS = 30 };

typedef enum xlsx_style {
    XLSX_EMPTY,
    XLSX_TEXT,
    XLSX_BOOLEAN,
    XLSX_GENERAL,
    XLSX_DATE,
    XLSX_TIME,
    XLSX_TIMESTAMP,
    XLSX_MILLISECONDS,
    XLSX_FIXED, /* plus the number of decimals */
    XLSX_STYLES = XLSX_FIXED + XLSX_MOST_DECIMALS + 1,
} xlsx_style;

typedef struct xlsx_cell {
    int style;
    double number;
    size_t text_at;  /* where its text, escaped and ended by a NUL, starts in the buffer */
    bool is_demoted; /* a number, date or time that only text can hold */
    bool is_rounded; /* floating point that loses its last digit */
    bool is_too_long;
} xlsx_cell;

/* Any text is appended to `texts`. */
xlsx_cell xlsx_cell_of(const odp_field *field, const odp_value *value, odp_buf *texts);
xlsx_cell xlsx_text_cell(const char *text, size_t size, odp_buf *texts);
