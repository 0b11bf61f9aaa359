#include "store/scan/cache.h"

#include "store/scan/compare.h"

enum { MOST_IDLE_BLOCKS = 4, MOST_SEEKS = 64 };
enum { MOST_BLOCKS = UINT32_MAX / ODP_BATCH_ROWS }; /* a link has 32 bits */

static int field_count(const odp_cache *cache)
{
    return cache->fetcher.table->schema.count;
}

odp_status odp_cache_read_ranges(odp_cache *cache, odp_error *err)
{
    if (cache->was_opened) return ODP_OK;
    odp_range_list_free(&cache->ranges);
    cache->ranges = (odp_range_list){0};
    ODP_TRY(odp_shadows_list_ranges(cache->fetcher.table, &cache->ranges, err));
    if (!cache->packed) cache->packed = odp_alloc((size_t)field_count(cache) * sizeof *cache->packed);
    if (cache->packed && cache->ranges.count < MOST_BLOCKS) cache->was_opened = odp_alloc(cache->ranges.count);
    return cache->was_opened ? ODP_OK : odp_fail_memory(err);
}

bool odp_cache_ends_below(const odp_cache *cache, int number, const odp_buf *key)
{
    const odp_value *last_key = &cache->ranges.items[number].last_key;
    return odp_bytes_order(last_key->bytes, last_key->size, key->data, key->size) < 0;
}

