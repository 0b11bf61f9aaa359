#include "sync/apply/apply.h"

#include "core/key.h"
#include "store/history/history.h"
#include "store/tables/reader.h"
#include "store/tables/writer.h"

enum { ROWS_BETWEEN_REPORTS = 64 };

typedef struct applier {
    const sync_application *job;
    const odp_schema *schema;
    bool is_first_load;
    odp_writer writer;
    odp_recorder recorder;
    sync_fold fold;
    int64_t seen;
    int64_t *let_through; /* per field, values that did not parse; NULL without --ignore-unexpected */
} applier;

static odp_status report(applier *self, int rows, odp_error *err)
{
    self->seen += rows;
    if (rows == 1 && self->seen % ROWS_BETWEEN_REPORTS) return ODP_OK;
    sync_progress(self->job->watcher, "storing", self->seen);
    return odp_cancel_check(self->job->cancel, err);
}

static void count_unexpected(applier *self, odp_row row)
{
    for (int column = 0; self->let_through && column < self->schema->count; column++)
        self->let_through[column] += odp_row_cell(row, column)->kind == ODP_BAD;
}

static odp_status change(applier *self, odp_row before, odp_row after, odp_error *err)
{
    ODP_TRY(report(self, 1, err));
    if (before.batch && after.batch ? sync_rows_equal(self->schema, before, after) : !before.batch && !after.batch)
        return ODP_OK;
    if (after.batch) count_unexpected(self, after);
    if (!self->is_first_load) ODP_TRY(odp_recorder_change(&self->recorder, before, after, err));
    return odp_writer_change(&self->writer, before, after, err);
}

static odp_status patch(applier *self, odp_error *err)
{
    while (self->fold.next.batch) {
        odp_row before = {0};
        odp_row after;
        if (!self->is_first_load) ODP_TRY(odp_writer_find(&self->writer, self->fold.next, &before, err));
        ODP_TRY(sync_fold_take(&self->fold, before, &after, err));
        ODP_TRY(change(self, before, after, err));
    }
    return ODP_OK;
}

/* Walks the stored rows beside the new ones, so that only the net differences are written. */
static odp_status replace(applier *self, odp_stream *stored, odp_error *err)
{
    odp_row old = {0};
    ODP_TRY(odp_stream_step(stored, &old, err));
    while (old.batch || self->fold.next.batch) {
        int order = !old.batch ? 1 : !self->fold.next.batch ? -1 : odp_key_compare(self->schema, old, self->fold.next);
        odp_row before = order <= 0 ? old : (odp_row){0};
        odp_row after = {0};
        if (order >= 0) ODP_TRY(sync_fold_take(&self->fold, before, &after, err));
        ODP_TRY(change(self, before, after, err));
        if (order <= 0) ODP_TRY(odp_stream_step(stored, &old, err));
    }
    return ODP_OK;
}

static odp_status fold_records(applier *self, odp_stream *records, odp_error *err)
{
    odp_stream *stored = NULL;
    self->fold =
        (sync_fold){.plan = self->job->plan,
                    .records = records,
                    .how = self->job->how,
                    .first_new_slot = self->job->first_new_slot,
                    .checks_own_key = self->job->how == SYNC_FOLD_DELTA && self->job->plan->apply == SYNC_UPSERT};
    odp_status rc = sync_fold_open(&self->fold, err);
    if (rc == ODP_OK && self->job->how == SYNC_FOLD_LOAD && !self->is_first_load)
        rc = odp_reader_open(self->job->table, &stored, err);
    if (rc == ODP_OK) rc = stored ? replace(self, stored, err) : patch(self, err);
    odp_stream_close(stored);
    sync_fold_close(&self->fold);
    return rc;
}

