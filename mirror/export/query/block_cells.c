#include "export/query/block_cells.h"

#include <math.h>

enum { MOST_VALUES_PER_ROW = 16 }; /* past that, finding the rows that share one does not pay */

/* A value that lies in two blocks is listed twice, unless it is the only one. */
typedef struct lists {
    odp_value values[ODP_BATCH_ROWS];
    uint16_t codes[ODP_BATCH_ROWS];
} lists;

typedef struct target {
    odp_column *cells;
    int field;
    lists *lists; /* once the column has had two values */
} target;

struct export_block_cells {
    odp_row_listener listener;
    int64_t heard_count; /* since a row was last taken */
    odp_error failure;
    odp_batch *batch;
    odp_cache *cache;
    odp_cached *block; /* pinned, since the cursor may have left it by the time that its rows are copied */
    int copied_count, waiting_count;
    uint16_t waiting[ODP_BATCH_ROWS]; /* rows of the block */
    int target_count;
    target targets[];
};

static inline odp_value as_in_sql(const odp_value *stored)
{
    odp_value value = stored->kind > ODP_BLOB ? odp_value_shown(stored) : *stored;
    return value.kind != ODP_REAL ? value : isnan(value.real) ? (odp_value){0} : odp_real(value.real);
}

static inline odp_value owned(odp_arena *arena, odp_value value)
{
    if (!odp_value_has_bytes(&value)) return value;
    value.bytes = value.size ? odp_arena_copy(arena, value.bytes, value.size) : "";
    return value.bytes ? value : (odp_value){0};
}

/* Whether the column's one value also stands for the waiting rows. Writers have a fast way for such a column. */
static bool stays_constant(export_block_cells *self, odp_column *cells, const odp_column *from)
{
    if (cells->value_count > 1) return false;
    uint16_t checked = from->codes[self->waiting[0]];
    odp_value value = as_in_sql(&from->values[checked]);
    if (!self->copied_count) cells->values[0] = owned(&self->batch->arena, value);
    if (!odp_value_equal(&value, cells->values)) return false;
    for (int i = 1; from->value_count > 1 && i < self->waiting_count; i++) {
        uint16_t code = from->codes[self->waiting[i]];
        if (code == checked) continue;
        value = as_in_sql(&from->values[checked = code]);
        if (!odp_value_equal(&value, cells->values)) return false;
    }
    return true;
}

static bool start_lists(export_block_cells *self, target *column)
{
    if (!column->lists && !(column->lists = odp_alloc(sizeof *column->lists))) return false;
    column->lists->values[0] = column->cells->values[0];
    memset(column->lists->codes, 0, (size_t)self->copied_count * sizeof *column->lists->codes);
    *column->cells = (odp_column){
        .values = column->lists->values, .codes = column->lists->codes, .value_count = self->copied_count > 0};
    return true;
}

/* Lists the block's codes that the waiting rows use, and gives each row the place of its own in that list plus `first`.
 * Returns their number. */
static int renumber(const export_block_cells *self, const odp_column *from, int first, uint16_t *used, uint16_t *codes)
{
    uint16_t places[ODP_BATCH_ROWS];
    int count = 0;
    if (from->value_count > MOST_VALUES_PER_ROW * self->waiting_count) {
        for (; count < self->waiting_count; count++) {
            used[count] = from->codes[self->waiting[count]];
            codes[count] = (uint16_t)(first + count);
        }
        return count;
    }
    memset(places, 0, (size_t)from->value_count * sizeof *places);
    for (int i = 0; i < self->waiting_count; i++) places[codes[i] = from->codes[self->waiting[i]]] = 1;
    for (int code = 0; code < from->value_count; code++) {
        int is_used = places[code];
        places[code] = (uint16_t)(first + count);
        used[count] = (uint16_t)code;
        count += is_used;
    }
    for (int i = 0; i < self->waiting_count; i++) codes[i] = places[codes[i]];
    return count;
}

static void copy_column(export_block_cells *self, target *column)
{
    odp_arena *arena = &self->batch->arena;
    odp_column *cells = column->cells;
    const odp_column *from = self->block->columns[column->field];
    uint16_t used[ODP_BATCH_ROWS];
    if (stays_constant(self, cells, from)) return;
    if (cells->value_count == 1 && !start_lists(self, column)) {
        arena->failed = true;
        return;
    }
    int count = renumber(self, from, cells->value_count, used, cells->codes + self->copied_count);
    for (int i = 0; i < count; i++)
        cells->values[cells->value_count++] = owned(arena, as_in_sql(&from->values[used[i]]));
}

static void leave_block(export_block_cells *self)
{
    for (int i = 0; self->block && self->waiting_count && i < self->target_count; i++)
        copy_column(self, &self->targets[i]);
    self->copied_count += self->waiting_count;
    self->waiting_count = 0;
    odp_cache_release(self->cache, self->block);
    self->block = NULL;
}

static odp_status enter_block(export_block_cells *self, odp_cursor *cursor, odp_error *err)
{
    leave_block(self);
    self->cache = &cursor->scanned->cache;
    for (int i = 0; i < self->target_count; i++)
        if (odp_cursor_column(cursor, self->targets[i].field, err) != ODP_OK)
            return odp_context(err, "%s", self->cache->table->name);
    self->block = cursor->block;
    self->block->pins++;
    return ODP_OK;
}

static void hear(odp_row_listener *listener, odp_cursor *cursor, int row)
{
    export_block_cells *self = (export_block_cells *)listener;
    if (self->heard_count++) return;
    if (!self->block || self->block != cursor->block) enter_block(self, cursor, &self->failure);
    self->waiting[self->waiting_count] = (uint16_t)row;
}

export_block_cells *export_block_cells_new(odp_batch *batch, const export_narrow *narrow, int table)
{
    export_block_cells *self = odp_alloc(sizeof *self + (size_t)batch->column_count * sizeof(target));
    if (!self) return NULL;
    self->listener.hear = hear;
    self->batch = batch;
    for (int i = 0; i < batch->column_count; i++)
        if (narrow->places[i].table == table)
            self->targets[self->target_count++] =
                (target){.cells = &batch->columns[i], .field = narrow->places[i].field};
    export_narrow_listen(narrow, table, &self->listener);
    return self;
}

void export_block_cells_free(export_block_cells *self)
{
    if (!self) return;
    odp_cache_release(self->cache, self->block);
    for (int i = 0; i < self->target_count; i++) odp_free(self->targets[i].lists);
    odp_free(self);
}

bool export_block_cells_has_row(const export_block_cells *self)
{
    return self->heard_count == 1;
}

odp_status export_block_cells_take(export_block_cells *self, odp_error *err)
{
    if (self->heard_count != 1) return odp_fail(err, ODP_ERROR, "a table has lost its place in the midst of the query");
    if (!self->block) return (*err = self->failure).status;
    self->heard_count = 0;
    self->waiting_count++;
    return ODP_OK;
}

void export_block_cells_finish(export_block_cells *self)
{
    leave_block(self);
    self->copied_count = 0;
}
