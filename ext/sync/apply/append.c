/* append.c - every record inside the filters is kept, under its arrival number. A row that leaves the filters is
 * recorded as a delete without amounts, which is right whether the records are replayed or added up. */
#include "sync/apply/mode.h"
#include "sync/apply/renumber.h"
#include "sync/apply/sap_key.h"

static odp_value presence(bool is_in_table)
{
    return odp_bytes(ODP_BLOB, "y", is_in_table);
}

static odp_status classify(odp_classifier *classifier, odp_row row, uint8_t *op, odp_error *err)
{
    const odp_plan *plan = classifier->plan;
    bool is_marked_alone;
    odp_marks marks = odp_marks_trusted(classifier, odp_marks_of(plan, row), &is_marked_alone);
    uint8_t image = odp_marks_image(marks);
    odp_marks likely = odp_marks_likely(odp_record_mode_trust(classifier), odp_marks_of(plan, row));
    bool removes = odp_marks_image(classifier->is_delta ? likely : marks) != ODP_OP_PUT;
    bool keys_only = removes && odp_has_keys_only(plan, row);
    *op = odp_passes_filters(classifier, row, keys_only) ? ODP_OP_PUT : ODP_OP_SKIP;
    /* Under a change mode that SAP does not document, a negative count may be a delete. */
    classifier->saw_before_image |= classifier->is_delta && image == ODP_OP_BEFORE && strchr("U ", marks.change_mode);
    /* A row that fails a filter on its key has never been inside. */
    if (*op == ODP_OP_PUT || !classifier->is_delta || marks.change_mode == 'D' || marks.count < 0 ||
        (plan->contract.sap_key.count && odp_plan_failed_filter(plan, 0, plan->contract.filter_count, row, true)))
        return ODP_OK;
    if (odp_sap_key_identifies(plan) && plan->mode_column >= 0) {
        *op = ODP_OP_OUTSIDE;
        return odp_key_map_put(&classifier->touched, plan->sap_key, row, presence(false), err);
    }
    if (odp_marks_replace(marks))
        odp_doubt(classifier, row, ODP_REMEDY_NO_FILTER,
                  "may take a row out of the filters, and SAP has no unique key that says which");
    return ODP_OK;
}

/* The records of a delta, with those about rows outside the filters settled. */
typedef struct settled {
    odp_stream stream;
    odp_stream *records;
    const odp_plan *plan;
    odp_key_map *touched; /* for each key that has a record outside: whether its row is in the table */
    int64_t number;
    odp_batch *batch;
} settled;

/* Sets *was_in_table, and notes what the record leaves, for a key that is in the map. */
static odp_status follow(odp_key_map *touched, odp_columns key, odp_row row, bool is_in_table, bool *was_in_table,
                         odp_error *err)
{
    odp_value before;
    ODP_TRY(odp_key_map_get(touched, key, row, &before, err));
    *was_in_table = before.size > 0;
    if (before.kind == ODP_NULL || *was_in_table == is_in_table) return ODP_OK;
    return odp_key_map_put(touched, key, row, presence(is_in_table), err);
}

/* A field that only has a record mode's name may be data, and a second delete does no harm. */
static bool leaves_a_row(const odp_plan *plan, odp_marks marks)
{
    return odp_marks_image(odp_marks_certain(plan, marks)) == ODP_OP_PUT;
}

static odp_status follow_stored(settled *self, odp_narrow_reader *reader, odp_error *err)
{
    for (odp_row row = {0};;) {
        bool ignored;
        ODP_TRY(odp_narrow_reader_step(reader, &row, err));
        if (!row.batch) return ODP_OK;
        bool is_in_table = leaves_a_row(self->plan, odp_narrow_reader_marks(reader, row));
        ODP_TRY(follow(self->touched, reader->sap_key, row, is_in_table, &ignored, err));
    }
}

