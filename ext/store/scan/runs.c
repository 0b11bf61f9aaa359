#include "store/scan/runs.h"

#include "store/codec/packing.h"

/* Of the allowance: what a run may take while it is gathered, and all finished runs before they spill. */
enum { RUN_SHARE = 24, KEPT_SHARE = 8, LEAST_RUN_BYTES = 64 << 10 };
enum { DIGIT_BITS = 11, SMALL_DIGIT_BITS = 4, FEW_ENTRIES = 256, PREFETCHED = 16 };

typedef struct odp_run {
    odp_spill_reader reader;
    odp_buf key;
    uint64_t key_start; /* its first eight bytes, which decide most comparisons */
    uint32_t size;
} run;

odp_status odp_runs_add(odp_runs *runs, const odp_carried *carried, odp_cursor *cursor, const uint32_t *numbers,
                        odp_error *err)
{
    uint32_t starts[ODP_BATCH_ROWS];
    ODP_TRY(odp_carried_write(carried, cursor, &runs->records, starts, err));
    /* The second half is for the sort. */
    if (!odp_grow(&runs->entries, &runs->entry_capacity, 2 * (runs->entry_count + (size_t)cursor->found_count),
                  sizeof *runs->entries))
        return odp_fail_memory(err);
    for (int i = 0; i < cursor->found_count; i++)
        runs->entries[runs->entry_count++] = (uint64_t)numbers[i] << 32 | starts[i];
    return ODP_OK;
}

bool odp_runs_is_full(const odp_runs *runs, size_t other_bytes)
{
    size_t bytes = runs->records.size + 2 * runs->entry_count * sizeof *runs->entries + other_bytes;
    return bytes > runs->spill.allowance->bytes / RUN_SHARE && bytes > LEAST_RUN_BYTES;
}

/* A radix sort by the numbers. Returns the half that has the result. */
static const uint64_t *sort_entries(uint64_t *entries, size_t count)
{
    uint32_t places[1 << DIGIT_BITS];
    uint64_t *spare = entries + count;
    uint64_t all = 0;
    int bits = count > FEW_ENTRIES ? DIGIT_BITS : SMALL_DIGIT_BITS;
    uint64_t mask = ((uint64_t)1 << bits) - 1;
    for (size_t i = 0; i < count; i++) all |= entries[i];
    for (int shift = 32; shift < odp_bit_width(all); shift += bits) {
        memset(places, 0, sizeof *places << bits);
        for (size_t i = 0; i < count; i++) places[entries[i] >> shift & mask]++;
        for (uint32_t digit = 0, place = 0; digit <= mask; digit++) {
            uint32_t digit_count = places[digit];
            places[digit] = place;
            place += digit_count;
        }
        for (size_t i = 0; i < count; i++) spare[places[entries[i] >> shift & mask]++] = entries[i];
        uint64_t *sorted = spare;
        spare = entries;
        entries = sorted;
    }
    return entries;
}

/* Long pieces are cut, so that their records are still in the processor's cache when they are copied. */
static odp_status write_piece(odp_runs *runs, const uint64_t **next, const uint64_t *end, const odp_value *keys,
                              odp_error *err)
{
    const uint64_t *first = *next;
    uint32_t number = (uint32_t)(*first >> 32);
    uint32_t big_endian = __builtin_bswap32(number);
    odp_value key = keys ? keys[number] : odp_bytes(ODP_BLOB, &big_endian, sizeof big_endian);
    uint32_t size = 0;
    for (; *next < end && **next >> 32 == number && *next - first < FEW_ENTRIES; ++*next) {
        if (end - *next > PREFETCHED) __builtin_prefetch(runs->records.data + (uint32_t)(*next)[PREFETCHED]);
        size += (uint32_t)odp_carried_size(runs->records.data + (uint32_t) * *next);
    }
    runs->piece_count++;
    ODP_TRY(odp_spill_add_size(&runs->spill, size, err));
    ODP_TRY(odp_spill_add_size(&runs->spill, key.size, err));
    ODP_TRY(odp_spill_add(&runs->spill, key.bytes, key.size, err));
    for (; first < *next; first++) {
        const char *record = runs->records.data + (uint32_t)*first;
        ODP_TRY(odp_spill_add(&runs->spill, record, odp_carried_size(record), err));
    }
    return ODP_OK;
}

