#include "store/scan/cache.h"

#include "store/damage.h"

enum { BUDGET_BYTES = 96 << 20 };

static size_t entry_bytes(const odp_cache *cache)
{
    return sizeof(odp_cached) + (size_t)cache->table->schema.count * sizeof(odp_column *);
}

static odp_cached **bucket_of(odp_cache *cache, int64_t id)
{
    return &cache->buckets[(uint64_t)id % ODP_CACHE_BUCKETS];
}

static void unlink_age(odp_cache *cache, odp_cached *block)
{
    *(block->older ? &block->older->newer : &cache->oldest) = block->newer;
    *(block->newer ? &block->newer->older : &cache->newest) = block->older;
}

static void make_newest(odp_cache *cache, odp_cached *block)
{
    block->older = cache->newest;
    block->newer = NULL;
    *(cache->newest ? &cache->newest->newer : &cache->oldest) = block;
    cache->newest = block;
}

static void destroy(odp_cached *block)
{
    if (block) odp_arena_free(&block->arena);
    odp_free(block);
}

static void retire(odp_cache *cache, odp_cached *block)
{
    if (block->is_listed) {
        odp_cached **link = bucket_of(cache, block->id);
        while (*link != block) link = &(*link)->same_bucket;
        *link = block->same_bucket;
        unlink_age(cache, block);
        cache->bytes -= block->counted_bytes;
    }
    destroy(cache->spare);
    cache->spare = block;
}

static odp_status reach(odp_cache *cache, int64_t id, odp_block_bytes *bytes, odp_error *err)
{
    const odp_table *table = cache->table;
    int code = SQLITE_OK;
    if (!cache->blob) {
        char *name = sqlite3_mprintf("%s_blocks", table->name);
        code = name ? sqlite3_blob_open(table->db, table->database, name, "data", id, 0, &cache->blob) : SQLITE_NOMEM;
        sqlite3_free(name);
    } else if (cache->blob_id != id) {
        code = sqlite3_blob_reopen(cache->blob, id);
    }
    if (code != SQLITE_OK) {
        odp_status rc = code == SQLITE_ERROR ? odp_fail_damaged(err, "a stored block is missing")
                                             : odp_db_fail(table->db, code, err);
        odp_cache_rest(cache);
        return rc;
    }
    cache->blob_id = id;
    *bytes = (odp_block_bytes){.blob = cache->blob, .size = (size_t)sqlite3_blob_bytes(cache->blob)};
    return ODP_OK;
}

static odp_status read_head(odp_cache *cache, int64_t id, odp_cached **out, odp_error *err)
{
    odp_block_bytes bytes;
    ODP_TRY(reach(cache, id, &bytes, err));
    odp_arena arena = cache->spare ? cache->spare->arena : (odp_arena){0};
    odp_cached *block = cache->spare ? memset(cache->spare, 0, entry_bytes(cache)) : odp_alloc(entry_bytes(cache));
    if (!block) return odp_fail_memory(err);
    cache->spare = NULL;
    odp_arena_reset(&arena);
    block->id = id;
    block->arena = arena;
    odp_status rc = odp_block_open(&block->block, &bytes, &block->arena, err);
    if (rc == ODP_OK)
        *out = block;
    else
        retire(cache, block);
    return rc;
}

odp_status odp_cache_check_ranges(odp_cache *cache, odp_error *err)
{
    if (!cache->has_checked_ranges) ODP_TRY(odp_shadows_check_ranges(cache->table, err));
    cache->has_checked_ranges = true;
    return ODP_OK;
}

odp_status odp_cache_pin(odp_cache *cache, odp_block_place place, bool kept, odp_cached **out, odp_error *err)
{
    int64_t id = place.id;
    odp_cached *block = *bucket_of(cache, id);
    *out = NULL;
    while (block && block->id != id) block = block->same_bucket;
    if (block) {
        unlink_age(cache, block);
    } else {
        ODP_TRY(read_head(cache, id, &block, err));
        block->is_listed = kept;
        block->same_bucket = *bucket_of(cache, id);
        if (kept) *bucket_of(cache, id) = block;
    }
    if (block->is_listed) make_newest(cache, block);
    block->pins++;
    if (block->block.row_count != place.row_count ||
        (cache->table->has_checksums && block->block.checksum != place.checksum)) {
        odp_cache_release(cache, block);
        return odp_fail_damaged(err, "a stored block is damaged, or belongs elsewhere");
    }
    *out = block;
    return ODP_OK;
}

void odp_cache_release(odp_cache *cache, odp_cached *block)
{
    if (!block || --block->pins > 0) return;
    if (!block->is_listed) {
        retire(cache, block);
        return;
    }
    cache->bytes -= block->counted_bytes;
    block->counted_bytes = entry_bytes(cache) + block->arena.bytes;
    cache->bytes += block->counted_bytes;
    for (odp_cached *old = cache->oldest, *newer; old && cache->bytes > BUDGET_BYTES; old = newer) {
        newer = old->newer;
        if (!old->pins) retire(cache, old);
    }
}

odp_status odp_cache_values(odp_cache *cache, odp_cached *block, int column, odp_error *err)
{
    block->arena.failed = false; /* a cached block outlives a query that failed */
    if (block->columns[column]) return ODP_OK;
    odp_block_bytes bytes;
    odp_column *decoded = odp_arena_alloc(&block->arena, sizeof *decoded);
    if (!decoded) return odp_fail_memory(err);
    ODP_TRY(reach(cache, block->id, &bytes, err));
    ODP_TRY(odp_block_values(&block->block, &bytes, cache->table->schema.fields[column].slot, decoded, err));
    block->columns[column] = decoded;
    return ODP_OK;
}

odp_status odp_cache_column(odp_cache *cache, odp_cached *block, int column, odp_error *err)
{
    ODP_TRY(odp_cache_values(cache, block, column, err));
    if (block->columns[column]->codes) return ODP_OK;
    odp_block_bytes bytes;
    ODP_TRY(reach(cache, block->id, &bytes, err));
    return odp_block_codes(&block->block, &bytes, cache->table->schema.fields[column].slot, block->columns[column],
                           err);
}

void odp_cache_rest(odp_cache *cache)
{
    sqlite3_blob_close(cache->blob);
    cache->blob = NULL;
}

void odp_cache_clear(odp_cache *cache)
{
    while (cache->oldest) retire(cache, cache->oldest);
    destroy(cache->spare);
    cache->spare = NULL;
    cache->has_checked_ranges = false;
    odp_cache_rest(cache);
}
