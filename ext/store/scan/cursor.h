/* cursor.h - finds the rows of a compressed table that may pass a scan's terms, block by block, in key order or against
 * it. It keeps its place, so that lookups that come in key order search little. */
#pragma once

#include "store/scan/cache.h"
#include "store/scan/keyspan.h"

/* Start with `cache` and `hasher` set and the rest zeroed. */
typedef struct odp_cursor {
    /* The current block, and those of its rows that were found. There are none after the last block. */
    odp_open_block *open; /* NULL until the cache lacks a column */
    int number;
    int found_count;
    odp_cache *cache;
    odp_block_place place;

    odp_equality_hasher *hasher;
    int64_t *effort; /* to which it adds the prices of its work */
    bool may_return; /* to the blocks that it reads, so these are worth caching */
    bool has_jumped; /* to this block, and not just gone on to it */

    const odp_terms *terms;
    odp_keyspan span;
    bool is_backwards;
    bool span_is_done;
    int next_number;
    int last_first, last_end; /* where the last search in this block began and ended */
    uint16_t found[ODP_BATCH_ROWS];
} odp_cursor;

/* Both move to the next block with found rows. Start needs `effort`, `is_backwards`, and the span for the terms. */
odp_status odp_cursor_start(odp_cursor *cursor, const odp_terms *terms, odp_error *err);
odp_status odp_cursor_next_block(odp_cursor *cursor, odp_error *err);
/* Makes one row the only found one. */
void odp_cursor_visit(odp_cursor *cursor, uint32_t link);

odp_status odp_cursor_load(odp_cursor *cursor, int column, const odp_cells **cells, odp_error *err);

/* A column of the current block, or NULL if it is not at hand. It lasts until any cursor moves. */
static inline const odp_cells *odp_cursor_find(const odp_cursor *cursor, int column)
{
    if (cursor->open && cursor->open->columns[column]) return cursor->open->columns[column];
    return odp_cache_find(cursor->cache, cursor->number, column);
}

static inline odp_status odp_cursor_cells(odp_cursor *cursor, int column, const odp_cells **cells, odp_error *err)
{
    return (*cells = odp_cursor_find(cursor, column)) ? ODP_OK : odp_cursor_load(cursor, column, cells, err);
}

/* A link names a row for as long as the ranges stay read. */
static inline uint32_t odp_cursor_link(const odp_cursor *cursor, int at)
{
    return (uint32_t)cursor->number * ODP_BATCH_ROWS + cursor->found[at];
}

/* Lets go of the block. The cursor can be started again. */
void odp_cursor_stop(odp_cursor *cursor);
void odp_cursor_free(odp_cursor *cursor);
