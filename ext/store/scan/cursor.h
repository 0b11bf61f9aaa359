/* cursor.h - finds the rows of a compressed table that may pass a scan's terms, block by block, in key order
 * or, where the plan says so, against it. */
#pragma once

#include "store/scan/joinindex.h"
#include "store/scan/keyspan.h"

/* What the cursors on one table share. Start with the cache's table and the hasher's db set, and the rest zeroed. */
typedef struct odp_scanned {
    odp_cache cache;
    odp_equality_hasher hasher;
    odp_joinindex *indexes;
} odp_scanned;

/* Start with `scanned` set and the rest zeroed. */
typedef struct odp_cursor {
    odp_scanned *scanned;
    odp_terms terms;

    /* The current block, and those of its rows that were found. There are none after the last block. */
    odp_block_place place;
    odp_cached *block; /* NULL until a column is needed */
    int found_count;
    uint16_t found[ODP_BATCH_ROWS];

    bool needs_sorting; /* the rows do not come in the order that the plan promised */

    odp_keyspan span;
    bool is_backwards;
    sqlite3_stmt *ranges[2]; /* forwards and backwards */
    bool span_is_done;
    odp_joinindex *index; /* that counts this scan, or that it follows */
    bool follows_index;
    uint32_t first_link, link;
    int64_t scans, blocks_in_scan;
} odp_cursor;

/* Both move to the next block with found rows. Start takes the arguments of the terms that have been parsed. */
odp_status odp_cursor_start(odp_cursor *cursor, sqlite3_value **arguments, odp_error *err);
odp_status odp_cursor_next_block(odp_cursor *cursor, odp_error *err);
/* Goes back to the first, with the same arguments. */
odp_status odp_cursor_rewind(odp_cursor *cursor, odp_error *err);
/* Sets cursor->block->columns[column], with its codes. */
odp_status odp_cursor_column(odp_cursor *cursor, int column, odp_error *err);

/* Lets go of the file. The cursor can be started again. */
void odp_cursor_stop(odp_cursor *cursor);
void odp_cursor_free(odp_cursor *cursor);

static inline int64_t odp_rowid_of(int64_t block_id, int row)
{
    return (int64_t)((uint64_t)block_id * ODP_BATCH_ROWS + (uint64_t)row);
}
