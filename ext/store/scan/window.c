#include "store/scan/window.h"

#include <assert.h>

#include "core/key.h"

enum { GROUP_BYTES = 16 << 20, LEFT_OUT = -1 };

typedef struct odp_window_block window_block;

/* Numbers the found rows' distinct combinations of codes, and notes a row that has each. */
static odp_status combine(odp_cursor *cursor, uint16_t *numbers, uint16_t *samples, int *count, odp_error *err)
{
    enum { SLOTS = 2 * ODP_BATCH_ROWS };
    *count = 1;
    samples[0] = cursor->found[0];
    memset(numbers, 0, (size_t)cursor->found_count * sizeof *numbers);
    for (int i = 0; i < cursor->terms.group_count; i++) {
        ODP_TRY(odp_cursor_column(cursor, cursor->terms.groups[i].column, err));
        const odp_column *column = cursor->block->columns[cursor->terms.groups[i].column];
        uint32_t pairs[ODP_BATCH_ROWS];
        uint16_t slots[SLOTS] = {0}; /* a number plus 1 */
        *count = 0;
        for (int at = 0; at < cursor->found_count; at++) {
            uint32_t code = column->codes[cursor->found[at]];
            uint32_t pair = (uint32_t)numbers[at] * ODP_BATCH_ROWS + code;
            uint32_t slot = (code + numbers[at] * 1231U) % SLOTS;
            while (slots[slot] && pairs[slots[slot] - 1] != pair) slot = (slot + 1) % SLOTS;
            if (!slots[slot]) {
                pairs[*count] = pair;
                samples[*count] = cursor->found[at];
                slots[slot] = (uint16_t)++ * count;
            }
            numbers[at] = slots[slot] - 1;
        }
    }
    return ODP_OK;
}

static void encode_key(odp_window *window, int row)
{
    const odp_cursor *cursor = window->cursor;
    odp_buf *key = &window->key;
    key->size = 0;
    for (int i = 0; i < cursor->terms.group_count; i++) {
        const odp_column *column = cursor->block->columns[cursor->terms.groups[i].column];
        size_t start = key->size;
        odp_key_add_value(&column->values[column->codes[row]], key);
        for (size_t at = start; cursor->terms.groups[i].descends && at < key->size; at++)
            key->data[at] = (char)~key->data[at];
    }
}

static int compare_keys(const odp_buf *a, const odp_buf *b)
{
    return odp_bytes_compare(a->data, a->size, b->data, b->size);
}

static bool make_room_for_a_block(odp_window *window)
{
    size_t needed = window->row_count + ODP_BATCH_ROWS;
    size_t capacity = window->row_capacity;
    return odp_grow(&window->blocks, &window->block_capacity, window->block_count + 1, sizeof *window->blocks) &&
           odp_grow(&window->rows, &capacity, needed, sizeof *window->rows) &&
           odp_grow(&window->places, &window->row_capacity, needed, sizeof *window->places);
}

/* While the pass lasts, `places` holds the numbers of the rows' groups. */
static odp_status take_block(odp_window *window, int64_t *to_skip, odp_error *err)
{
    odp_cursor *cursor = window->cursor;
    uint16_t numbers[ODP_BATCH_ROWS];
    uint16_t samples[ODP_BATCH_ROWS];
    int64_t groups[ODP_BATCH_ROWS];
    int64_t first_group = LEFT_OUT;
    int count;
    ODP_TRY(combine(cursor, numbers, samples, &count, err));
    for (int i = 0; i < count; i++) {
        encode_key(window, samples[i]);
        int order = compare_keys(&window->key, &window->first_key);
        groups[i] = LEFT_OUT;
        if (order < 0 || (window->cut_key.size && compare_keys(&window->key, &window->cut_key) >= 0)) continue;
        const odp_group *group = odp_groups_find(&window->groups, &window->key);
        if (!group) return odp_fail_memory(err);
        groups[i] = group->number;
        if (order == 0) first_group = group->number;
    }
    if (window->key.failed || !make_room_for_a_block(window)) return odp_fail_memory(err);
    size_t end = window->row_count;
    for (int at = 0; at < cursor->found_count; at++) {
        int64_t group = groups[numbers[at]];
        if (group == LEFT_OUT || (group == first_group && (*to_skip)-- > 0)) continue;
        window->groups.items[group].rows++;
        window->rows[end] = cursor->found[at];
        window->places[end++] = (uint32_t)group;
    }
    if (end > window->row_count)
        window->blocks[window->block_count++] = (window_block){cursor->place, (int)(end - window->row_count)};
    window->row_count = end;
    return ODP_OK;
}

static size_t bytes_of(const odp_group *group)
{
    return 2 * sizeof *group + group->key.size;
}

