#include "odata/read/split.h"

#include "odata/read/literal.h"

enum { SPARE_CUTS = 8 };

/* Each text is empty, or terms that each begin with " and ". */
typedef struct odp_key_range {
    int level;         /* the field of the key that `low` and `high` bound */
    const char *equal; /* for the fields before it */
    const char *low, *high;
    struct odp_key_range *next;
} range;

static const char joint[] = " and ";

static const odp_field *key_field(const odp_windows *windows, int level)
{
    const odp_schema *declared = &windows->read->source->schema;
    return &declared->fields[declared->keys[level]];
}

bool odp_split_is_possible(const odp_windows *windows)
{
    return windows->key_count && key_field(windows, 0)->restriction != ODP_FILTER_NEVER;
}

static void push(odp_split *self, range part)
{
    range *added = odp_arena_alloc(&self->arena, sizeof *added);
    if (!added) return;
    *added = part;
    added->next = self->ranges;
    self->ranges = added;
}

static bool write_pivot(const odp_windows *windows, int level, odp_row row, odp_buf *literal)
{
    if (level == windows->key_count) return false;
    const odp_value *cell = odp_row_clear_cell(row, windows->keys[level]);
    return cell->kind != ODP_BAD && cell->kind != ODP_ABSENT &&
           !odp_literal_write(key_field(windows, level), cell, literal);
}

/* "Equal" is read first, since it shows at once if SAP ignores the filter. */
static odp_status cut(odp_split *self, const odp_windows *windows, range whole, odp_row at, odp_error *err)
{
    odp_arena *arena = &self->arena;
    odp_buf literal = {0};
    /* Each cut should bring at least the row that it was made at. */
    bool gets_on = ++self->cuts <= (self->rows + 1) * windows->key_count + SPARE_CUTS;
    if (gets_on && write_pivot(windows, whole.level, at, &literal)) {
        const char *path = key_field(windows, whole.level)->path;
        const char *value = odp_buf_text(&literal);
        const char *above = odp_arena_format(arena, "%s%s gt %s", joint, path, value);
        const char *below = odp_arena_format(arena, "%s%s lt %s", joint, path, value);
        const char *equal = odp_arena_format(arena, "%s%s%s eq %s", whole.equal, joint, path, value);
        push(self, (range){.level = whole.level, .equal = whole.equal, .low = above, .high = whole.high});
        push(self, (range){.level = whole.level, .equal = whole.equal, .low = whole.low, .high = below});
        push(self, (range){.level = whole.level + 1, .equal = equal, .low = "", .high = ""});
    } else {
        self->state = ODP_SPLIT_UNUSABLE;
    }
    bool failed = literal.failed || arena->failed;
    odp_buf_free(&literal);
    return failed ? odp_fail_memory(err) : ODP_OK;
}

odp_status odp_split_begin(odp_split *self, const odp_windows *windows, odp_row last, int64_t cap, odp_error *err)
{
    odp_split_close(self);
    *self = (odp_split){.cap = cap};
    return cut(self, windows, (range){.equal = "", .low = "", .high = ""}, last, err);
}

void odp_split_close(odp_split *self)
{
    odp_arena_free(&self->arena);
}

static odp_status ask(odp_split *self, odp_windows *windows, odp_error *err)
{
    const range *part = self->ranges;
    const char *own = windows->read->filter ? windows->read->filter : "";
    const char *filter = odp_arena_format(&self->arena, "%s%s%s%s", own, part->equal, part->low, part->high);
    if (!filter) return odp_fail_memory(err);
    return odp_windows_ask(windows, (odp_window){.top = ODP_ALL_ROWS, .filter = filter + (*own ? 0 : strlen(joint))},
                           err);
}

static odp_status end_range(odp_split *self, const odp_windows *windows, const odp_batch *last, odp_error *err)
{
    const odp_reply *reply = &windows->reply;
    range part = *self->ranges;
    self->ranges = part.next;
    if (reply->rows < self->cap && reply->count <= reply->rows && odp_reply_may_be_all(reply))
        self->rows += reply->rows;
    else if (last)
        return cut(self, windows, part, (odp_row){last, last->row_count - 1}, err);
    else
        self->state = ODP_SPLIT_UNUSABLE;
    if (!self->ranges && self->state == ODP_SPLIT_GOES_ON) self->state = ODP_SPLIT_DONE;
    return ODP_OK;
}

odp_status odp_split_next(odp_split *self, odp_windows *windows, odp_held *held, odp_error *err)
{
    ODP_TRY(odp_held_keep(held, self->rows, err));
    if (ask(self, windows, err) != ODP_OK) {
        if (!odp_windows_is_refusal(err)) return err->status;
        self->state = ODP_SPLIT_UNUSABLE;
        return ODP_OK;
    }
    odp_digest sum = {0};
    int64_t cuts = self->cuts;
    odp_status rc = odp_held_add_reply(held, windows, &sum, err);
    if (rc == ODP_OK) rc = end_range(self, windows, held->last_batch, err);
    ODP_TRY(rc);
    ODP_TRY(odp_held_keep(held, self->rows, err));
    /* Ranges that overlap could be cut for ever. Looking at each power of two keeps the time in bounds. */
    bool has_twins = false;
    if (self->state != ODP_SPLIT_GOES_ON || (self->cuts > cuts && (self->cuts & cuts) == 0))
        ODP_TRY(odp_held_has_twins(held, &has_twins, err));
    if (has_twins) {
        self->state = ODP_SPLIT_UNUSABLE;
        self->rows = 0;
    }
    return ODP_OK;
}
