/* row_plan.h - how to write the rows of one batch as text. Each value that the batch lists is spelled once. All that
 * is the same in every row, constant columns included, is joined into runs, so a row costs two copies per column that
 * varies. */
#pragma once

#include "core/batch.h"

/* The owner sets the first four members. */
typedef struct export_row_plan {
    void *context;
    /* Appends what comes before each cell of a column. May be NULL. */
    void (*lead)(void *context, int column, odp_buf *out);
    /* Appends one of the column's `values`, and returns whether rows should count it. */
    bool (*cell)(void *context, int column, const odp_value *value, odp_buf *out);
    const char *row_end;

    odp_buf text;
    struct export_span *values;
    size_t value_count;
    size_t value_capacity;
    struct export_varying_column *columns;
    int column_count;
    size_t column_capacity;
    size_t last_run_start;
    size_t longest_row_bytes;
    int counted_constants;
} export_row_plan;

/* Plans the first `column_count` columns. The plan serves for as long as the batch is valid. */
odp_status export_row_plan_make(export_row_plan *plan, const odp_batch *batch, int column_count, odp_error *err);
/* Appends a row, and returns how many of its cells count. */
int export_row_plan_write(const export_row_plan *plan, int row, odp_buf *out);
void export_row_plan_free(export_row_plan *plan);
