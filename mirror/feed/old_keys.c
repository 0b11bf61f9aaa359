#include "feed/old_keys.h"

#include "store/tables/projection.h"

typedef struct old_keys {
    odp_stream stream;
    const feed_step *change;
    odp_batch *out;
    bool has_ended;

    /* The earlier step that is being read. */
    odp_step step;
    odp_schema fields;
    odp_stream *rows;
    const char *lost_field; /* of the new key, if the step has it and the records cannot carry it any more */
    int *key_columns;       /* in `fields`, for each field of the new key, or -1 */
    int origins[];          /* in `fields`, for each field of the records, or -1 */
} old_keys;

static const char *key_name(const odp_schema *schema, int place)
{
    return schema->fields[schema->keys[place]].name;
}

static bool is_in_key(const odp_schema *schema, const char *name)
{
    int column = odp_schema_find(schema, name);
    return column >= 0 && schema->fields[column].key;
}

/* No update changes a field of the old key, or the number of an appended record. */
static bool can_have_moved(const feed_step *change)
{
    for (const odp_field *field = change->after.fields; field < change->after.fields + change->after.count; field++)
        if (field->key && field->role != ODP_ROLE_ARRIVAL && !is_in_key(&change->before, field->name)) return true;
    return false;
}

/* A reader matches fields by name, and so must we: a slot serves another field once its own is removed. */
static void match_fields(old_keys *self)
{
    const odp_schema *sent = &self->change->before;
    const odp_schema *after = &self->change->after;
    for (int i = 0; i < sent->count; i++) {
        const odp_field *field = &sent->fields[i];
        int origin = field->key || is_in_key(after, field->name) ? odp_schema_find(&self->fields, field->name) : -1;
        self->origins[i] = origin >= 0 && self->fields.fields[origin].type == field->type ? origin : -1;
    }
    self->lost_field = NULL;
    for (int i = 0; i < after->key_count; i++) {
        int column = odp_schema_find(sent, key_name(after, i));
        self->key_columns[i] = odp_schema_find(&self->fields, key_name(after, i));
        if (self->key_columns[i] >= 0 && (column < 0 || self->origins[column] < 0))
            self->lost_field = key_name(after, i);
    }
}

/* Each row's value changes when its field is removed, or replaced by one of another type. */
static odp_status removes_key_field(const old_keys *self, bool *removes, odp_error *err)
{
    odp_schema kept = {0};
    odp_status rc = odp_table_read_layout(self->change->table, self->step.layout_after, &kept, err);
    for (const int *column = self->key_columns; column < self->key_columns + self->change->after.key_count; column++)
        *removes |= *column >= 0 && odp_schema_find_slot(&kept, self->fields.fields[*column].slot) < 0;
    odp_schema_free(&kept);
    return rc;
}

/* Leaves `rows` NULL if no row can have changed its value of the new key in that step. */
static odp_status open_next_step(old_keys *self, odp_error *err)
{
    const odp_table *table = self->change->table;
    int64_t layout = self->step.layout_before;
    ODP_TRY(odp_history_next_step(table, self->step.id, &self->step, err));
    self->has_ended = !self->step.id || self->step.id >= self->change->step.id;
    if (self->has_ended) return ODP_OK;
    if (!self->fields.count || self->step.layout_before != layout) {
        odp_schema_free(&self->fields);
        self->fields = (odp_schema){0};
        ODP_TRY(odp_table_read_layout(table, self->step.layout_before, &self->fields, err));
        match_fields(self);
    }
    bool has_moves = odp_step_is(&self->step, ODP_STEP_CHANGE) && self->step.updated;
    if (odp_step_is(&self->step, ODP_STEP_ARCHIVE)) ODP_TRY(removes_key_field(self, &has_moves, err));
    return has_moves ? odp_history_rows(table, &self->step, &self->fields, &self->rows, err) : ODP_OK;
}

/* An update's new values follow its old ones in the same block. */
static bool has_moved(const old_keys *self, const odp_batch *batch, int row)
{
    if (odp_step_is(&self->step, ODP_STEP_ARCHIVE)) return true;
    if (batch->ops[row] != ODP_OP_BEFORE || row + 1 == batch->row_count) return false;
    for (const int *column = self->key_columns; column < self->key_columns + self->change->after.key_count; column++)
        if (*column >= 0 &&
            !odp_value_equal(odp_batch_cell(batch, *column, row), odp_batch_cell(batch, *column, row + 1)))
            return true;
    return false;
}

static odp_status gather(old_keys *self, const odp_batch *batch, odp_error *err)
{
    static const odp_value none = {0};
    for (int row = 0; row < batch->row_count; row++) {
        if (!has_moved(self, batch, row)) continue;
        if (self->lost_field)
            return odp_fail(err, ODP_DECISION,
                            "the new key has %s, and records with an earlier field of that name cannot be withdrawn",
                            self->lost_field);
        for (int i = 0; i < self->out->column_count; i++)
            odp_batch_set(self->out, i, self->origins[i] < 0 ? &none : odp_batch_cell(batch, self->origins[i], row));
        odp_batch_end_row(self->out, ODP_OP_DELETE);
    }
    return ODP_OK;
}

static odp_status next_keys(odp_stream *stream, const odp_batch **batch, odp_error *err)
{
    old_keys *self = (old_keys *)stream;
    odp_batch_clear(self->out);
    while (!self->has_ended && !self->out->row_count) {
        const odp_batch *read = NULL;
        if (self->rows) ODP_TRY(self->rows->next(self->rows, &read, err));
        if (read) {
            ODP_TRY(gather(self, read, err));
        } else {
            odp_stream_close(self->rows);
            self->rows = NULL;
            ODP_TRY(open_next_step(self, err));
        }
    }
    *batch = self->out->row_count ? self->out : NULL;
    return odp_batch_seal(self->out, err);
}

static void close_keys(odp_stream *stream)
{
    old_keys *self = (old_keys *)stream;
    odp_stream_close(self->rows);
    odp_schema_free(&self->fields);
    odp_batch_free(self->out);
    odp_free(self);
}

odp_status feed_old_keys_open(const feed_step *step, odp_stream **stream, odp_error *err)
{
    old_keys *self = odp_alloc(sizeof *self + (size_t)(step->before.count + step->after.key_count) * sizeof(int));
    odp_batch *out = self ? odp_batch_new(step->before.count) : NULL;
    *stream = NULL;
    if (!out) {
        odp_free(self);
        return odp_fail_memory(err);
    }
    self->stream = (odp_stream){&step->before, next_keys, close_keys};
    self->change = step;
    self->out = out;
    self->has_ended = !can_have_moved(step);
    self->key_columns = self->origins + step->before.count;
    *stream = &self->stream;
    return ODP_OK;
}

odp_status feed_old_keys_check(const feed_step *step, odp_error *err)
{
    bool is_pruned;
    ODP_TRY(feed_history_is_pruned(step->table, &is_pruned, err));
    if (is_pruned && can_have_moved(step))
        return odp_fail(err, ODP_DECISION,
                        "the key has changed, and prune has removed the history that tells which records to withdraw");
    odp_stream *keys;
    const odp_batch *batch;
    odp_status rc = feed_old_keys_open(step, &keys, err);
    while (rc == ODP_OK && (rc = keys->next(keys, &batch, err)) == ODP_OK && batch) continue;
    odp_stream_close(keys);
    return rc;
}