int odp_cache_find_block(const odp_cache *cache, const odp_buf *key, int guess)
{
    int first = 0;
    int end = (int)cache->ranges.count;
    if (guess >= 0 && guess < end && !odp_cache_ends_below(cache, guess, key) &&
        (guess == 0 || odp_cache_ends_below(cache, guess - 1, key)))
        return guess;
    while (first < end) {
        int middle = (first + end) / 2;
        if (odp_cache_ends_below(cache, middle, key))
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

odp_status odp_cache_seek(odp_cache *cache, const odp_buf *key, odp_block_place *place, bool *found, odp_error *err)
{
    const odp_table *table = cache->fetcher.table;
    *found = false;
    if (++cache->seeks > MOST_SEEKS) return ODP_OK;
    if (!cache->seek)
        ODP_TRY(odp_db_prepare(table->db, &cache->seek, err,
                               "SELECT * FROM \"%w\".\"%w_ranges\" WHERE last_key >= ? ORDER BY last_key",
                               table->database, table->name));
    odp_value bound = odp_bytes(ODP_BLOB, key->data, key->size);
    odp_value_bind(&bound, cache->seek, 1);
    odp_status rc = odp_db_step(cache->seek, found, err);
    if (rc == ODP_OK && *found) rc = odp_shadows_read_range(table, cache->seek, place, &bound, err);
    sqlite3_reset(cache->seek);
    return rc;
}

static void destroy(odp_open_block *block)
{
    odp_arena_free(&block->arena);
    odp_free(block);
}

/* A damaged range can name the id of another block. */
static bool is_at(const odp_open_block *block, odp_block_place place)
{
    return block->place.id == place.id && block->place.checksum == place.checksum &&
           block->place.row_count == place.row_count;
}

/* Takes the block out of the list: the one at this place, or else the oldest idle one if there are enough, or none. */
static odp_open_block *take(odp_cache *cache, odp_block_place place)
{
    odp_open_block **taken = NULL;
    int idle_count = 0;
    for (odp_open_block **link = &cache->open; *link; link = &(*link)->older) {
        bool is_wanted = is_at(*link, place);
        if (is_wanted || (!(*link)->pins && ++idle_count >= MOST_IDLE_BLOCKS)) taken = link;
        if (is_wanted) break;
    }
    odp_open_block *block = taken ? *taken : NULL;
    if (block) *taken = block->older;
    return block;
}

odp_status odp_cache_open(odp_cache *cache, odp_block_place place, int number, bool is_kept, int64_t *effort,
                          odp_open_block **out, odp_error *err)
{
    size_t size = sizeof(odp_open_block) + (size_t)field_count(cache) * sizeof(odp_cells *);
    odp_open_block *block = take(cache, place);
    *out = NULL;
    if (!block || !is_at(block, place)) {
        odp_block_bytes bytes;
        odp_arena arena = block ? block->arena : (odp_arena){0};
        block = block ? memset(block, 0, size) : odp_alloc(size);
        if (!block) return odp_fail_memory(err);
        odp_arena_reset(&arena);
        block->arena = arena;
        block->place = place;
        *effort += ODP_OPEN_NS;
        block->is_kept = is_kept;
        odp_status rc = odp_fetcher_open(&cache->fetcher, place, &block->block, &block->arena, &bytes, err);
        if (rc != ODP_OK) destroy(block);
        if (rc != ODP_OK) return rc;
    }
    block->older = cache->open;
    cache->open = block;
    block->number = number;
    block->pins++;
    *out = block;
    return ODP_OK;
}

static odp_status decode(odp_cache *cache, odp_open_block *block, int column, bool with_codes, int64_t *effort,
                         odp_column *decoded, odp_error *err)
{
    odp_block_bytes bytes;
    int slot = cache->fetcher.table->schema.fields[column].slot;
    size_t held = block->arena.bytes;
    block->arena.failed = false; /* an open block outlives a query that failed */
    ODP_TRY(odp_fetcher_reach(&cache->fetcher, block->place.id, &bytes, err));
    ODP_TRY(odp_block_values(&block->block, &bytes, slot, decoded, err));
    *effort += (int64_t)(block->arena.bytes - held) / 4 + (int64_t)decoded->value_count * ODP_VALUE_NS;
    return with_codes ? odp_block_codes(&block->block, &bytes, slot, decoded, err) : ODP_OK;
}

odp_status odp_cache_values(odp_cache *cache, odp_open_block *block, int column, int64_t *effort, odp_cells *values,
                            odp_error *err)
{
    odp_column decoded;
    ODP_TRY(decode(cache, block, column, false, effort, &decoded, err));
    *values = odp_cells_of(&decoded);
    return ODP_OK;
}

static size_t list_bytes(const odp_cache *cache)
{
    return cache->ranges.count * sizeof(odp_cells *);
}

static bool keep(odp_cache *cache, const odp_open_block *block, int column, const odp_column *decoded)
{
    odp_cells ***list = &cache->packed[column];
    if (!*list) {
        if (!(*list = odp_alloc(list_bytes(cache)))) return false;
        cache->allowance->cached_bytes += list_bytes(cache);
    }
    odp_cells **slot = &(*list)[block->number];
    return *slot || odp_allowance_cache(cache->allowance, slot, odp_cells_pack(decoded, block->block.row_count));
}

odp_status odp_cache_load(odp_cache *cache, odp_open_block *block, int column, int64_t *effort, odp_error *err)
{
    odp_column decoded;
    ODP_TRY(decode(cache, block, column, true, effort, &decoded, err));
    odp_cells *cells = odp_arena_alloc(&block->arena, sizeof *cells);
    if (!cells || (block->is_kept && block->number >= 0 && !keep(cache, block, column, &decoded)))
        return odp_fail_memory(err);
    *cells = odp_cells_of(&decoded);
    block->columns[column] = cells;
    return ODP_OK;
}

void odp_cache_clear(odp_cache *cache)
{
    for (odp_open_block *block; (block = cache->open); destroy(block)) cache->open = block->older;
    int column_count = cache->packed ? field_count(cache) : 0;
    for (int column = 0; column < column_count; column++)
        for (size_t number = 0; cache->packed[column] && number < cache->ranges.count; number++)
            odp_allowance_evict(cache->allowance, &cache->packed[column][number]);
    if (column_count) odp_allowance_forget_evicted(cache->allowance);
    for (int column = 0; column < column_count; column++) {
        if (cache->packed[column]) cache->allowance->cached_bytes -= list_bytes(cache);
        odp_free(cache->packed[column]);
    }
    odp_free(cache->packed);
    odp_range_list_free(&cache->ranges);
    odp_free(cache->was_opened);
    odp_fetcher_rest(&cache->fetcher);
    sqlite3_finalize(cache->seek);
    *cache = (odp_cache){.fetcher = cache->fetcher, .allowance = cache->allowance};
}
