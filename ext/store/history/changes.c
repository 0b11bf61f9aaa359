#include "store/history/changes.h"

#include "core/key.h"
#include "store/history/sync_ref.h"
#include "store/names.h"

enum { SYNC, TIME, OPERATION, KEY, FIELD, OLD, NEW };

typedef struct changes {
    odp_stream stream;
    odp_schema columns;
    const odp_table *table;
    odp_span span;
    odp_batch *lines;
    odp_number_speller *spell;
    odp_buf key, declared[2], spelled[2];

    odp_step step;
    bool at_end;
    odp_names time;
    odp_schema fields, fields_after;
    int64_t layout; /* of `fields` */
    int next_field; /* of those that may differ between the two; past all once they are listed */
    odp_stream *rows;
    odp_row row; /* the next to list; for an update, its before-image */
    int column;
} changes;

static odp_value shown(const changes *self, const odp_field *field, const odp_value *value, odp_buf *text)
{
    text->size = 0;
    if (self->spell && self->spell(field, value, text)) return odp_bytes(ODP_BIG_DECIMAL, text->data, text->size);
    /* What a column cannot hold exactly is shown as its text. */
    return odp_value_is_inexact(value) ? odp_value_raw(value) : *value;
}

/* `field` is NULL for a line about the whole table. */
static void add_line(changes *self, const char *operation, odp_value key, const odp_field *field, const odp_value *old,
                     const odp_value *new)
{
    if (field && self->span.fields.count && !odp_texts_have(self->span.fields, field->name)) return;
    const odp_field *type = field ? field : &self->columns.fields[NEW];
    odp_value cells[ODP_CHANGES_COLUMNS] = {odp_int(self->step.sync),
                                            odp_text(self->time.count ? self->time.items[0] : ""),
                                            odp_text(operation),
                                            key,
                                            field ? odp_text(field->name) : (odp_value){0},
                                            shown(self, type, old, &self->spelled[0]),
                                            shown(self, type, new, &self->spelled[1])};
    odp_batch_add(self->lines, cells, 0);
}

static odp_value declared_type(const odp_field *field, odp_buf *text)
{
    if (!field || field->dropped) return (odp_value){0};
    text->size = 0;
    odp_buf_puts(text, odp_edm_name(field->edm));
    if (field->length) odp_buf_printf(text, "(%d)", odp_field_length(field));
    if (field->edm == ODP_EDM_DECIMAL && field->precision && field->scale >= 0)
        odp_buf_printf(text, "(%d,%d)", field->precision, field->scale);
    return odp_bytes(ODP_TEXT, text->data, text->size);
}

/* Goes through the fields after the step, and then through those that only were there before it. */
static void list_field(changes *self)
{
    int at = self->next_field++;
    bool is_current = at < self->fields_after.count;
    const odp_field *field =
        is_current ? &self->fields_after.fields[at] : &self->fields.fields[at - self->fields_after.count];
    int other = odp_schema_find(is_current ? &self->fields : &self->fields_after, field->name);
    if (!is_current && other >= 0) return;
    odp_value old = declared_type(!is_current ? field
                                  : other < 0 ? NULL
                                              : &self->fields.fields[other],
                                  &self->declared[0]);
    odp_value new = declared_type(is_current ? field : NULL, &self->declared[1]);
    if (!odp_value_equal(&old, &new))
        add_line(self,
                 old.kind == ODP_NULL   ? "add field"
                 : new.kind == ODP_NULL ? "drop field"
                                        : "change field",
                 (odp_value){0}, field, &old, &new);
}