/* `numbers` has, by a group's old number, its new one plus 1, or 0 if it goes. */
static void keep_rows(odp_window *window, const uint32_t *numbers)
{
    size_t from = 0;
    size_t to = 0;
    for (window_block *block = window->blocks; block < window->blocks + window->block_count; block++) {
        size_t start = to;
        for (size_t end = from + (size_t)block->found_count; from < end; from++) {
            if (!numbers[window->places[from]]) continue;
            window->rows[to] = window->rows[from];
            window->places[to++] = numbers[window->places[from]] - 1;
        }
        block->found_count = (int)(to - start);
    }
    window->row_count = to;
}

/* Leaves the higher groups for a later window, so that about half of the room is free again. */
static odp_status cut(odp_window *window, odp_error *err)
{
    odp_groups all = window->groups;
    uint32_t *numbers = odp_alloc(all.count * sizeof *numbers);
    bool fits = numbers != NULL;
    window->groups = (odp_groups){0};
    odp_groups_sort(&all);
    for (size_t i = 0, rows = 0, bytes = 0; fits && i < all.count; i++) {
        const odp_group *group = &all.items[i];
        bool is_cut = rows > 0 && (rows + group->rows > window->most_rows / 2 || bytes > GROUP_BYTES / 2);
        odp_buf *key = is_cut ? &window->cut_key : &window->key;
        key->size = 0;
        odp_buf_add(key, group->key.bytes, group->key.size);
        fits = !key->failed;
        if (is_cut) break;
        odp_group *kept = odp_groups_find(&window->groups, key);
        if (kept) kept->rows = group->rows;
        fits = kept != NULL;
        numbers[group->number] = (uint32_t)i + 1;
        rows += group->rows;
        bytes += bytes_of(group);
    }
    if (fits) keep_rows(window, numbers);
    odp_free(numbers);
    odp_groups_free(&all);
    return fits ? ODP_OK : odp_fail_memory(err);
}

/* One group alone fills the window. Its later rows are left out, but a lower group may still turn up. */
static void truncate_group(odp_window *window, size_t most)
{
    size_t kept = 0;
    for (window_block *block = window->blocks; block < window->blocks + window->block_count; block++) {
        if ((size_t)block->found_count > most - kept) block->found_count = (int)(most - kept);
        kept += (size_t)block->found_count;
    }
    window->row_count = kept;
    assert(window->groups.items);
    odp_group *group = &window->groups.items[window->places[0]];
    group->rows = (uint32_t)kept;
    window->cut_key.size = 0;
    odp_buf_add(&window->cut_key, group->key.bytes, group->key.size);
}

static odp_status assign_places(odp_window *window, odp_error *err)
{
    uint32_t *next_places = odp_alloc(window->groups.count * sizeof *next_places);
    if (!next_places || window->cut_key.failed) {
        odp_free(next_places);
        return odp_fail_memory(err);
    }
    odp_groups_sort(&window->groups);
    for (uint32_t i = 0, place = 0; i < window->groups.count; place += window->groups.items[i++].rows)
        next_places[window->groups.items[i].number] = place;
    for (size_t i = 0; i < window->row_count; i++) window->places[i] = next_places[window->places[i]]++;
    odp_free(next_places);
    return ODP_OK;
}

odp_status odp_window_fill(odp_window *window, odp_error *err)
{
    int64_t to_skip = window->skipped;
    odp_groups_free(&window->groups);
    window->block_count = window->row_count = window->cut_key.size = 0;
    while (window->cursor->found_count) {
        ODP_TRY(take_block(window, &to_skip, err));
        size_t group_bytes = window->groups.keys.bytes + 2 * window->groups.count * sizeof(odp_group);
        if (window->row_count > window->most_rows || (group_bytes > GROUP_BYTES && window->groups.count > 2)) {
            ODP_TRY(cut(window, err));
            if (window->row_count > window->most_rows * 3 / 4) truncate_group(window, window->most_rows * 3 / 4);
        }
        ODP_TRY(odp_cursor_next_block(window->cursor, err));
    }
    window->is_last = window->cut_key.size == 0;
    return assign_places(window, err);
}

odp_status odp_window_move_to(odp_window *window, size_t place, odp_error *err)
{
    const odp_group *group = window->groups.items;
    for (; place >= group->rows && group + 1 < window->groups.items + window->groups.count; group++)
        place -= group->rows;
    if (odp_bytes_compare(group->key.bytes, group->key.size, window->first_key.data, window->first_key.size) != 0)
        window->skipped = 0;
    window->skipped += (int64_t)place;
    window->first_key.size = 0;
    odp_buf_add(&window->first_key, group->key.bytes, group->key.size);
    ODP_TRY(odp_buf_check(&window->first_key, err));
    return odp_cursor_rewind(window->cursor, err);
}

void odp_window_free(odp_window *window)
{
    odp_free(window->blocks);
    odp_free(window->rows);
    odp_free(window->places);
    odp_groups_free(&window->groups);
    odp_buf_free(&window->first_key);
    odp_buf_free(&window->key);
    odp_buf_free(&window->cut_key);
}
