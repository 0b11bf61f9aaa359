#include "store/history/erase.h"

#include "store/checksum.h"
#include "store/history/history.h"
#include "store/sort/sorter.h"
#include "store/tables/reshape.h"

typedef odp_status layout_visitor(void *context, int64_t layout, const odp_schema *fields, odp_error *err);

/* The newest first. */
static odp_status visit_layouts(const odp_table *table, layout_visitor *visit, void *context, odp_error *err)
{
    for (int64_t layout = INT64_MAX;;) {
        odp_schema fields = {0};
        ODP_TRY(odp_db_int(table->db, &layout, err,
                           "SELECT max(id) FROM odp_layouts WHERE table_id = %lld AND id < %lld", (long long)table->id,
                           (long long)layout));
        if (!layout) return ODP_OK;
        odp_status rc = odp_table_read_layout(table, layout, &fields, err);
        if (rc == ODP_OK) rc = visit(context, layout, &fields, err);
        odp_schema_free(&fields);
        ODP_TRY(rc);
    }
}

static odp_status add_fields(void *all, int64_t layout, const odp_schema *fields, odp_error *err)
{
    (void)layout;
    for (const odp_field *field = fields->fields; field < fields->fields + fields->count; field++)
        if (field->role == ODP_ROLE_DATA && odp_schema_find(all, field->name) < 0)
            ODP_TRY(odp_schema_add(all, field, err));
    return ODP_OK;
}

odp_status odp_erase_list_fields(const odp_table *table, odp_schema *fields, odp_error *err)
{
    return visit_layouts(table, add_fields, fields, err);
}

typedef struct work {
    odp_table *table;
    const odp_erasure *erasure;
    unsigned effect;
} work;

static odp_status add_effect(void *context, int64_t layout, const odp_schema *fields, odp_error *err)
{
    work *self = context;
    (void)layout, (void)err;
    self->effect |= odp_erasure_effect(self->erasure, fields);
    return ODP_OK;
}

odp_status odp_erase_survey(const odp_table *table, const odp_erasure *erasure, unsigned *effect, odp_error *err)
{
    work self = {.erasure = erasure};
    odp_status rc = visit_layouts(table, add_effect, &self, err);
    *effect = self.effect;
    return rc;
}

/* The sorter keeps rows with one key in their order, and so an update's two rows together. */
static odp_status erase_step(const work *self, const odp_step *step, const odp_schema *fields, const odp_schema *erased,
                             odp_error *err)
{
    odp_stream *stored = NULL;
    odp_stream *rows = NULL;
    odp_sorter *sorter = NULL;
    odp_status rc = odp_history_rows(self->table, step, fields, &stored, err);
    if (rc == ODP_OK) rc = odp_erasure_open(self->erasure, stored, erased, &rows, err);
    odp_stream *in_order = rows;
    if (rc == ODP_OK && odp_erasure_effect(self->erasure, fields) & ODP_ERASES_IN_KEY) {
        rc = odp_sorter_open(NULL, 0, erased, &sorter, err);
        if (rc == ODP_OK) rc = odp_sorter_copy_all(sorter, rows, err);
        if (rc == ODP_OK) rc = odp_sorter_finish(sorter, &in_order, NULL, err);
    }
    if (rc == ODP_OK) rc = odp_history_replace_rows(self->table, step, in_order, err);
    odp_sorter_close(sorter);
    odp_stream_close(rows);
    odp_stream_close(stored);
    return rc;
}

static odp_status erase_steps(const work *self, int64_t layout, const odp_schema *fields, const odp_schema *erased,
                              odp_error *err)
{
    for (odp_step step = {0};;) {
        ODP_TRY(odp_history_next_step(self->table, step.id, &step, err));
        if (!step.id) return ODP_OK;
        if (step.layout_before == layout && step.first_block) ODP_TRY(erase_step(self, &step, fields, erased, err));
    }
}

static odp_status erase_layout(void *context, int64_t layout, const odp_schema *fields, odp_error *err)
{
    work *self = context;
    odp_table *table = self->table;
    odp_schema erased = {0};
    unsigned effect = odp_erasure_effect(self->erasure, fields);
    if (!effect) return ODP_OK;
    self->effect |= effect;
    odp_status rc = odp_erasure_fields(self->erasure, fields, &erased, err);
    if (rc == ODP_OK) rc = erase_steps(self, layout, fields, &erased, err);
    if (rc == ODP_OK)
        rc = layout == table->layout && table->first_sync ? odp_reshape_erased(table, &erased, self->erasure, err)
                                                          : odp_table_replace_layout(table, layout, &erased, err);
    odp_schema_free(&erased);
    return rc;
}

/* A feed's target has clear values, which pseudonyms would not match, and its position counts rows in the old order. */
static odp_status stop_feeds(const odp_table *table, odp_error *err)
{
    ODP_TRY(odp_checksum_select(table->db, NULL, NULL, err, "SELECT * FROM odp_feeds WHERE table_id = %lld",
                                (long long)table->id));
    return odp_checksum_write(table->db, err,
                              "UPDATE odp_feeds SET passed = %d WHERE table_id = %lld RETURNING 'odp_feeds', *",
                              ODP_PASSED_BY_ERASURE, (long long)table->id);
}

odp_status odp_erase_table(odp_table *table, const odp_erasure *erasure, int64_t sync, odp_error *err)
{
    work self = {.table = table, .erasure = erasure};
    odp_recorder recorder;
    ODP_TRY(visit_layouts(table, erase_layout, &self, err));
    if (!self.effect || !table->first_sync) return ODP_OK;
    if (self.effect != ODP_ERASES_FIELD) ODP_TRY(stop_feeds(table, err));
    odp_recorder_open(&recorder, table, sync, ODP_STEP_LAYOUT);
    ODP_TRY(odp_recorder_close(&recorder, ODP_OK, err));
    return odp_table_save(table, err);
}

odp_status odp_erase_staged(sqlite3 *db, int64_t owner, const odp_schema *fields, const odp_erasure *erasure,
                            int64_t *mark, odp_error *err)
{
    odp_schema erased = {0};
    odp_sorter *from = NULL;
    odp_sorter *to = NULL;
    odp_stream *staged;
    odp_stream *rows = NULL;
    odp_status rc = odp_erasure_fields(erasure, fields, &erased, err);
    if (rc == ODP_OK) rc = odp_sorter_open(db, owner, fields, &from, err);
    if (rc == ODP_OK && mark) rc = odp_sorter_rewind(from, *mark, err);
    if (rc == ODP_OK) rc = odp_sorter_finish(from, &staged, NULL, err);
    if (rc == ODP_OK) rc = odp_erasure_open(erasure, staged, &erased, &rows, err);
    if (rc == ODP_OK) rc = odp_sorter_open(db, ODP_NO_LOAD, &erased, &to, err);
    if (rc == ODP_OK) rc = odp_sorter_copy_all(to, rows, err);
    if (rc == ODP_OK) rc = odp_sorter_spill(to, mark, err);
    if (rc == ODP_OK) rc = odp_sorter_hand_over(to, owner, err);
    odp_stream_close(rows);
    odp_sorter_close(to);
    odp_sorter_close(from);
    odp_schema_free(&erased);
    return rc;
}
