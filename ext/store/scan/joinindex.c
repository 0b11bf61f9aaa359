#include "store/scan/joinindex.h"

typedef odp_chain chain;

odp_joinindex *odp_joinindex_for(odp_joinindex **list, const odp_terms *terms)
{
    int columns[ODP_MOST_TERMS];
    int count = 0;
    for (const odp_term *term = terms->items; term < terms->items + terms->count; term++)
        if (odp_term_is_indexable(term)) columns[count++] = 2 * term->column + term->as_number;
    size_t bytes = (size_t)count * sizeof *columns;
    while (*list && ((*list)->column_count != count || memcmp((*list)->columns, columns, bytes) != 0))
        list = &(*list)->other;
    if (*list || !(*list = odp_alloc(sizeof **list))) return *list;
    memcpy((*list)->columns, columns, bytes);
    (*list)->column_count = count;
    return *list;
}

static chain *find_chain(chain *chains, size_t capacity, uint32_t hash)
{
    size_t at = hash & (capacity - 1);
    while (chains[at].first && chains[at].hash != hash) at = (at + 1) & (capacity - 1);
    return &chains[at];
}

static bool make_room_for_a_block(odp_joinindex *index)
{
    if (2 * (index->chain_count + ODP_BATCH_ROWS) <= index->chain_capacity) return true;
    size_t capacity = index->chain_capacity ? 2 * index->chain_capacity : 4 * (size_t)ODP_BATCH_ROWS;
    chain *chains = odp_alloc(capacity * sizeof *chains);
    if (!chains) return false;
    for (size_t i = 0; i < index->chain_capacity; i++)
        if (index->chains[i].first) *find_chain(chains, capacity, index->chains[i].hash) = index->chains[i];
    odp_free(index->chains);
    index->chains = chains;
    index->chain_capacity = capacity;
    return true;
}

static odp_status list_blocks(odp_joinindex *index, const odp_table *table, odp_error *err)
{
    sqlite3_stmt *list;
    bool has_row;
    odp_status rc;
    ODP_TRY(odp_db_prepare(table->db, &list, err, "SELECT * FROM \"%w\".\"%w_ranges\" ORDER BY last_key",
                           table->database, table->name));
    index->block_count = 0;
    while ((rc = odp_db_step(list, &has_row, err)) == ODP_OK && has_row) {
        if (index->block_count == UINT32_MAX / ODP_BATCH_ROWS ||
            !odp_grow(&index->blocks, &index->block_capacity, index->block_count + 1, sizeof *index->blocks)) {
            rc = odp_fail_memory(err);
            break;
        }
        odp_value last_key;
        rc = odp_shadows_read_range(table, list, &index->blocks[index->block_count++], &last_key, err);
        if (rc != ODP_OK) break;
    }
    sqlite3_finalize(list);
    return rc;
}

static odp_status hash_rows(const odp_joinindex *index, odp_cache *cache, odp_cached *block,
                            odp_equality_hasher *hasher, uint64_t *hashes, odp_error *err)
{
    uint64_t by_code[ODP_BATCH_ROWS];
    for (int i = 0; i < index->column_count; i++) {
        ODP_TRY(odp_cache_column(cache, block, index->columns[i] / 2, err));
        const odp_column *column = block->columns[index->columns[i] / 2];
        for (int code = 0; code < column->value_count; code++)
            ODP_TRY(odp_equality_hash(hasher, &column->values[code], index->columns[i] % 2, &by_code[code], err));
        for (int row = 0; row < block->block.row_count; row++)
            hashes[row] = odp_hash_word(hashes[row], by_code[column->codes[row]]);
    }
    return ODP_OK;
}

/* From the last row to the first, so that each chain is in key order. */
odp_status odp_joinindex_build(odp_joinindex *index, odp_cache *cache, odp_equality_hasher *hasher, odp_error *err)
{
    ODP_TRY(odp_cache_check_ranges(cache, err));
    ODP_TRY(list_blocks(index, cache->table, err));
    odp_free(index->next);
    odp_free(index->chains);
    index->chains = NULL;
    index->chain_count = index->chain_capacity = 0;
    index->next = odp_alloc((index->block_count * ODP_BATCH_ROWS + 1) * sizeof *index->next);
    if (!index->next || !make_room_for_a_block(index)) return odp_fail_memory(err);
    for (size_t place = index->block_count; place-- > 0;) {
        odp_cached *block;
        uint64_t hashes[ODP_BATCH_ROWS] = {0};
        if (!make_room_for_a_block(index)) return odp_fail_memory(err);
        ODP_TRY(odp_cache_pin(cache, index->blocks[place], true, &block, err));
        odp_status rc = hash_rows(index, cache, block, hasher, hashes, err);
        odp_cache_release(cache, block);
        if (rc != ODP_OK) return rc;
        for (int row = index->blocks[place].row_count - 1; row >= 0; row--) {
            uint32_t link = 1 + (uint32_t)place * ODP_BATCH_ROWS + (uint32_t)row;
            chain *found = find_chain(index->chains, index->chain_capacity, (uint32_t)hashes[row]);
            index->chain_count += !found->first;
            index->next[link] = found->first;
            *found = (chain){(uint32_t)hashes[row], link, found->length + 1};
        }
    }
    index->is_built = true;
    return ODP_OK;
}

odp_status odp_joinindex_probe(const odp_joinindex *index, const odp_terms *terms, odp_equality_hasher *hasher,
                               odp_chain *found, odp_error *err)
{
    uint64_t all = 0;
    for (const odp_term *term = terms->items; term < terms->items + terms->count; term++) {
        uint64_t hash;
        if (!odp_term_is_indexable(term)) continue;
        ODP_TRY(odp_equality_hash(hasher, term->values, term->as_number, &hash, err));
        all = odp_hash_word(all, hash);
    }
    *found = *find_chain(index->chains, index->chain_capacity, (uint32_t)all);
    return ODP_OK;
}

void odp_joinindex_free_all(odp_joinindex **list)
{
    while (*list) {
        odp_joinindex *index = *list;
        *list = index->other;
        odp_free(index->blocks);
        odp_free(index->next);
        odp_free(index->chains);
        odp_free(index);
    }
}
