#include "store/scan/grouping.h"

#include <stdlib.h>

#include "core/key.h"

enum { FIRST_SLOTS = 64 };

odp_grouping *odp_grouping_new(odp_allowance *allowance, odp_carried *carried)
{
    odp_grouping *grouping = odp_alloc(sizeof *grouping);
    if (grouping)
        *grouping = (odp_grouping){.carried = *carried, .runs.spill.allowance = allowance};
    else
        odp_carried_free(carried);
    return grouping;
}

static void forget_keys(odp_grouping *grouping)
{
    odp_free(grouping->slots);
    odp_arena_free(&grouping->arena);
    grouping->slots = NULL;
    grouping->key_count = grouping->slot_count = 0;
}

void odp_grouping_free(odp_grouping *grouping)
{
    if (!grouping) return;
    forget_keys(grouping);
    odp_free(grouping->keys);
    odp_buf_free(&grouping->key);
    odp_runs_free(&grouping->runs);
    odp_carried_free(&grouping->carried);
    odp_free(grouping);
}

/* Numbers the found rows' distinct combinations of codes, and notes a row that has each. */
static odp_status combine(odp_cursor *cursor, const odp_terms *terms, uint32_t *numbers, uint16_t *samples, int *count,
                          odp_error *err)
{
    uint32_t pairs[ODP_BATCH_ROWS];
    uint16_t slots[2 * ODP_BATCH_ROWS]; /* a number plus 1 */
    uint32_t slot_count = cursor->found_count == 1 ? 2 : ODP_COUNT(slots);
    *count = 1;
    samples[0] = cursor->found[0];
    memset(numbers, 0, (size_t)cursor->found_count * sizeof *numbers);
    for (int i = 0; i < terms->group_count; i++) {
        const odp_cells *cells;
        ODP_TRY(odp_cursor_cells(cursor, terms->groups[i].column, &cells, err));
        memset(slots, 0, slot_count * sizeof *slots);
        *count = 0;
        for (int at = 0; at < cursor->found_count; at++) {
            uint32_t code = (uint32_t)odp_cells_code(cells, cursor->found[at]);
            uint32_t pair = numbers[at] * ODP_BATCH_ROWS + code;
            uint32_t slot = (code + numbers[at] * 1231U) & (slot_count - 1);
            while (slots[slot] && pairs[slots[slot] - 1] != pair) slot = (slot + 1) & (slot_count - 1);
            if (!slots[slot]) {
                pairs[*count] = pair;
                samples[*count] = cursor->found[at];
                slots[slot] = (uint16_t)++ * count;
            }
            numbers[at] = slots[slot] - 1U;
        }
    }
    return ODP_OK;
}

static void encode_key(odp_buf *key, const odp_terms *terms, const odp_cursor *cursor, int row)
{
    key->size = 0;
    for (int i = 0; i < terms->group_count; i++) {
        odp_spelling spelling;
        odp_value value = odp_cells_at(odp_cursor_find(cursor, terms->groups[i].column), row, &spelling);
        size_t start = key->size;
        odp_key_add_value(&value, key);
        for (size_t at = start; terms->groups[i].descends && at < key->size; at++) key->data[at] = (char)~key->data[at];
    }
}

static uint32_t *find_slot(const odp_grouping *grouping, const odp_value *key)
{
    size_t mask = grouping->slot_count - 1;
    size_t at = odp_value_hash(0, key) >> 32 & mask;
    while (grouping->slots[at] && !odp_value_equal(&grouping->keys[grouping->slots[at] - 1], key)) at = (at + 1) & mask;
    return &grouping->slots[at];
}

static bool make_room(odp_grouping *grouping)
{
    if (!odp_grow(&grouping->keys, &grouping->key_capacity, grouping->key_count + 1, sizeof *grouping->keys))
        return false;
    if (2 * grouping->key_count < grouping->slot_count) return true;
    size_t slot_count = grouping->slot_count ? 2 * grouping->slot_count : FIRST_SLOTS;
    uint32_t *slots = odp_alloc(slot_count * sizeof *slots);
    if (!slots) return false;
    odp_free(grouping->slots);
    grouping->slots = slots;
    grouping->slot_count = slot_count;
    for (size_t i = 0; i < grouping->key_count; i++) *find_slot(grouping, &grouping->keys[i]) = (uint32_t)i + 1;
    return true;
}

/* Finds or adds the key that was just encoded. False if out of memory. */
static bool number_key(odp_grouping *grouping, uint32_t *number)
{
    odp_value key = odp_bytes(ODP_BLOB, grouping->key.data, grouping->key.size);
    if (grouping->key.failed || !make_room(grouping)) return false;
    uint32_t *slot = find_slot(grouping, &key);
    if (!*slot) {
        /* A key's number lies before its bytes, to be found again after the sort. */
        uint32_t *copy = odp_arena_alloc(&grouping->arena, sizeof *copy + key.size);
        if (!copy) return false;
        *copy = (uint32_t)grouping->key_count;
        key.bytes = memcpy(copy + 1, key.bytes, key.size);
        grouping->keys[grouping->key_count] = key;
        *slot = (uint32_t)++grouping->key_count;
    }
    *number = *slot - 1;
    return true;
}

static int by_bytes(const void *a, const void *b)
{
    const odp_value *left = a;
    const odp_value *right = b;
    return odp_bytes_compare(left->bytes, left->size, right->bytes, right->size);
}

static odp_status end_run(odp_grouping *grouping, odp_error *err)
{
    if (!grouping->key_count) return ODP_OK;
    uint32_t *ranks = grouping->slots;
    qsort(grouping->keys, grouping->key_count, sizeof *grouping->keys, by_bytes);
    for (size_t i = 0; i < grouping->key_count; i++)
        ranks[((const uint32_t *)grouping->keys[i].bytes)[-1]] = (uint32_t)i;
    odp_status rc = odp_runs_end_run(&grouping->runs, ranks, grouping->keys, err);
    forget_keys(grouping);
    return rc;
}

odp_status odp_grouping_add(odp_grouping *grouping, const odp_terms *terms, odp_cursor *cursor, odp_error *err)
{
    uint32_t numbers[ODP_BATCH_ROWS];
    uint32_t by_combination[ODP_BATCH_ROWS];
    uint16_t samples[ODP_BATCH_ROWS];
    int count;
    ODP_TRY(combine(cursor, terms, numbers, samples, &count, err));
    for (int i = 0; i < count; i++) {
        encode_key(&grouping->key, terms, cursor, samples[i]);
        if (!number_key(grouping, &by_combination[i])) return odp_fail_memory(err);
    }
    for (int at = 0; at < cursor->found_count; at++) numbers[at] = by_combination[numbers[at]];
    ODP_TRY(odp_runs_add(&grouping->runs, &grouping->carried, cursor, numbers, err));
    size_t key_bytes = grouping->arena.bytes + 2 * grouping->key_count * sizeof *grouping->keys;
    return odp_runs_is_full(&grouping->runs, key_bytes) ? end_run(grouping, err) : ODP_OK;
}

odp_status odp_grouping_next(odp_grouping *grouping, odp_error *err)
{
    odp_piece piece;
    if (grouping->reader && odp_spill_tell(grouping->reader) < grouping->piece_end) return ODP_OK;
    ODP_TRY(end_run(grouping, err));
    ODP_TRY(odp_runs_next(&grouping->runs, &piece, err));
    grouping->reader = piece.reader;
    if (piece.reader) grouping->piece_end = odp_spill_tell(piece.reader) + piece.size;
    return ODP_OK;
}
