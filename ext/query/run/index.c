#include "query/run/index.h"

static bool has_null(const odp_keys *keys, uint32_t number)
{
    for (int i = 0; i < keys->width; i++)
        if (keys->values[(size_t)number * keys->width + i].kind == ODP_NULL) return true;
    return false;
}

/* Leaves each row's key number in `next`. */
static odp_status number_rows(odp_index *index, const odp_rows *rows, const int *columns, int width, odp_error *err)
{
    odp_keys *keys = &index->keys;
    keys->width = width;
    keys->borrows = true;
    keys->share.budget = rows->share.budget;
    odp_keys_clear(keys);
    index->has_serials = odp_serials_fit(&index->serials, rows, columns, width);
    for (uint32_t done = 0; done < rows->count; done += ODP_CHUNK_ROWS) {
        odp_vector vectors[ODP_MOST_KEYS];
        uint32_t *numbers = index->next + done + 1;
        int count = odp_chunk_size(rows->count, done);
        for (int i = 0; i < width; i++) vectors[i] = odp_rows_view(rows, columns[i], done + 1);
        if (index->has_serials) {
            odp_serials_find(&index->serials, vectors, count, numbers);
            continue;
        }
        ODP_TRY(odp_keys_add(keys, vectors, count, numbers, err));
        /* Where the first rows all differ, so may the rest. */
        if (!done && keys->count == ODP_CHUNK_ROWS) ODP_TRY(odp_keys_expect(keys, rows->count - keys->count, err));
        for (int i = 0; i < count; i++)
            if (has_null(keys, numbers[i])) numbers[i] = ODP_NO_KEY;
    }
    return ODP_OK;
}

odp_status odp_index_build(odp_index *index, const odp_rows *rows, const int *columns, int width, odp_error *err)
{
    if (!odp_grow(&index->next, &index->next_capacity, (size_t)rows->count + 1, sizeof *index->next))
        return odp_fail_memory(err);
    ODP_TRY(number_rows(index, rows, columns, width, err));
    size_t places = (size_t)(index->has_serials ? index->serials.span : index->keys.count) + 1;
    index->share.budget = rows->share.budget;
    ODP_TRY(odp_share_set(&index->share, (places + rows->count) * sizeof(uint32_t), err));
    if (!odp_grow(&index->first, &index->first_capacity, places, sizeof *index->first)) return odp_fail_memory(err);
    memset(index->first, 0, places * sizeof *index->first);
    index->next[0] = index->key_count = 0;
    index->is_unique = true;
    for (uint32_t row = rows->count; row > 0; row--) {
        uint32_t place = index->next[row] + 1;
        index->next[row] = index->first[place];
        if (!place) continue;
        index->key_count += !index->first[place];
        index->is_unique &= !index->first[place];
        index->first[place] = row;
    }
    return ODP_OK;
}

void odp_index_find(const odp_index *index, const odp_vector *vectors, int count, uint32_t *rows)
{
    if (index->has_serials)
        odp_serials_find(&index->serials, vectors, count, rows);
    else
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
