/* column.h - what a column's cells have shown of it, and the format and width that follow. */
#pragma once

#include "core/schema.h"
#include "export/xlsx/styles.h"

/* Starts zeroed but for its field. */
typedef struct xlsx_column {
    const odp_field *field;
    const char *heading;
    int heading_width;
    int width; /* of the cells that are not in its own style */
    bool has_text;
    bool has_numbers;

    /* Known only on a sheet with a chart. */
    uint64_t first_hash; /* of a value; 0 until there is one */
    bool varies;

    /* The numbers in its own style. */
    int style; /* 0 until the first */
    int decimals;
    int fewest_digits; /* before the point */
    int most_digits;
    bool has_negatives;
    bool has_thousands; /* that are no year */
} xlsx_column;

/* Whether its field or its name says that it identifies something, as a year, a key or a line number does. */
bool xlsx_column_is_identifier(const xlsx_column *column);
xlsx_number_format xlsx_column_format(const xlsx_column *column);
/* In digits, with its margins. Excel shows #### for a number or date that is wider than its column. */
int xlsx_column_width(const xlsx_column *column);
