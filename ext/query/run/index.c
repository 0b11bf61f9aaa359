#include "query/run/index.h"

static bool has_null(const odp_keys *keys, uint32_t number)
{
    for (int i = 0; i < keys->width; i++)
        if (keys->values[(size_t)number * keys->width + i].kind == ODP_NULL) return true;
    return false;
}

odp_status odp_index_build(odp_index *index, const odp_rows *rows, const int *columns, int width, odp_error *err)
{
    odp_keys *keys = &index->keys;
    keys->width = width;
    keys->borrows = true;
    keys->share.budget = index->share.budget = rows->share.budget;
    odp_keys_clear(keys);
    ODP_TRY(odp_share_set(&index->share, 2 * sizeof(uint32_t) * rows->count, err));
    if (!odp_grow(&index->next, &index->next_capacity, (size_t)rows->count + 1, sizeof *index->next))
        return odp_fail_memory(err);
    ODP_TRY(odp_keys_expect(keys, rows->count, err));
    for (uint32_t done = 0; done < rows->count; done += ODP_CHUNK_ROWS) {
        odp_vector vectors[ODP_MOST_KEYS];
        for (int i = 0; i < width; i++) vectors[i] = odp_rows_view(rows, columns[i], done + 1);
        ODP_TRY(odp_keys_add(keys, vectors, odp_chunk_size(rows->count, done), index->next + done + 1, err));
    }
    if (!odp_grow(&index->first, &index->first_capacity, (size_t)keys->count + 1, sizeof *index->first))
        return odp_fail_memory(err);
    memset(index->first, 0, ((size_t)keys->count + 1) * sizeof *index->first);
    index->next[0] = 0;
    /* `first` is shifted by one, so that ODP_NO_KEY finds a 0 as well. */
    for (uint32_t row = rows->count; row > 0; row--) {
        uint32_t *first = &index->first[index->next[row] + 1];
        bool is_findable = !has_null(keys, index->next[row]);
        index->next[row] = *first;
        if (is_findable) *first = row;
    }
    index->is_unique = keys->count == rows->count;
    return ODP_OK;
}

void odp_index_find(const odp_index *index, const odp_vector *vectors, int count, uint32_t *rows)
{
    odp_keys_find(&index->keys, vectors, count, rows);
    for (int i = 0; i < count; i++) rows[i] = index->first[(uint32_t)(rows[i] + 1)];
}

void odp_index_free(odp_index *index)
{
    odp_keys_free(&index->keys);
    odp_free(index->first);
    odp_free(index->next);
    odp_share_release(&index->share);
    *index = (odp_index){0};
}