static odp_status list_cell(changes *self, odp_error *err)
{
    static const odp_value none = {0};
    odp_row row = self->row;
    uint8_t op = odp_step_is(&self->step, ODP_STEP_CLEAR) ? ODP_OP_DELETE : row.batch->ops[row.index];
    if (op == ODP_OP_BEFORE && row.index + 1 == row.batch->row_count)
        return odp_fail(err, ODP_CORRUPT, "the history is damaged: an update lacks its new values");
    if (self->column == 0) {
        self->key.size = 0;
        odp_key_json(&self->fields, row, &self->key);
    }
    int column = self->column++;
    const odp_value *value = odp_row_cell(row, column);
    const odp_value *old = op == ODP_OP_INSERT ? &none : value;
    const odp_value *new = op == ODP_OP_INSERT   ? value
                           : op == ODP_OP_BEFORE ? odp_batch_cell(row.batch, column, row.index + 1)
                                                 : &none;
    bool is_blank = value->kind == ODP_NULL || (value->kind == ODP_TEXT && value->size == 0);
    if (op == ODP_OP_BEFORE ? !odp_value_equal(old, new) : !is_blank || self->fields.fields[column].key == 1)
        add_line(self,
                 op == ODP_OP_INSERT   ? "insert"
                 : op == ODP_OP_BEFORE ? "update"
                                       : "delete",
                 odp_bytes(ODP_TEXT, self->key.data, self->key.size), &self->fields.fields[column], old, new);
    if (self->column < self->fields.count) return ODP_OK;
    self->column = 0;
    self->row.index += op == ODP_OP_BEFORE;
    return odp_stream_step(self->rows, &self->row, err);
}

static odp_status read_layouts(changes *self, odp_error *err)
{
    const odp_step *step = &self->step;
    odp_schema_free(&self->fields_after);
    if (step->layout_before != self->layout) {
        odp_schema_free(&self->fields);
        ODP_TRY(odp_table_read_layout(self->table, step->layout_before, &self->fields, err));
        self->layout = step->layout_before;
    }
    bool differs = step->layout_after != step->layout_before;
    self->next_field = differs ? 0 : self->fields.count;
    return differs ? odp_table_read_layout(self->table, step->layout_after, &self->fields_after, err) : ODP_OK;
}

static odp_status enter_next_step(changes *self, odp_error *err)
{
    const odp_table *table = self->table;
    odp_stream_close(self->rows);
    self->rows = NULL;
    ODP_TRY(odp_history_next_step(table, self->step.id, &self->step, err));
    self->at_end = !self->step.id || self->step.sync > self->span.until;
    if (self->at_end) return ODP_OK;
    odp_names_free(&self->time);
    ODP_TRY(odp_sync_ref_check(table->db, table->database, self->step.sync, err));
    ODP_TRY(odp_names_select(table->db, &self->time, err, "SELECT time || 'Z' FROM \"%w\".odp_syncs WHERE sync = %lld",
                             table->database, (long long)self->step.sync));
    ODP_TRY(read_layouts(self, err));
    odp_value rows = odp_int(self->step.inserted);
    if (odp_step_is(&self->step, ODP_STEP_LOAD)) add_line(self, "load", (odp_value){0}, NULL, &(odp_value){0}, &rows);
    if (odp_step_is(&self->step, ODP_STEP_ARCHIVE)) return ODP_OK;
    ODP_TRY(odp_history_rows(table, &self->step, &self->fields, &self->rows, err));
    return odp_stream_step(self->rows, &self->row, err);
}

static odp_status changes_next(odp_stream *stream, const odp_batch **batch, odp_error *err)
{
    changes *self = (changes *)stream;
    *batch = NULL;
    odp_batch_clear(self->lines);
    while (!self->at_end && !odp_batch_is_full(self->lines)) {
        if (self->row.batch)
            ODP_TRY(list_cell(self, err));
        else if (self->next_field < self->fields_after.count + self->fields.count)
            list_field(self);
        else
            ODP_TRY(enter_next_step(self, err));
    }
    for (int i = 0; i < 2; i++)
        if (self->key.failed || self->declared[i].failed || self->spelled[i].failed) return odp_fail_memory(err);
    ODP_TRY(odp_batch_seal(self->lines, err));
    if (self->lines->row_count) *batch = self->lines;
    return ODP_OK;
}

