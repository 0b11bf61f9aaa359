#include "store/sort/sort_buffer.h"

#include <stdlib.h>

#include "core/key.h"
#include "store/tables/table.h"

typedef struct odp_sort_buffer_entry {
    uint64_t prefix; /* the first bytes of the key that are not the same in all */
    const char *key;
    uint32_t key_size;
    uint32_t arrival; /* batch * ODP_BATCH_ROWS + row */
} entry;

odp_status odp_sort_buffer_add(odp_sort_buffer *buffer, const odp_schema *schema, odp_batch *batch, odp_error *err)
{
    if (!odp_grow(&buffer->batches, &buffer->batch_capacity, buffer->batch_count + 1, sizeof batch) ||
        !odp_grow(&buffer->entries, &buffer->row_capacity, buffer->row_count + (size_t)batch->row_count,
                  sizeof(entry))) {
        odp_batch_free(batch);
        return odp_fail_memory(err);
    }
    uint32_t first_arrival = (uint32_t)buffer->batch_count * ODP_BATCH_ROWS;
    buffer->batches[buffer->batch_count++] = batch;
    buffer->bytes +=
        sizeof *batch + (size_t)batch->column_count * (sizeof(odp_column) + sizeof(odp_value)) + batch->arena.bytes;
    for (int row = 0; row < batch->row_count; row++) {
        if (batch->ops[row] == ODP_OP_SKIP) continue;
        buffer->has_ops |= batch->ops[row] != ODP_OP_PUT;
        buffer->key.size = 0;
        odp_key_encode(schema, (odp_row){batch, row}, &buffer->key);
        const char *key = odp_arena_copy(&buffer->keys, buffer->key.data, buffer->key.size);
        if (!key || buffer->key.failed) return odp_fail_memory(err);
        buffer->entries[buffer->row_count++] =
            (entry){0, key, (uint32_t)buffer->key.size, first_arrival + (uint32_t)row};
        buffer->bytes += 2 * sizeof(entry) + buffer->key.size;
    }
    return ODP_OK;
}

static int compare_entries(const void *a, const void *b)
{
    const entry *left = a;
    const entry *right = b;
    if (left->prefix != right->prefix) return left->prefix < right->prefix ? -1 : 1;
    int order = odp_bytes_compare(left->key, left->key_size, right->key, right->key_size);
    return order ? order : (left->arrival > right->arrival) - (left->arrival < right->arrival);
}

static void set_prefixes(entry *entries, size_t count)
{
    uint32_t shared = entries[0].key_size;
    for (size_t i = 1; i < count; i++) {
        uint32_t same = 0;
        while (same < shared && same < entries[i].key_size && entries[i].key[same] == entries[0].key[same]) same++;
        shared = same;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t word = 0;
        uint32_t rest = entries[i].key_size - shared;
        memcpy(&word, entries[i].key + shared, rest < sizeof word ? rest : sizeof word);
        entries[i].prefix = __builtin_bswap64(word);
    }
}

void odp_sort_buffer_sort(odp_sort_buffer *buffer)
{
    size_t in_order = 1;
    while (in_order < buffer->row_count &&
           compare_entries(&buffer->entries[in_order - 1], &buffer->entries[in_order]) < 0)
        in_order++;
    if (in_order >= buffer->row_count) return;
    set_prefixes(buffer->entries, buffer->row_count);
    qsort(buffer->entries, buffer->row_count, sizeof(entry), compare_entries);
}

odp_value odp_sort_buffer_key(const odp_sort_buffer *buffer, size_t place)
{
    return odp_bytes(ODP_BLOB, buffer->entries[place].key, buffer->entries[place].key_size);
}

static odp_row row_at(const odp_sort_buffer *buffer, size_t place)
{
    uint32_t arrival = buffer->entries[place].arrival;
    return (odp_row){buffer->batches[arrival / ODP_BATCH_ROWS], (int)(arrival % ODP_BATCH_ROWS)};
}

static bool whole_batch_is_next(const odp_sort_buffer *buffer)
{
    const entry *next = buffer->entries + buffer->handed_out;
    if (buffer->row_count - buffer->handed_out < ODP_BATCH_ROWS || next->arrival % ODP_BATCH_ROWS) return false;
    for (uint32_t i = 1; i < ODP_BATCH_ROWS; i++)
        if (next[i].arrival != next->arrival + i) return false;
    return true;
}

odp_status odp_sort_buffer_next(odp_sort_buffer *buffer, odp_collector *collector, const odp_batch **batch,
                                odp_error *err)
{
    if (whole_batch_is_next(buffer)) {
        *batch = row_at(buffer, buffer->handed_out).batch;
        buffer->handed_out += ODP_BATCH_ROWS;
        return ODP_OK;
    }
    odp_batch_clear(collector->batch);
    for (size_t bytes = 0;
         buffer->handed_out < buffer->row_count && collector->count < ODP_BATCH_ROWS && bytes < ODP_BATCH_BYTES;) {
        odp_row row = row_at(buffer, buffer->handed_out++);
        if (row.batch->arena.bytes >= ODP_BATCH_BYTES) bytes += row.batch->arena.bytes / (size_t)row.batch->row_count;
        odp_collector_add(collector, row);
    }
    return odp_collector_finish(collector, batch, err);
}

void odp_sort_buffer_clear(odp_sort_buffer *buffer)
{
    for (size_t i = 0; i < buffer->batch_count; i++) odp_batch_free(buffer->batches[i]);
    odp_free(buffer->batches);
    odp_free(buffer->entries);
    odp_arena_free(&buffer->keys);
    odp_buf_free(&buffer->key);
    *buffer = (odp_sort_buffer){0};
}