/* `last_key` carries the check across batches. */
static odp_status check_unique(const odp_schema *schema, const odp_batch *batch, odp_buf *last_key, odp_error *err)
{
    size_t size = last_key->size;
    odp_key_encode(schema, (odp_row){batch, 0}, last_key);
    ODP_TRY(odp_buf_check(last_key, err));
    if (odp_bytes_compare(last_key->data, size, last_key->data + size, last_key->size - size) == 0)
        return sync_fail_duplicate(schema, (odp_row){batch, 0}, err);
    for (int row = 1; row < batch->row_count; row++)
        if (odp_key_compare(schema, (odp_row){batch, row - 1}, (odp_row){batch, row}) == 0)
            return sync_fail_duplicate(schema, (odp_row){batch, row}, err);
    last_key->size = 0;
    odp_key_encode(schema, (odp_row){batch, batch->row_count - 1}, last_key);
    return ODP_OK;
}

/* The usual first load, in which each record is a row as it is. */
static odp_status append_batches(applier *self, odp_stream *records, odp_error *err)
{
    odp_buf last_key = {0};
    const odp_batch *batch;
    odp_status rc;
    while ((rc = records->next(records, &batch, err)) == ODP_OK && batch) {
        for (int row = 0; self->let_through && row < batch->row_count; row++)
            count_unexpected(self, (odp_row){batch, row});
        rc = check_unique(self->schema, batch, &last_key, err);
        if (rc == ODP_OK) rc = odp_writer_append(&self->writer, batch, err);
        if (rc == ODP_OK) rc = report(self, batch->row_count, err);
        if (rc != ODP_OK) break;
    }
    odp_buf_free(&last_key);
    return rc;
}

static odp_status write_records(applier *self, odp_sorter *sorter, odp_error *err)
{
    odp_table *table = self->job->table;
    odp_stream *records;
    bool has_ops;
    ODP_TRY(odp_sorter_finish(sorter, &records, &has_ops, err));
    odp_recorder_open(&self->recorder, table, self->job->sync, self->is_first_load ? ODP_STEP_LOAD : ODP_STEP_CHANGE);
    odp_status rc = odp_writer_open(&self->writer, table, err);
    bool is_verbatim = self->is_first_load && !has_ops && self->job->plan->apply != SYNC_SUM;
    if (rc == ODP_OK && is_verbatim && !odp_table_is_plain(table))
        rc = odp_sorter_encode_in_thread(sorter, &records, err);
    if (rc == ODP_OK) rc = is_verbatim ? append_batches(self, records, err) : fold_records(self, records, err);
    rc = odp_writer_close(&self->writer, rc, err);
    if (self->is_first_load) self->recorder.step.inserted = table->rows;
    return odp_recorder_close(&self->recorder, rc, err);
}

static void tell(const applier *self)
{
    const odp_step *step = &self->recorder.step;
    sync_counts *counts = self->job->counts;
    *(self->is_first_load ? &counts->loaded : &counts->inserted) += step->inserted;
    counts->updated += step->updated;
    counts->deleted += step->deleted;
    for (int column = 0; self->let_through && column < self->schema->count; column++)
        if (self->let_through[column])
            sync_notice(self->job->watcher, "%s: %lld unexpected value%s stored as NULL; odp_raw keeps the text",
                        self->schema->fields[column].name, (long long)self->let_through[column],
                        self->let_through[column] == 1 ? "" : "s");
}

odp_status sync_apply_records(const sync_application *application, odp_sorter *records, odp_error *err)
{
    odp_table *table = application->table;
    applier self = {.job = application, .schema = &application->plan->schema, .is_first_load = !table->first_sync};
    if (self.is_first_load) {
        ODP_TRY(odp_table_set_fields(table, self.schema, err));
        ODP_TRY(odp_storage_of(table)->create(table, err));
        table->first_sync = application->sync;
    }
    if (sync_setting_flag(application->plan->settings, "ignore-unexpected")) {
        self.let_through = odp_alloc((size_t)self.schema->count * sizeof *self.let_through);
        if (!self.let_through) return odp_fail_memory(err);
    }
    odp_status rc = write_records(&self, records, err);
    if (rc == ODP_OK) tell(&self);
    odp_free(self.let_through);
    return rc;
}
