/* cache.h - the blocks of one compressed table, decoded column by column as they are needed, within a memory budget. */
#pragma once

#include "store/codec/block.h"
#include "store/tables/shadows.h"

typedef struct odp_cached odp_cached;
struct odp_cached {
    int64_t id;
    int pins;
    bool is_listed;
    size_t counted_bytes;
    odp_cached *same_bucket, *older, *newer;
    odp_block block;
    odp_arena arena;
    odp_column *columns[]; /* per field; NULL until needed, and without codes until those are */
};

enum { ODP_CACHE_BUCKETS = 4096 };

/* Start with `table` set and the rest zeroed. */
typedef struct odp_cache {
    const odp_table *table;
    odp_cached *buckets[ODP_CACHE_BUCKETS];
    odp_cached *oldest, *newest, *spare;
    size_t bytes;
    sqlite3_blob *blob;
    int64_t blob_id;
    bool has_checked_ranges;
} odp_cache;

/* Due before a scan relies on what the ranges leave out. It reads them once for each state of the file. */
odp_status odp_cache_check_ranges(odp_cache *cache, odp_error *err);

/* The block stays until it is released. One that is not to be `kept` goes then, so that a long scan evicts nothing. */
odp_status odp_cache_pin(odp_cache *cache, odp_block_place place, bool kept, odp_cached **block, odp_error *err);
void odp_cache_release(odp_cache *cache, odp_cached *block); /* accepts NULL */

/* Both set block->columns[column]; the first may leave it without codes. */
odp_status odp_cache_values(odp_cache *cache, odp_cached *block, int column, odp_error *err);
odp_status odp_cache_column(odp_cache *cache, odp_cached *block, int column, odp_error *err);

/* Closes the handle on the file, which would otherwise keep a transaction open. */
void odp_cache_rest(odp_cache *cache);
/* Drops all blocks. None may be pinned. */
void odp_cache_clear(odp_cache *cache);
