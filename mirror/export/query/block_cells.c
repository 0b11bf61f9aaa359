#include "export/query/block_cells.h"

#include <math.h>

enum {
    MOST_VALUES_PER_ROW = 16, /* past that, finding the rows that share one does not pay */
    MOST_LENDERS = 2,         /* bytes from further blocks are copied, so that scattered rows hold little memory */
};

/* A value that lies in two blocks is listed twice, unless it is the only one. */
typedef struct lists {
    odp_value values[ODP_BATCH_ROWS];
    uint16_t codes[ODP_BATCH_ROWS];
} lists;

typedef struct target {
    odp_column *cells;
    int field;
    const odp_cells *from; /* pinned, or NULL */
    lists *lists;          /* once the column has had two values */
} target;

struct export_block_cells {
    odp_row_listener listener;
    int64_t heard_count; /* since a row was last taken */
    odp_error failure;
    odp_batch *batch;
    bool has_block;
    int64_t block_id;
    odp_open_block *open; /* pinned, since the cursor may have left it by the time that its rows are copied */
    odp_open_block *lenders[MOST_LENDERS]; /* pinned for as long as the batch has their bytes */
    int lender_count;
    int copied_count, waiting_count;
    uint16_t waiting[ODP_BATCH_ROWS]; /* rows of the block */
    int target_count;
    target targets[];
};

static inline odp_value shown(odp_value value)
{
    if (value.kind > ODP_BIG_DECIMAL) value = odp_value_shown(&value);
    return value.kind != ODP_REAL ? value : isnan(value.real) ? (odp_value){0} : odp_real(value.real);
}

static inline odp_value as_in_sql(const odp_cells *from, int code, odp_spelling *spelling)
{
    return shown(odp_cells_value(from, code, spelling));
}

static inline odp_value owned(odp_arena *arena, odp_value value)
{
    if (!odp_value_has_bytes(&value)) return value;
    value.bytes = value.size ? odp_arena_copy(arena, value.bytes, value.size) : "";
    return value.bytes ? value : (odp_value){0};
}