static void changes_close(odp_stream *stream)
{
    changes *self = (changes *)stream;
    odp_stream_close(self->rows);
    odp_schema_free(&self->columns);
    odp_schema_free(&self->fields);
    odp_schema_free(&self->fields_after);
    odp_names_free(&self->time);
    odp_buf_free(&self->key);
    for (int i = 0; i < 2; i++) {
        odp_buf_free(&self->declared[i]);
        odp_buf_free(&self->spelled[i]);
    }
    odp_batch_free(self->lines);
    odp_free(self);
}

/* The id of the last step that the span leaves out, or 0. */
static odp_status step_before(const odp_table *table, const odp_span *span, int64_t *id, odp_error *err)
{
    *id = 0;
    ODP_TRY(odp_sync_ref_require_kept(table->db, table->database, span->since < 0 ? span->until : span->since, err));
    return span->since < 0 ? ODP_OK : odp_history_step_at(table, span->since, id, err);
}

/* Any field that the table once had will do. */
static odp_status require_field(const odp_table *table, const char *name, odp_error *err)
{
    int at = odp_schema_find(&table->schema, name);
    for (odp_step step = {0}; at < 0;) {
        odp_schema fields = {0};
        ODP_TRY(odp_history_next_step(table, step.id, &step, err));
        if (!step.id) return odp_schema_require(&table->schema, name, &at, err);
        if (step.layout_before == step.layout_after) continue;
        odp_status rc = odp_table_read_layout(table, step.layout_before, &fields, err);
        at = odp_schema_find(&fields, name);
        odp_schema_free(&fields);
        ODP_TRY(rc);
    }
    return ODP_OK;
}

static odp_status start(changes *self, odp_error *err)
{
    static const char *const names[ODP_CHANGES_COLUMNS] = {"sync", "time", "operation", "key", "field", "old", "new"};
    for (int i = 0; i < ODP_CHANGES_COLUMNS; i++) {
        odp_field field = {.name = names[i],
                           .type = i == SYNC  ? ODP_TYPE_INTEGER
                                   : i >= OLD ? ODP_TYPE_ANY
                                              : ODP_TYPE_TEXT,
                           .scale = -1};
        ODP_TRY(odp_schema_add(&self->columns, &field, err));
    }
    self->lines = odp_batch_new(ODP_CHANGES_COLUMNS);
    if (!self->lines) return odp_fail_memory(err);
    for (int i = 0; i < self->span.fields.count; i++)
        ODP_TRY(require_field(self->table, self->span.fields.items[i], err));
    return step_before(self->table, &self->span, &self->step.id, err);
}

odp_status odp_changes_open(const odp_table *table, const odp_span *span, odp_number_speller *spell,
                            odp_stream **stream, odp_error *err)
{
    changes *self = odp_alloc(sizeof *self);
    *stream = NULL;
    if (!self) return odp_fail_memory(err);
    *self = (changes){
        .stream = {&self->columns, changes_next, changes_close}, .table = table, .span = *span, .spell = spell};
    odp_status rc = start(self, err);
    if (rc == ODP_OK)
        *stream = &self->stream;
    else
        changes_close(&self->stream);
    return rc;
}

odp_status odp_changes_count(const odp_table *table, const odp_span *span, odp_change_counts *counts, odp_error *err)
{
    odp_step step;
    *counts = (odp_change_counts){0};
    ODP_TRY(step_before(table, span, &step.id, err));
    for (;;) {
        ODP_TRY(odp_history_next_step(table, step.id, &step, err));
        if (!step.id || step.sync > span->until) return ODP_OK;
        *(odp_step_is(&step, ODP_STEP_LOAD) ? &counts->loaded : &counts->inserted) += step.inserted;
        counts->updated += step.updated;
        counts->deleted += step.deleted;
    }
}
