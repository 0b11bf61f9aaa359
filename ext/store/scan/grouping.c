#include "store/scan/grouping.h"

enum { WINDOW_ROWS = 5 << 18, FEWEST_WINDOW_ROWS = 4 * ODP_BATCH_ROWS, VALUE_BYTES = 64 << 20 };

static int field_count(const odp_grouping *grouping)
{
    return grouping->window.cursor->scanned->cache.table->schema.count;
}

static odp_status fill(odp_grouping *grouping, odp_error *err)
{
    odp_arena_free(&grouping->arena);
    memset(grouping->values, 0, ((size_t)field_count(grouping) + 1) * sizeof *grouping->values);
    odp_status rc = odp_window_fill(&grouping->window, err);
    if (rc != ODP_OK) grouping->window.row_count = 0;
    return rc;
}

odp_status odp_grouping_open(odp_cursor *cursor, odp_grouping **grouping, odp_error *err)
{
    odp_grouping *opened =
        odp_alloc(sizeof *opened + ((size_t)cursor->scanned->cache.table->schema.count + 1) * sizeof(odp_value *));
    *grouping = NULL;
    if (!opened) return odp_fail_memory(err);
    opened->values = (odp_value **)(opened + 1);
    opened->window = (odp_window){.cursor = cursor, .most_rows = WINDOW_ROWS};
    odp_status rc = fill(opened, err);
    if (rc == ODP_OK)
        *grouping = opened;
    else
        odp_grouping_close(opened);
    return rc;
}

static odp_status restart(odp_grouping *grouping, size_t *at, odp_error *err)
{
    ODP_TRY(odp_window_move_to(&grouping->window, *at, err));
    *at = 0;
    return fill(grouping, err);
}

odp_status odp_grouping_next_window(odp_grouping *grouping, size_t *at, odp_error *err)
{
    return grouping->window.is_last ? ODP_OK : restart(grouping, at, err);
}

/* The block will go, so its texts are copied: each once, and only if a row of the window has it. */
static void scatter(const odp_column *column, const uint16_t *rows, const uint32_t *places, int count, odp_arena *arena,
                    odp_value *values)
{
    const char *copies[ODP_BATCH_ROWS];
    memset(copies, 0, (size_t)column->value_count * sizeof *copies);
    for (int i = 0; i < count; i++) {
        uint16_t code = column->codes[rows[i]];
        odp_value value = column->values[code];
        if (odp_value_has_bytes(&value)) {
            if (!copies[code]) copies[code] = odp_arena_copy(arena, value.bytes, value.size);
            value.bytes = copies[code];
        }
        values[places[i]] = value;
    }
}

/* Leaves values[column] NULL if it would not fit and the window can still shrink. */
static odp_status try_column(odp_grouping *grouping, int column, odp_error *err)
{
    const odp_window *window = &grouping->window;
    odp_cache *cache = &window->cursor->scanned->cache;
    size_t budget = window->row_count > FEWEST_WINDOW_ROWS ? VALUE_BYTES : SIZE_MAX;
    if (grouping->arena.bytes + window->row_count * sizeof(odp_value) > budget) return ODP_OK;
    odp_value *values = odp_arena_alloc(&grouping->arena, window->row_count * sizeof *values);
    if (!values) return odp_fail_memory(err);
    for (size_t i = 0, first = 0; i < window->block_count; first += (size_t)window->blocks[i++].found_count) {
        const struct odp_window_block *block = &window->blocks[i];
        if (column == field_count(grouping)) {
            for (size_t at = first; at < first + (size_t)block->found_count; at++)
                values[window->places[at]] = odp_int(odp_rowid_of(block->place.id, window->rows[at]));
        } else if (block->found_count) {
            odp_cached *cached;
            ODP_TRY(odp_cache_pin(cache, block->place, false, &cached, err));
            odp_status rc = odp_cache_column(cache, cached, column, err);
            if (rc == ODP_OK)
                scatter(cached->columns[column], window->rows + first, window->places + first, block->found_count,
                        &grouping->arena, values);
            odp_cache_release(cache, cached);
            if (rc != ODP_OK) return rc;
        }
        if (grouping->arena.failed) return odp_fail_memory(err);
        if (grouping->arena.bytes > budget) return ODP_OK;
    }
    grouping->values[column] = values;
    return ODP_OK;
}

odp_status odp_grouping_column(odp_grouping *grouping, int column, size_t *at, odp_error *err)
{
    for (;;) {
        ODP_TRY(try_column(grouping, column, err));
        if (grouping->values[column]) return ODP_OK;
        grouping->window.most_rows = grouping->window.row_count / 2;
        ODP_TRY(restart(grouping, at, err));
    }
}

void odp_grouping_close(odp_grouping *grouping)
{
    if (!grouping) return;
    odp_window_free(&grouping->window);
    odp_arena_free(&grouping->arena);
    odp_free(grouping);
}