/* Whether the column's one value also stands for the waiting rows. Writers have a fast way for such a column. */
static bool stays_constant(export_block_cells *self, odp_column *cells, const odp_cells *from)
{
    if (cells->value_count > 1) return false;
    odp_spelling spelling;
    uint16_t checked = (uint16_t)odp_cells_code(from, self->waiting[0]);
    odp_value value = as_in_sql(from, checked, &spelling);
    if (!self->copied_count) cells->values[0] = owned(&self->batch->arena, value);
    if (!odp_value_equal(&value, cells->values)) return false;
    for (int i = 1; from->count > 1 && i < self->waiting_count; i++) {
        uint16_t code = (uint16_t)odp_cells_code(from, self->waiting[i]);
        if (code == checked) continue;
        value = as_in_sql(from, checked = code, &spelling);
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
static int renumber(const export_block_cells *self, const odp_cells *from, int first, uint16_t *used, uint16_t *codes)
{
    uint16_t places[ODP_BATCH_ROWS];
    int count = 0;
    if (from->count > MOST_VALUES_PER_ROW * self->waiting_count) {
        for (; count < self->waiting_count; count++) {
            used[count] = (uint16_t)odp_cells_code(from, self->waiting[count]);
            codes[count] = (uint16_t)(first + count);
        }
        return count;
    }
    memset(places, 0, (size_t)from->count * sizeof *places);
    for (int i = 0; i < self->waiting_count; i++)
        places[codes[i] = (uint16_t)odp_cells_code(from, self->waiting[i])] = 1;
    for (int code = 0; code < from->count; code++) {
        bool is_used = places[code];
        places[code] = (uint16_t)(first + count);
        used[count] = (uint16_t)code;
        count += is_used;
    }
    for (int i = 0; i < self->waiting_count; i++) codes[i] = places[codes[i]];
    return count;
}

/* Whether the waiting rows are all those of the open block, in their order, and it can lend its bytes. */
static bool can_borrow(const export_block_cells *self)
{
    if (!self->open || self->lender_count == MOST_LENDERS || self->waiting_count != self->open->place.row_count)
        return false;
    for (int i = 0; i < self->waiting_count; i++)
        if (self->waiting[i] != i) return false;
    return true;
}

/* For a column as the open block has decoded it. */
static void borrow_column(const export_block_cells *self, odp_column *cells, const odp_cells *from)
{
    const uint16_t *their_codes = (const uint16_t *)from->codes;
    const odp_value *their_values = (const odp_value *)from->data;
    uint16_t *codes = cells->codes + self->copied_count;
    odp_value *values = cells->values + cells->value_count;
    int first = cells->value_count;
    if (first)
        for (int row = 0; row < self->waiting_count; row++) codes[row] = (uint16_t)(their_codes[row] + first);
    else
        memcpy(codes, their_codes, (size_t)self->waiting_count * sizeof *codes);
    for (int i = 0; i < from->count; i++) values[i] = shown(their_values[i]);
    cells->value_count += from->count;
}

static void copy_column(export_block_cells *self, target *column, bool may_borrow)
{
    odp_arena *arena = &self->batch->arena;
    odp_column *cells = column->cells;
    const odp_cells *from = column->from;
    odp_spelling spelling;
    uint16_t used[ODP_BATCH_ROWS];
    if (stays_constant(self, cells, from)) return;
    if (cells->value_count == 1 && !start_lists(self, column)) {
        arena->failed = true;
        return;
    }
    bool is_decoded =
        odp_cells_are_shared(from) && from->form == ODP_CELLS_VALUES && from->codes && from->code_bytes == sizeof *used;
    if (may_borrow && is_decoded && from->count <= self->waiting_count) {
        borrow_column(self, cells, from);
        return;
    }
    int count = renumber(self, from, cells->value_count, used, cells->codes + self->copied_count);
    for (int i = 0; i < count; i++)
        cells->values[cells->value_count++] = owned(arena, as_in_sql(from, used[i], &spelling));
}

static void unpin(export_block_cells *self)
{
    for (target *column = self->targets; column < self->targets + self->target_count && column->from; column++) {
        odp_cells_pin(column->from, -1);
        column->from = NULL;
    }
    if (self->open) self->open->pins--;
    self->open = NULL;
    self->has_block = false;
}

static void release_lenders(export_block_cells *self)
{
    while (self->lender_count) self->lenders[--self->lender_count]->pins--;
}

static void leave_block(export_block_cells *self)
{
    if (!self->copied_count) release_lenders(self); /* they were the last batch's */
    bool borrows = self->has_block && can_borrow(self);
    if (borrows) (self->lenders[self->lender_count++] = self->open)->pins++;
    for (int i = 0; self->has_block && self->waiting_count && i < self->target_count; i++)
        copy_column(self, &self->targets[i], borrows);
    self->copied_count += self->waiting_count;
    self->waiting_count = 0;
    unpin(self);
}

static odp_status enter_block(export_block_cells *self, odp_cursor *cursor, odp_error *err)
{
    odp_status rc = ODP_OK;
    leave_block(self);
    for (target *column = self->targets; rc == ODP_OK && column < self->targets + self->target_count; column++)
        if ((rc = odp_cursor_cells(cursor, column->field, &column->from, err)) == ODP_OK)
            odp_cells_pin(column->from, 1);
    if ((self->open = cursor->open)) self->open->pins++;
    self->has_block = rc == ODP_OK;
    self->block_id = cursor->place.id;
    return rc == ODP_OK ? ODP_OK : odp_context(err, "%s", cursor->cache->fetcher.table->name);
}

static void hear(odp_row_listener *listener, odp_cursor *cursor, int row)
{
    export_block_cells *self = (export_block_cells *)listener;
    if (self->heard_count++) return;
    if (!self->has_block || self->block_id != cursor->place.id) enter_block(self, cursor, &self->failure);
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
    release_lenders(self);
    unpin(self);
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
    if (!self->has_block) return (*err = self->failure).status;
    self->heard_count = 0;
    self->waiting_count++;
    return ODP_OK;
}

void export_block_cells_finish(export_block_cells *self)
{
    leave_block(self);
    self->copied_count = 0;
}
