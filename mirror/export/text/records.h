/* records.h - the engine of the formats that write a row as its cells with fixed text around them. */
#pragma once

#include "export/export.h"

typedef struct export_syntax {
    const char *first_row_start;
    const char *row_start;
    const char *row_end;
    /* Appends what comes before each cell of a column, such as a comma and its name. */
    void (*lead)(const export_job *job, int column, odp_buf *out);
    /* Appends a cell, and returns whether it had to be guarded. The same value must give the same result. */
    bool (*cell)(const export_job *job, const odp_field *field, const odp_value *value, odp_buf *out);
} export_syntax;

/* Writes `header`, all rows and `footer`. Nothing is written if the first rows cannot be read. Frees `header`. */
odp_status export_records(export_job *job, const export_syntax *syntax, odp_buf *header, const char *footer,
                          odp_error *err);
