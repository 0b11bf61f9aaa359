#include "store/history/difference.h"

#include "core/key.h"
#include "store/history/past.h"
#include "store/history/sync_ref.h"
#include "store/history/versions.h"

enum { OPERATION, CHANGED, FIRST_FIELD };

typedef struct difference {
    odp_stream stream;
    odp_schema columns;
    odp_common_fields common;
    bool shows_old;
    const odp_cancel *cancel;
    odp_batch *lines;
    odp_buf changed;

    odp_stream *versions;
    odp_row next;
    odp_row first, last; /* the versions of the key in hand */
    odp_batch *kept[2];  /* in turn, copies of those two that outlast their batch */
    bool is_key_shared;  /* by the row that was deleted last and `next` */
} difference;

static uint8_t op_of(odp_row row)
{
    return row.batch->ops[row.index];
}

static bool has_old_column(const difference *self, int field)
{
    return self->shows_old && field < self->common.compared_count && !self->common.schema.fields[field].key;
}

static void list_changed(difference *self, odp_row before, odp_row after)
{
    for (int i = 0; i < self->common.compared_count; i++) {
        const odp_value *old = odp_row_cell(before, i);
        const odp_value *new = odp_row_cell(after, i);
        if (old == new || odp_value_equal(old, new)) continue;
        if (self->changed.size) odp_buf_byte(&self->changed, ',');
        odp_buf_puts(&self->changed, self->common.schema.fields[i].name);
    }
}

static void add_line(difference *self, odp_row before, odp_row after)
{
    static const odp_value none = {0};
    self->changed.size = 0;
    if (before.batch && after.batch) list_changed(self, before, after);
    if (!before.batch == !after.batch && !self->changed.size) return;
    odp_value operation = odp_text(!before.batch ? "insert" : after.batch ? "update" : "delete");
    odp_value changed = self->changed.size ? odp_bytes(ODP_TEXT, self->changed.data, self->changed.size) : none;
    odp_batch_set(self->lines, OPERATION, &operation);
    odp_batch_set(self->lines, CHANGED, &changed);
    for (int i = 0, column = FIRST_FIELD; i < self->common.schema.count; i++) {
        const odp_value *old = before.batch ? odp_row_cell(before, i) : &none;
        bool has_old = has_old_column(self, i);
        odp_batch_set(self->lines, column++, after.batch ? odp_row_cell(after, i) : has_old ? &none : old);
        if (has_old) odp_batch_set(self->lines, column++, old);
    }
    odp_batch_end_row(self->lines, !before.batch ? ODP_OP_INSERT : after.batch ? ODP_OP_UPDATE : ODP_OP_DELETE);
}

static odp_status advance(difference *self, odp_error *err)
{
    if (self->next.index + 1 == self->next.batch->row_count) {
        odp_batch *copy = self->kept[self->first.batch == self->kept[0]];
        odp_batch_clear(copy);
        odp_batch_gather(copy, (odp_row[]){self->first, self->last}, 2);
        ODP_TRY(odp_batch_seal(copy, err));
        self->first = (odp_row){copy, 0};
        self->last = (odp_row){copy, 1};
        ODP_TRY(odp_cancel_check(self->cancel, err));
    }
    return odp_stream_step(self->versions, &self->next, err);
}

/* Of earlier rows that share a value of a new key, none can be called the one that lives on. Each is a delete. */
static bool key_goes_on(difference *self)
{
    bool was_shared = self->is_key_shared;
    bool is_same = self->next.batch && odp_key_compare(&self->common.schema, self->last, self->next) == 0;
    self->is_key_shared = is_same && op_of(self->last) == ODP_OP_DELETE && op_of(self->next) == ODP_OP_DELETE;
    return is_same && !was_shared && !self->is_key_shared;
}

static odp_status take_key(difference *self, odp_error *err)
{
    self->first = self->next;
    do {
        self->last = self->next;
        ODP_TRY(advance(self, err));
    } while (key_goes_on(self));
    add_line(self, op_of(self->first) == ODP_OP_INSERT ? (odp_row){0} : self->first,
             op_of(self->last) == ODP_OP_DELETE ? (odp_row){0} : self->last);
    return ODP_OK;
}

static odp_status difference_next(odp_stream *stream, const odp_batch **batch, odp_error *err)
{
    difference *self = (difference *)stream;
    *batch = NULL;
    odp_batch_clear(self->lines);
    while (self->next.batch && !odp_batch_is_full(self->lines)) ODP_TRY(take_key(self, err));
    ODP_TRY(odp_buf_check(&self->changed, err));
    ODP_TRY(odp_batch_seal(self->lines, err));
    if (self->lines->row_count) *batch = self->lines;
    return ODP_OK;
}

static void difference_close(odp_stream *stream)
{
    difference *self = (difference *)stream;
    odp_stream_close(self->versions);
    odp_batch_free(self->lines);
    odp_batch_free(self->kept[0]);
    odp_batch_free(self->kept[1]);
    odp_buf_free(&self->changed);
    odp_schema_free(&self->columns);
    odp_schema_free(&self->common.schema);
    odp_free(self);
}

