#include "export/parquet/cells.h"

enum { FIRST_SLOTS = 16, UNSEEN = UINT16_MAX };

static uint16_t *find_slot(const parquet_cells *cells, const odp_value *value)
{
    for (size_t at = odp_value_hash(0, value);; at++) {
        uint16_t *slot = &cells->slots[at & (cells->slot_count - 1)];
        if (!*slot || odp_value_equal(&cells->values[*slot - 1], value)) return slot;
    }
}

static bool make_room_for_value(parquet_cells *cells)
{
    if (cells->value_count == cells->value_capacity &&
        !odp_grow(&cells->values, &cells->value_capacity, cells->value_count + 1, sizeof *cells->values))
        return false;
    if (2 * cells->value_count < cells->slot_count) return true;
    odp_free(cells->slots);
    cells->slot_count = cells->slot_count ? 4 * cells->slot_count : FIRST_SLOTS;
    cells->slots = odp_alloc(cells->slot_count * sizeof *cells->slots);
    if (!cells->slots) return false;
    for (size_t i = 0; i < cells->value_count; i++) *find_slot(cells, &cells->values[i]) = (uint16_t)(i + 1);
    return true;
}

static bool find_code(parquet_cells *cells, const odp_value *cell, odp_arena *arena, uint16_t *code)
{
    odp_value value = cell->kind <= ODP_BIG_DECIMAL ? *cell : odp_value_shown(cell);
    *code = 0;
    if (value.kind == ODP_NULL) return true;
    if (!make_room_for_value(cells)) return false;
    uint16_t *slot = find_slot(cells, &value);
    if (!*slot) {
        if (odp_value_has_bytes(&value)) value.bytes = odp_arena_copy(arena, value.bytes, value.size);
        if (arena->failed) return false;
        cells->values[cells->value_count++] = value;
        *slot = (uint16_t)cells->value_count;
    }
    *code = *slot;
    return true;
}

static bool add_codes(parquet_cells *cells, const odp_column *column, int row_count, odp_arena *arena)
{
    bool was_constant = !cells->codes;
    if (!odp_grow(&cells->codes, &cells->code_capacity, cells->row_count + (size_t)row_count, sizeof *cells->codes))
        return false;
    for (size_t row = 0; was_constant && row < cells->row_count; row++) cells->codes[row] = cells->only_code;

    /* Each of the batch's values is looked up once, and only if a row has it. */
    uint16_t known[ODP_BATCH_ROWS];
    memset(known, 0xFF, sizeof known);
    uint16_t *codes = cells->codes + cells->row_count;
    for (int row = 0; row < row_count; row++) {
        uint16_t theirs = column->codes[row];
        uint16_t code = theirs < ODP_BATCH_ROWS ? known[theirs] : UNSEEN;
        if (code == UNSEEN && !find_code(cells, &column->values[theirs], arena, &code)) return false;
        if (theirs < ODP_BATCH_ROWS) known[theirs] = code;
        codes[row] = code;
    }
    return true;
}

bool parquet_cells_add(parquet_cells *cells, const odp_column *column, int row_count, odp_arena *arena)
{
    bool stays_constant = false;
    if (!cells->codes && column->value_count == 1) {
        uint16_t code;
        if (!find_code(cells, column->values, arena, &code)) return false;
        if (cells->row_count == 0) cells->only_code = code;
        stays_constant = code == cells->only_code;
    }
    if (!stays_constant && !add_codes(cells, column, row_count, arena)) return false;
    cells->row_count += (size_t)row_count;
    return true;
}

size_t parquet_cells_bytes(const parquet_cells *cells)
{
    return cells->value_capacity * sizeof *cells->values +
           (cells->code_capacity + cells->slot_count) * sizeof(uint16_t);
}

void parquet_cells_free(parquet_cells *cells)
{
    odp_free(cells->values);
    odp_free(cells->codes);
    odp_free(cells->slots);
    *cells = (parquet_cells){0};
}