odp_status odp_runs_end_run(odp_runs *runs, const uint32_t *ranks, const odp_value *keys, odp_error *err)
{
    size_t count = runs->entry_count;
    uint64_t start = runs->spill.size;
    if (!count) return ODP_OK;
    if (!odp_grow(&runs->runs, &runs->run_capacity, runs->run_count + 1, sizeof *runs->runs))
        return odp_fail_memory(err);
    runs->spill.most_bytes = runs->spill.allowance->bytes / KEPT_SHARE;
    for (size_t i = 0; ranks && i < count; i++)
        runs->entries[i] = (uint64_t)ranks[runs->entries[i] >> 32] << 32 | (uint32_t)runs->entries[i];
    const uint64_t *sorted = sort_entries(runs->entries, count);
    for (const uint64_t *next = sorted; next < sorted + count;)
        ODP_TRY(write_piece(runs, &next, sorted + count, keys, err));
    run *added = &runs->runs[runs->run_count++];
    *added = (run){0};
    odp_spill_seek(&added->reader, &runs->spill, start, runs->spill.size);
    runs->records.size = runs->entry_count = 0;
    return ODP_OK;
}

static odp_status read_head(run *next, odp_error *err)
{
    const uint8_t *bytes;
    uint32_t key_size;
    ODP_TRY(odp_spill_read_size(&next->reader, &next->size, err));
    ODP_TRY(odp_spill_read_size(&next->reader, &key_size, err));
    ODP_TRY(odp_spill_read(&next->reader, key_size, &bytes, err));
    next->key.size = 0;
    char *key = odp_buf_room(&next->key, key_size);
    if (!key) return odp_fail_memory(err);
    odp_copy_short(key, (const char *)bytes, next->key.size = key_size);
    next->key_start = 0;
    for (uint32_t i = 0; i < key_size && i < sizeof next->key_start; i++)
        next->key_start |= (uint64_t)bytes[i] << (56 - 8 * i);
    return ODP_OK;
}

static inline bool precedes(const run *a, const run *b)
{
    if (a->key_start != b->key_start) return a->key_start < b->key_start;
    int order = odp_bytes_order(a->key.data, a->key.size, b->key.data, b->key.size);
    return order ? order < 0 : a < b;
}

static void sift_down(odp_runs *runs, size_t at)
{
    run *moved = runs->heap[at];
    for (size_t child; (child = 2 * at + 1) < runs->heap_count; at = child) {
        child += child + 1 < runs->heap_count && precedes(runs->heap[child + 1], runs->heap[child]);
        if (precedes(moved, runs->heap[child])) break;
        runs->heap[at] = runs->heap[child];
    }
    runs->heap[at] = moved;
}

static void free_gathered(odp_runs *runs)
{
    odp_buf_free(&runs->records);
    odp_free(runs->entries);
    runs->entries = NULL;
}

static odp_status start_merge(odp_runs *runs, odp_error *err)
{
    free_gathered(runs);
    runs->heap = odp_alloc(runs->run_count * sizeof *runs->heap);
    if (!runs->heap) return odp_fail_memory(err);
    for (size_t i = 0; i < runs->run_count; i++) ODP_TRY(read_head(runs->heap[i] = &runs->runs[i], err));
    runs->heap_count = runs->run_count;
    for (size_t i = runs->heap_count; i-- > 0;) sift_down(runs, i);
    return ODP_OK;
}

odp_status odp_runs_next(odp_runs *runs, odp_piece *piece, odp_error *err)
{
    *piece = (odp_piece){0};
    if (!runs->heap) {
        ODP_TRY(start_merge(runs, err));
    } else if (runs->heap_count) {
        const odp_spill_reader *reader = &runs->heap[0]->reader;
        if (odp_spill_tell(reader) < reader->limit)
            ODP_TRY(read_head(runs->heap[0], err));
        else
            runs->heap[0] = runs->heap[--runs->heap_count];
        sift_down(runs, 0);
    }
    if (!runs->heap_count) return ODP_OK;
    run *lowest = runs->heap[0];
    *piece = (odp_piece){odp_bytes(ODP_BLOB, lowest->key.data, lowest->key.size), &lowest->reader, lowest->size};
    return ODP_OK;
}

void odp_runs_free(odp_runs *runs)
{
    for (size_t i = 0; i < runs->run_count; i++) {
        odp_buf_free(&runs->runs[i].reader.copy);
        odp_buf_free(&runs->runs[i].key);
    }
    free_gathered(runs);
    odp_free(runs->runs);
    odp_free(runs->heap);
    odp_spill_free(&runs->spill);
    *runs = (odp_runs){.spill = runs->spill};
}
