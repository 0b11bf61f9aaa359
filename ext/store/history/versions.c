#include "store/history/versions.h"

#include "store/history/past.h"
#include "store/sort/merge.h"
#include "store/sort/sorter.h"
#include "store/tables/projection.h"
#include "store/tables/reshape.h"

typedef struct request {
    const odp_table *table;
    int64_t earlier, later;
    const odp_common_fields *common;
    const odp_cancel *cancel;
} request;

/* Rows in the common fields, with all that it takes to bring them into key order. */
typedef struct versions {
    odp_stream stream;
    odp_stream *state, *projected;
    odp_schema located;
    odp_sorter *sorter;
    odp_stream *in_order;
    uint8_t op; /* for all rows; or 0 if they have their own */
    odp_batch marked;
} versions;

static odp_status versions_next(odp_stream *stream, const odp_batch **batch, odp_error *err)
{
    versions *self = (versions *)stream;
    ODP_TRY(self->in_order->next(self->in_order, batch, err));
    if (!*batch || !self->op) return ODP_OK;
    self->marked.row_count = (*batch)->row_count;
    self->marked.column_count = (*batch)->column_count;
    self->marked.columns = (*batch)->columns;
    *batch = &self->marked;
    return ODP_OK;
}

static void versions_close(odp_stream *stream)
{
    versions *self = (versions *)stream;
    odp_sorter_close(self->sorter);
    odp_stream_close(self->projected);
    odp_stream_close(self->state);
    odp_schema_free(&self->located);
    odp_free(self);
}

static odp_status sort_all(versions *self, odp_stream *rows, const odp_cancel *cancel, odp_error *err)
{
    for (const odp_batch *batch;;) {
        ODP_TRY(odp_cancel_check(cancel, err));
        ODP_TRY(rows->next(rows, &batch, err));
        if (!batch) return ODP_OK;
        ODP_TRY(odp_sorter_copy(self->sorter, batch, err));
    }
}

static odp_status sort_step(versions *self, const request *wanted, const odp_step *step, int64_t *layout,
                            odp_error *err)
{
    odp_schema fields = {0};
    odp_stream *rows = NULL;
    odp_status rc = ODP_OK;
    if (step->layout_before != *layout) {
        *layout = step->layout_before;
        odp_schema_free(&self->located);
        rc = odp_table_read_layout(wanted->table, *layout, &fields, err);
        if (rc == ODP_OK) rc = odp_common_fields_locate(wanted->common, &fields, &self->located, err);
    }
    if (rc == ODP_OK) rc = odp_history_rows(wanted->table, step, &self->located, &rows, err);
    if (rc == ODP_OK) rc = sort_all(self, rows, wanted->cancel, err);
    odp_stream_close(rows);
    odp_schema_free(&fields);
    return rc;
}

static odp_status read_changes(versions *self, const request *wanted, odp_error *err)
{
    int64_t layout = 0;
    ODP_TRY(odp_sorter_open(NULL, 0, self->stream.schema, &self->sorter, err));
    for (odp_step step = {.id = wanted->earlier};;) {
        ODP_TRY(odp_history_next_step(wanted->table, step.id, &step, err));
        if (!step.id || step.id > wanted->later) return odp_sorter_finish(self->sorter, &self->in_order, NULL, err);
        if (odp_step_is(&step, ODP_STEP_CHANGE)) ODP_TRY(sort_step(self, wanted, &step, &layout, err));
    }
}

static odp_status read_state(versions *self, const request *wanted, odp_error *err)
{
    int64_t step = self->op == ODP_OP_DELETE ? wanted->earlier : wanted->later;
    ODP_TRY(odp_past_open(wanted->table, step, &self->state, err));
    ODP_TRY(odp_common_fields_locate(wanted->common, self->state->schema, &self->located, err));
    ODP_TRY(odp_projection_open(self->state, &self->located, &self->projected, err));
    self->in_order = self->projected;
    if (odp_schema_same_key(self->state->schema, &self->located)) return ODP_OK;
    ODP_TRY(odp_sorter_open(NULL, 0, self->stream.schema, &self->sorter, err));
    ODP_TRY(sort_all(self, self->projected, wanted->cancel, err));
    return odp_sorter_finish(self->sorter, &self->in_order, NULL, err);
}

/* With an op, all rows of one state: the earlier as deletes, or the later as inserts. */
static odp_status open_rows(const request *wanted, uint8_t op, odp_stream **stream, odp_error *err)
{
    versions *self = odp_alloc(sizeof *self);
    if (!self) return odp_fail_memory(err);
    self->stream = (odp_stream){&wanted->common->schema, versions_next, versions_close};
    self->op = op;
    memset(self->marked.ops, op, sizeof self->marked.ops);
    odp_status rc = (op ? read_state : read_changes)(self, wanted, err);
    if (rc == ODP_OK)
        *stream = &self->stream;
    else
        versions_close(&self->stream);
    return rc;
}

static odp_status keeps_common_fields(const request *wanted, const odp_step *step, bool *keeps, odp_error *err)
{
    odp_schema before = {0};
    odp_schema after = {0};
    odp_status rc = odp_table_read_layout(wanted->table, step->layout_before, &before, err);
    if (rc == ODP_OK) rc = odp_table_read_layout(wanted->table, step->layout_after, &after, err);
    for (int i = 0; rc == ODP_OK && i < before.count; i++) {
        const odp_field *old = &before.fields[i];
        int kept = odp_schema_find(&after, old->name);
        if (odp_schema_find(&wanted->common->schema, old->name) >= 0)
            *keeps &= kept >= 0 && after.fields[kept].slot == old->slot && after.fields[kept].type == old->type;
    }
    odp_schema_free(&before);
    odp_schema_free(&after);
    return rc;
}

/* A step that rebuilds the table changes values without recording it row by row. */
static odp_status changes_tell_all(const request *wanted, bool *tell_all, odp_error *err)
{
    *tell_all = true;
    for (odp_step step = {.id = wanted->earlier}; *tell_all;) {
        ODP_TRY(odp_history_next_step(wanted->table, step.id, &step, err));
        if (!step.id || step.id > wanted->later) break;
        *tell_all = !odp_step_is(&step, ODP_STEP_CLEAR);
        if (odp_step_is(&step, ODP_STEP_ARCHIVE)) ODP_TRY(keeps_common_fields(wanted, &step, tell_all, err));
    }
    return ODP_OK;
}

odp_status odp_versions_open(const odp_table *table, int64_t earlier, int64_t later, const odp_common_fields *common,
                             const odp_cancel *cancel, odp_stream **stream, odp_error *err)
{
    const request wanted = {table, earlier, later, common, cancel};
    odp_stream *states[2];
    bool tell_all;
    *stream = NULL;
    if (earlier == ODP_BEFORE_LOAD) return open_rows(&wanted, ODP_OP_INSERT, stream, err);
    ODP_TRY(changes_tell_all(&wanted, &tell_all, err));
    if (tell_all) return open_rows(&wanted, 0, stream, err);
    ODP_TRY(open_rows(&wanted, ODP_OP_DELETE, &states[0], err));
    odp_status rc = open_rows(&wanted, ODP_OP_INSERT, &states[1], err);
    if (rc == ODP_OK) return odp_merge_open(&common->schema, states, 2, stream, err);
    odp_stream_close(states[0]);
    return rc;
}
