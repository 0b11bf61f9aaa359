/* cells.h - one column of a row group while its rows arrive: each value once, and a code per row. */
#pragma once

#include "core/batch.h"

enum { PARQUET_GROUP_ROWS = 63 * ODP_BATCH_ROWS }; /* so that codes fit in 16 bits */

/* Starts zeroed. A code is 0 for NULL, or else an index into `values` plus 1. */
typedef struct parquet_cells {
    odp_value *values; /* ODP_BIG_DECIMAL or what SQL sees, all in use */
    size_t value_count;
    size_t row_count;
    uint16_t *codes; /* NULL while every row has `only_code` */
    uint16_t only_code;

    size_t value_capacity;
    size_t code_capacity;
    uint16_t *slots; /* hash table of codes */
    size_t slot_count;
} parquet_cells;

/* Copies bytes into `arena`. False if out of memory. */
bool parquet_cells_add(parquet_cells *cells, const odp_column *column, int row_count, odp_arena *arena);
/* The memory that it holds outside the arena. */
size_t parquet_cells_bytes(const parquet_cells *cells);
/* Leaves it zeroed. */
void parquet_cells_free(parquet_cells *cells);
