#include "store/scan/joinindex.h"

#include "store/codec/packing.h"

enum { BUCKETS_SHARE = 8, FEWEST_BUCKETS = 1 << 14, PIECES_BETWEEN_CHECKS = 1 << 18 };

static odp_status hash_rows(odp_cursor *cursor, const odp_terms *terms, uint32_t *hashes, odp_error *err)
{
    uint64_t by_code[ODP_BATCH_ROWS];
    memset(hashes, 0, (size_t)cursor->found_count * sizeof *hashes);
    for (const odp_term *term = terms->items; term < terms->items + terms->count; term++) {
        const odp_cells *cells;
        if (!odp_term_is_indexed(term)) continue;
        ODP_TRY(odp_cursor_cells(cursor, term->column, &cells, err));
        memset(by_code, 0, (size_t)cells->count * sizeof *by_code);
        for (int at = 0; at < cursor->found_count; at++) {
            int code = odp_cells_code(cells, cursor->found[at]);
            if (!by_code[code]) {
                odp_spelling spelling;
                odp_value value = odp_cells_value(cells, code, &spelling);
                ODP_TRY(odp_equality_hash(cursor->hasher, &value, term->as_number, &by_code[code], err));
            }
            hashes[at] = (uint32_t)odp_hash_word(hashes[at], by_code[code]);
        }
    }
    return ODP_OK;
}

static odp_status gather(odp_cursor *cursor, const odp_terms *terms, const odp_carried *carried, odp_runs *runs,
                         odp_error *err)
{
    odp_terms constant = {0};
    for (int i = 0; i < terms->count; i++)
        if (terms->items[i].is_literal) constant.items[constant.count++] = terms->items[i];
    ODP_TRY(odp_cache_read_ranges(cursor->cache, err));
    odp_keyspan_choose(&cursor->span, &cursor->cache->fetcher.table->schema, &constant);
    cursor->may_return = false;
    ODP_TRY(odp_cursor_start(cursor, &constant, err));
    while (cursor->found_count) {
        uint32_t hashes[ODP_BATCH_ROWS];
        ODP_TRY(hash_rows(cursor, terms, hashes, err));
        ODP_TRY(odp_runs_add(runs, carried, cursor, hashes, err));
        if (odp_runs_is_full(runs, 0)) ODP_TRY(odp_runs_end_run(runs, NULL, NULL, err));
        ODP_TRY(odp_cursor_next_block(cursor, err));
    }
    return odp_runs_end_run(runs, NULL, NULL, err);
}

static size_t bucket_of(const odp_joinindex *index, uint32_t hash)
{
    return (size_t)((uint64_t)hash >> (32 - index->bucket_bits));
}

static size_t bucket_bytes(const odp_joinindex *index)
{
    return (bucket_of(index, UINT32_MAX) + 2) * sizeof *index->buckets;
}

static odp_status merge(odp_joinindex *index, odp_runs *runs, sqlite3 *host, odp_error *err)
{
    odp_allowance *allowance = index->spill.allowance;
    size_t room = allowance->bytes > allowance->held_bytes ? allowance->bytes - allowance->held_bytes : 0;
    size_t most_buckets = FEWEST_BUCKETS + room / BUCKETS_SHARE / sizeof *index->buckets / 2;
    index->bucket_bits = odp_bit_width(runs->piece_count / 4 < most_buckets ? runs->piece_count / 4 : most_buckets);
    if (!(index->buckets = odp_alloc(bucket_bytes(index)))) return odp_fail_memory(err);
    allowance->held_bytes += bucket_bytes(index);
    for (size_t next_bucket = 0, count = 1;; count++) {
        odp_piece piece;
        const uint8_t *records;
        uint32_t hash = UINT32_MAX;
        ODP_TRY(odp_runs_next(runs, &piece, err));
        if (piece.reader) memcpy(&hash, piece.key.bytes, sizeof hash);
        hash = __builtin_bswap32(hash);
        while (next_bucket <= bucket_of(index, hash) + !piece.reader) index->buckets[next_bucket++] = index->spill.size;
        if (!piece.reader) return ODP_OK;
        ODP_TRY(odp_spill_read(piece.reader, piece.size, &records, err));
        ODP_TRY(odp_spill_add(&index->spill, &hash, sizeof hash, err));
        ODP_TRY(odp_spill_add_size(&index->spill, piece.size, err));
        ODP_TRY(odp_spill_add(&index->spill, records, piece.size, err));
        if (count % PIECES_BETWEEN_CHECKS) continue;
        odp_allowance_trim(allowance);
        ODP_TRY(odp_db_exec(host, err, "SELECT 1")); /* fails after sqlite3_interrupt */
    }
}

odp_status odp_joinindex_build(odp_cursor *cursor, const odp_terms *terms, odp_carried *carried, odp_joinindex **out,
                               odp_error *err)
{
    odp_allowance *allowance = cursor->cache->allowance;
    odp_runs runs = {.spill.allowance = allowance};
    odp_joinindex *index = odp_alloc(sizeof *index);
    *out = NULL;
    if (!index) {
        odp_carried_free(carried);
        return odp_fail_memory(err);
    }
    *index =
        (odp_joinindex){.holders = 1, .carried = *carried, .spill = {.allowance = allowance, .most_bytes = SIZE_MAX}};
    odp_status rc = gather(cursor, terms, &index->carried, &runs, err);
    if (rc == ODP_OK) rc = merge(index, &runs, terms->host, err);
    odp_runs_free(&runs);
    if (rc == ODP_OK)
        *out = index;
    else
        odp_joinindex_release(index);
    return rc;
}

void odp_joinindex_release(odp_joinindex *index)
{
    if (!index || --index->holders > 0) return;
    if (index->buckets) index->spill.allowance->held_bytes -= bucket_bytes(index);
    odp_free(index->buckets);
    odp_spill_free(&index->spill);
    odp_carried_free(&index->carried);
    odp_free(index);
}

odp_status odp_joinindex_probe(const odp_joinindex *index, const odp_terms *terms, odp_equality_hasher *hasher,
                               odp_probe *probe, odp_error *err)
{
    probe->hash = 0;
    for (const odp_term *term = terms->items; term < terms->items + terms->count; term++) {
        uint64_t hash;
        if (!odp_term_is_indexed(term)) continue;
        ODP_TRY(odp_equality_hash(hasher, term->values, term->as_number, &hash, err));
        probe->hash = (uint32_t)odp_hash_word(probe->hash, hash);
    }
    const uint64_t *bucket = &index->buckets[bucket_of(index, probe->hash)];
    odp_spill_seek(&probe->reader, &index->spill, bucket[0], bucket[1]);
    probe->piece_end = bucket[0];
    return ODP_OK;
}

odp_status odp_joinindex_next(odp_probe *probe, bool *has_record, odp_error *err)
{
    *has_record = false;
    while (odp_spill_tell(&probe->reader) == probe->piece_end) {
        const uint8_t *bytes;
        uint32_t hash;
        uint32_t size;
        if (probe->piece_end == probe->reader.limit) return ODP_OK;
        ODP_TRY(odp_spill_read(&probe->reader, sizeof hash, &bytes, err));
        memcpy(&hash, bytes, sizeof hash);
        if (hash > probe->hash) return ODP_OK;
        ODP_TRY(odp_spill_read_size(&probe->reader, &size, err));
        probe->piece_end = odp_spill_tell(&probe->reader) + size;
        if (hash < probe->hash) odp_spill_skip(&probe->reader, size);
    }
    *has_record = true;
    return ODP_OK;
}