/* The table's own fields keep their names, so ours give way: Operation is a field of many CDS views. */
static odp_status add_own_column(difference *self, odp_field field, odp_error *err)
{
    while (field.name &&
           (odp_schema_find(&self->common.schema, field.name) >= 0 || odp_schema_find(&self->columns, field.name) >= 0))
        field.name = odp_arena_format(&self->columns.arena, "_%s", field.name);
    field.path = NULL;
    return field.name ? odp_schema_add(&self->columns, &field, err) : odp_fail_memory(err);
}

static odp_status add_field_columns(difference *self, int index, const odp_schema *earlier, odp_error *err)
{
    odp_arena *arena = &self->columns.arena;
    odp_field field = self->common.schema.fields[index];
    /* After a change of key, only both keys and the operation tell all lines apart. */
    for (int i = 0; !field.key && i < earlier->key_count; i++)
        if (sqlite3_stricmp(earlier->fields[earlier->keys[i]].name, field.name) == 0) field.key = ODP_MAX_FIELDS + i;
    ODP_TRY(odp_schema_add(&self->columns, &field, err));
    if (!has_old_column(self, index)) return ODP_OK;
    field.name = odp_arena_format(arena, "%s_old", field.name);
    if (*field.label) field.label = odp_arena_format(arena, "%s (old)", field.label);
    field.unit = "";
    return add_own_column(self, field, err);
}

static odp_status name_columns(difference *self, const odp_schema *earlier, odp_error *err)
{
    ODP_TRY(add_own_column(self, (odp_field){.name = "operation", .scale = -1, .key = INT32_MAX}, err));
    ODP_TRY(add_own_column(self, (odp_field){.name = "changed", .scale = -1}, err));
    for (int i = 0; i < self->common.schema.count; i++) ODP_TRY(add_field_columns(self, i, earlier, err));
    return odp_schema_index_keys(&self->columns, err);
}

/* A span that ends before the first load is empty, and has today's fields. */
static odp_status find_steps(const odp_table *table, const odp_span *span, int64_t *earlier, int64_t *later,
                             odp_error *err)
{
    int64_t since = span->since;
    ODP_TRY(odp_table_require_rows(table, err));
    if (since < 0) ODP_TRY(odp_sync_ref_oldest(table->db, table->database, &since, err));
    if (span->since < 0 && since < table->first_sync) since = table->first_sync;
    ODP_TRY(odp_sync_ref_require_kept(table->db, table->database, since < span->until ? since : span->until, err));
    bool is_loaded = span->until >= table->first_sync;
    ODP_TRY(odp_history_step_at(table, is_loaded ? span->until : INT64_MAX, later, err));
    *earlier = is_loaded ? ODP_BEFORE_LOAD : *later;
    return is_loaded && since >= table->first_sync ? odp_history_step_at(table, since, earlier, err) : ODP_OK;
}

static odp_status start(difference *self, const odp_table *table, const odp_span *span, odp_error *err)
{
    int64_t earlier;
    int64_t later;
    odp_schema old_fields = {0};
    odp_schema fields = {0};
    ODP_TRY(find_steps(table, span, &earlier, &later, err));
    odp_status rc = odp_past_fields(table, later, &fields, err);
    if (rc == ODP_OK && earlier != ODP_BEFORE_LOAD) rc = odp_past_fields(table, earlier, &old_fields, err);
    if (rc == ODP_OK) rc = odp_common_fields_choose(&old_fields, &fields, span->fields, &self->common, err);
    if (rc == ODP_OK) rc = name_columns(self, &old_fields, err);
    odp_schema_free(&old_fields);
    odp_schema_free(&fields);
    ODP_TRY(rc);
    self->lines = odp_batch_new(self->columns.count);
    for (int i = 0; i < 2; i++) self->kept[i] = odp_batch_new(self->common.schema.count);
    if (!self->lines || !self->kept[0] || !self->kept[1]) return odp_fail_memory(err);
    ODP_TRY(odp_versions_open(table, earlier, later, &self->common, self->cancel, &self->versions, err));
    return odp_stream_step(self->versions, &self->next, err);
}

odp_status odp_difference_open(const odp_table *table, const odp_span *span, bool shows_old, const odp_cancel *cancel,
                               odp_stream **stream, odp_error *err)
{
    difference *self = odp_alloc(sizeof *self);
    *stream = NULL;
    if (!self) return odp_fail_memory(err);
    *self = (difference){
        .stream = {&self->columns, difference_next, difference_close}, .shows_old = shows_old, .cancel = cancel};
    odp_status rc = start(self, table, span, err);
    if (rc == ODP_OK)
        *stream = &self->stream;
    else
        difference_close(&self->stream);
    return rc;
}

odp_status odp_difference_count(const odp_table *table, const odp_span *span, const odp_cancel *cancel,
                                odp_change_counts *counts, odp_error *err)
{
    odp_stream *lines;
    odp_row line = {0};
    *counts = (odp_change_counts){0};
    if (!table->first_sync) return ODP_OK;
    odp_status rc = odp_difference_open(table, span, false, cancel, &lines, err);
    while (rc == ODP_OK && (rc = odp_stream_step(lines, &line, err)) == ODP_OK && line.batch) {
        counts->inserted += op_of(line) == ODP_OP_INSERT;
        counts->updated += op_of(line) == ODP_OP_UPDATE;
        counts->deleted += op_of(line) == ODP_OP_DELETE;
    }
    odp_stream_close(lines);
    return rc;
}
