/* block_cells.h - fills columns of a result's batch from the blocks of one compressed table, with what SQL would show
 * of them, but with every digit of a long amount. It is told the rows one by one, and copies those of a block together,
 * by their codes. */
#pragma once

#include "core/batch.h"
#include "export/query/narrow.h"

typedef struct export_block_cells export_block_cells;

/* Listens to one table of the narrow statement, for the columns of the batch that lie in it. NULL if out of memory. */
export_block_cells *export_block_cells_new(odp_batch *batch, const export_narrow *narrow, int table);
/* Due before the narrow statement is finalized. Accepts NULL. */
void export_block_cells_free(export_block_cells *cells);

/* Whether the statement has told of just one row since the last was taken. */
bool export_block_cells_has_row(const export_block_cells *cells);
/* Makes that the source of the batch's next row. */
odp_status export_block_cells_take(export_block_cells *cells, odp_error *err);
/* Sets the columns, which last until the statement moves on. Running out of memory shows when it is sealed. */
void export_block_cells_finish(export_block_cells *cells);