/* It shows SAP's key and the values that took the row out. */
static void set_leaving(const odp_plan *plan, odp_row record, odp_batch *batch)
{
    const odp_contract *contract = &plan->contract;
    for (int column = 0; column < contract->schema.count; column++) {
        bool is_shown = odp_contract_identifies(contract, &contract->schema.fields[column]);
        for (int i = 0; i < contract->filter_count; i++) is_shown |= contract->filters[i].column == column;
        odp_value value = column == plan->mode_column      ? odp_text("D")
                          : column == plan->counter_column ? odp_int(-1)
                          : is_shown                       ? *odp_row_cell(record, column)
                                                           : (odp_value){0};
        odp_batch_set(batch, column, &value);
    }
}

static odp_status settle(settled *self, odp_row record, odp_error *err)
{
    const odp_plan *plan = self->plan;
    bool is_outside = odp_op_of(record) == ODP_OP_OUTSIDE;
    bool was_in_table;
    ODP_TRY(follow(self->touched, plan->sap_key, record, !is_outside && leaves_a_row(plan, odp_marks_of(plan, record)),
                   &was_in_table, err));
    if (is_outside && !was_in_table) return ODP_OK;
    if (is_outside) set_leaving(plan, record, self->batch);
    for (int column = 0; !is_outside && column < self->batch->column_count; column++)
        odp_batch_set(self->batch, column, odp_row_cell(record, column));
    odp_batch_end_row(self->batch, ODP_OP_PUT);
    return ODP_OK;
}

static odp_status settled_next(odp_stream *stream, const odp_batch **batch, odp_error *err)
{
    settled *self = (settled *)stream;
    odp_batch_clear(self->batch);
    while (!self->batch->row_count) {
        ODP_TRY(self->records->next(self->records, batch, err));
        if (!*batch) return ODP_OK;
        for (int row = 0; row < (*batch)->row_count; row++) ODP_TRY(settle(self, (odp_row){*batch, row}, err));
    }
    ODP_TRY(odp_batch_seal(self->batch, err));
    ODP_TRY(odp_number_arrivals(self->plan, self->batch, self->number, err));
    self->number += self->batch->row_count;
    *batch = self->batch;
    return ODP_OK;
}

static void settled_close(odp_stream *stream)
{
    odp_batch_free(((settled *)stream)->batch);
    odp_free(stream);
}

static odp_status open_settled(const odp_application *application, odp_stream *records, odp_stream **stream,
                               odp_error *err)
{
    settled *self = odp_alloc(sizeof *self);
    if (!self) return odp_fail_memory(err);
    *self = (settled){.stream = {records->schema, settled_next, settled_close},
                      .records = records,
                      .plan = application->plan,
                      .touched = &application->delta->touched,
                      .number = application->delta->rows_before,
                      .batch = odp_batch_new(records->schema->count)};
    *stream = &self->stream;
    if (!self->batch) return odp_fail_memory(err);
    odp_narrow_reader reader = {.cancel = application->cancel};
    odp_status rc = odp_narrow_reader_open(&reader, application->table, application->plan, false, err);
    if (rc == ODP_OK) rc = follow_stored(self, &reader, err);
    odp_narrow_reader_close(&reader);
    return rc;
}

static odp_status prepare(const odp_application *application, odp_stream *records, odp_stream **prepared,
                          odp_error *err)
{
    if (application->delta && application->delta->touched.db) return open_settled(application, records, prepared, err);
    bool matches = application->is_snapshot && application->table->rows;
    return matches ? odp_renumber_open(application, records, prepared, err) : ODP_OK;
}

/* A stored record is the same as a new one, and may lend it a dropped field, only if they were matched by content. */
static odp_status take(odp_fold *fold, odp_row stored, odp_row *row, odp_error *err)
{
    bool is_same_key;
    *row = fold->next;
    ODP_TRY(odp_fold_step(fold, row, &is_same_key, err));
    if (is_same_key || (stored.batch && fold->how == ODP_FOLD_DELTA))
        return odp_fail(err, ODP_CORRUPT, "the file is damaged: two records have one arrival number");
    if (!stored.batch || !fold->has_dropped_fields || !fold->is_snapshot || odp_op_of(*row) != ODP_OP_PUT)
        return ODP_OK;
    odp_fold_compose(fold, stored, *row);
    return odp_fold_finish_row(fold, row, err);
}

const odp_apply_mode odp_append_mode = {.classify = classify, .take = take, .prepare = prepare};
