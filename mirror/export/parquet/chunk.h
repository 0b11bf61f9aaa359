/* chunk.h - one column of a row group as Parquet's pages: perhaps a dictionary, then one page of data. */
#pragma once

#include "export/parquet/cells.h"
#include "export/parquet/codec.h"
#include "export/parquet/type.h"

/* Large, so allocate it. Starts zeroed but for its codec, and serves for one chunk after another. */
typedef struct parquet_chunk {
    export_codec codec;
    odp_buf pages;              /* the result */
    int64_t uncompressed_bytes; /* of those */
    size_t type_at;             /* where in the footer the chunk's physical type stands */

    odp_value stored[PARQUET_GROUP_ROWS];
    uint16_t levels[PARQUET_GROUP_ROWS];  /* per row, 0 for NULL and else 1 */
    uint16_t indexes[PARQUET_GROUP_ROWS]; /* into `stored`, per row that is not NULL */
    size_t index_count;
    size_t dictionary_bytes; /* of `pages` */
    odp_arena arena;
    odp_buf page;
    odp_buf compressed;
} parquet_chunk;

/* Makes the pages, which are to stand at `offset` in the file, and appends their ColumnChunk to `footer`. */
odp_status parquet_chunk_encode(parquet_chunk *chunk, parquet_type *type, const parquet_cells *cells, int64_t offset,
                                odp_buf *footer, odp_error *err);
/* Accepts NULL. */
void parquet_chunk_free(parquet_chunk *chunk);
