/* fetch.h - reaches the stored bytes of a compressed table's blocks, through one blob handle. */
#pragma once

#include "store/codec/block.h"
#include "store/tables/shadows.h"

/* Set `table` and leave the rest zeroed. */
typedef struct odp_fetcher {
    const odp_table *table;
    sqlite3_blob *blob;
    int64_t id;
} odp_fetcher;

/* *bytes is valid until the next call. */
odp_status odp_fetcher_reach(odp_fetcher *fetcher, int64_t id, odp_block_bytes *bytes, odp_error *err);
/* Also reads the block's head, and fails unless it is the one that its range names. */
odp_status odp_fetcher_open(odp_fetcher *fetcher, odp_block_place place, odp_block *block, odp_arena *arena,
                            odp_block_bytes *bytes, odp_error *err);
/* Gives up the handle, which keeps a read transaction open. */
void odp_fetcher_rest(odp_fetcher *fetcher);
