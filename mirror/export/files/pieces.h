/* pieces.h - cuts a stream into pieces of so many rows.
 *
 *     export_pieces pieces = export_pieces_of(rows, 1000);
 *     job.rows = &pieces.stream;
 *     while ((rc = export_pieces_advance(&pieces, &has_rows, err)) == ODP_OK && has_rows) ... export_run(...);
 *     export_pieces_free(&pieces);
 */
#pragma once

#include "core/batch.h"

typedef struct export_pieces {
    odp_stream stream; /* the rows of the current piece; not to be closed */
    int64_t row_count; /* that it has yielded of this piece */

    odp_stream *source;
    int64_t limit;
    odp_row next; /* the first row that was not yet yielded, if its batch was read */
    bool has_ended;
    odp_batch *part;
} export_pieces;

/* Borrows `rows`. `limit` is at least 1; INT64_MAX gives one piece. */
export_pieces export_pieces_of(odp_stream *rows, int64_t limit);
/* Starts the next piece, also the first. It is empty, and *has_rows false, if no row is left. */
odp_status export_pieces_advance(export_pieces *pieces, bool *has_rows, odp_error *err);
void export_pieces_free(export_pieces *pieces);
