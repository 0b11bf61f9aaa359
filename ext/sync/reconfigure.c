#include "sync/reconfigure.h"

#include "core/layout.h"
#include "odata/read/page.h"
#include "store/tables/projection.h"
#include "store/tables/reader.h"
#include "store/tables/reshape.h"
#include "sync/contract/compatibility.h"
#include "sync/extract/extraction.h"
#include "sync/extract/load_checkpoint.h"
#include "sync/sync.h"

typedef struct amender {
    sync_job *job;
    odp_table *table;
    const json_t *old, *settings;
    sync_pending pending;
    sync_plan plan;
} amender;

odp_status sync_amend_base(odp_table *table, json_t **settings, odp_error *err)
{
    sync_pending pending;
    ODP_TRY(sync_pending_read(table, &pending, err));
    return sync_settings_parse(pending.table_id ? pending.settings : table->settings, settings, err);
}

/* Ends the transaction. While a reload is pending, the table keeps the settings that its rows were read with. */
static odp_status save(amender *self, odp_status rc, odp_error *err)
{
    if (!self->pending.table_id || !self->table->first_sync) sync_table_set_settings(self->table, self->settings);
    self->pending.settings = sync_settings_text(self->settings, &self->table->arena);
    if (rc == ODP_OK && self->pending.table_id) rc = sync_pending_save(self->table, &self->pending, err);
    if (rc == ODP_OK) rc = odp_table_save(self->table, err);
    return odp_mirror_end(self->job->mirror, rc, err);
}

/* --ignore-unexpected may have let values through in a field that was no key then. */
static odp_status check_keys(const odp_schema *schema, const odp_batch *batch, odp_error *err)
{
    for (int i = 0; i < schema->key_count; i++)
        for (int row = 0; row < batch->row_count; row++)
            if (odp_page_check_cell(schema, (odp_row){batch, row}, schema->keys[i], err) != ODP_OK)
                return odp_hint(err, "a key must have a value: choose another, or have it corrected in SAP and sync");
    return ODP_OK;
}

/* Adds the rows to a sorter for the plan's key. For an append table they become its first records. */
static odp_status restage(const sync_plan *plan, odp_stream *projection, odp_sorter *sorter, odp_error *err)
{
    const odp_batch *batch;
    for (int64_t number = 0;;) {
        odp_batch *copy;
        ODP_TRY(projection->next(projection, &batch, err));
        if (!batch) return ODP_OK;
        ODP_TRY(check_keys(&plan->schema, batch, err));
        ODP_TRY(odp_batch_copy(batch, plan->schema.count, &copy, err));
        odp_status rc = plan->apply == SYNC_APPEND ? sync_meaning_adopt(plan, copy, number, err) : ODP_OK;
        number += copy->row_count;
        if (rc != ODP_OK) odp_batch_free(copy);
        ODP_TRY(rc == ODP_OK ? odp_sorter_add(sorter, copy, err) : rc);
        if (odp_sorter_is_full(sorter)) ODP_TRY(odp_sorter_spill(sorter, NULL, err));
    }
}

/* Sorts a pending load's rows by the new key, under another owner, which then takes the place of the first. */
static odp_status resort_pending(amender *self, const odp_schema *staged, bool *is_kept, odp_error *err)
{
    sqlite3 *db = self->table->db;
    long long id = self->table->id;
    odp_sorter *from = NULL;
    odp_sorter *to = NULL;
    odp_stream *rows;
    odp_stream *projection = NULL;
    bool has_ops = false;
    odp_status rc = odp_sorter_open(db, id, staged, &from, err);
    if (rc == ODP_OK) rc = odp_sorter_rewind(from, self->pending.staged, err);
    if (rc == ODP_OK) rc = odp_sorter_finish(from, &rows, &has_ops, err);
    *is_kept = !has_ops;
    if (rc == ODP_OK && *is_kept) {
        rc = odp_sorter_open(db, -id, &self->plan.schema, &to, err);
        if (rc == ODP_OK) rc = odp_projection_open(rows, &self->plan.schema, &projection, err);
        if (rc == ODP_OK) rc = restage(&self->plan, projection, to, err);
        if (rc == ODP_OK) rc = odp_sorter_spill(to, &self->pending.staged, err);
        if (rc == ODP_OK) rc = odp_db_exec(db, err, "UPDATE odp_stage SET owner = %lld WHERE owner = %lld", id, -id);
    }
    odp_stream_close(projection);
    odp_sorter_close(from);
    odp_sorter_close(to);
    return rc;
}

static odp_status amend_pending(amender *self, odp_error *err)
{
    sync_pending *pending = &self->pending;
    odp_schema staged = {0};
    odp_buf fields = {0};
    odp_status rc = odp_layout_read(pending->fields, &staged, err);
    bool is_kept = sync_staged_rows_fit(self->old, &self->plan, pending, &staged);
    if (rc == ODP_OK && is_kept) rc = resort_pending(self, &staged, &is_kept, err);
    if (!is_kept) {
        if (pending->rows)
            sync_notice(&self->job->watcher,
                        "the rows read so far do not fit the new settings, so the load starts over");
        pending->next = NULL;
        pending->complete = pending->rows = pending->staged = 0;
    }
    odp_layout_write(&self->plan.schema, &fields);
    pending->fields = odp_arena_text(&self->table->arena, odp_buf_text(&fields));
    if (rc == ODP_OK) rc = odp_buf_check(&fields, err);
    odp_schema_free(&staged);
    odp_buf_free(&fields);
    return rc;
}

static odp_status amend_before_load(amender *self, odp_error *err)
{
    ODP_TRY(odp_mirror_begin(self->job->mirror, true, err));
    odp_status rc = self->pending.table_id ? amend_pending(self, err) : ODP_OK;
    if (rc == ODP_OK && !self->table->first_sync) rc = odp_table_set_fields(self->table, &self->plan.schema, err);
    return save(self, rc, err);
}

/* The stored rows go through the apply path once more, as if they were a load under the new key. */
static odp_status rekey(amender *self, odp_error *err)
{
    odp_sorter *sorter = NULL;
    odp_stream *rows = NULL;
    odp_stream *projection = NULL;
    ODP_TRY(odp_mirror_begin(self->job->mirror, true, err));
    odp_status rc = odp_sorter_open(self->table->db, self->table->id, &self->plan.schema, &sorter, err);
    if (rc == ODP_OK) rc = odp_sorter_rewind(sorter, 0, err);
    if (rc == ODP_OK) rc = odp_reader_open(self->table, &rows, err);
    if (rc == ODP_OK) rc = odp_projection_open(rows, &self->plan.schema, &projection, err);
    if (rc == ODP_OK) rc = restage(&self->plan, projection, sorter, err);
    odp_stream_close(projection);
    odp_stream_close(rows);
    if (rc == ODP_OK) rc = sync_job_apply(self->job, &self->plan, SYNC_FOLD_LOAD, sorter, err);
    odp_sorter_close(sorter);
    return save(self, rc, err);
}

/* A snapshot is newer than the position, which does no harm: the deltas in between bring whole rows. */
static odp_status fill_new_fields(amender *self, odp_error *err)
{
    sync_job *job = self->job;
    sync_extraction snapshot = {.client = job->client, .mirror = job->mirror, .watcher = &job->watcher};
    odp_status rc = sync_extraction_open(&snapshot, &self->plan, ODP_READ_SNAPSHOT, self->table->id, err);
    snapshot.meaning.ignores_load_filter = true;
    if (rc == ODP_OK) rc = sync_extraction_read_snapshot(&snapshot, err);
    if (rc == ODP_OK && snapshot.received == 0 && self->table->rows > 0 && !job->options.allow_empty)
        rc = odp_fail_hint(err, ODP_DECISION,
                           "check this user's authorisations; if the source really is empty, add --allow-empty",
                           "SAP sent no rows to fill the new fields from");
    if (rc == ODP_OK) rc = odp_mirror_begin(job->mirror, true, err);
    bool has_begun = rc == ODP_OK;
    if (has_begun) rc = sync_job_apply(job, &self->plan, SYNC_FOLD_FILL, snapshot.sorter, err);
    sync_extraction_close(&snapshot);
    self->table->filled |= rc == ODP_OK;
    return has_begun ? save(self, rc, err) : rc;
}

static odp_status amend_rows(amender *self, odp_error *err)
{
    odp_identity recorded = sync_identity_of(self->table);
    ODP_TRY(odp_table_require_rows(self->table, err));
    ODP_TRY(sync_job_check_identity(self->job, &recorded, err));
    ODP_TRY(sync_stored_rows_must_fit(self->old, &self->plan, self->table, err));
    if (!odp_schema_same_key(&self->plan.schema, &self->table->schema)) return rekey(self, err);
    if (sync_has_new_fields(&self->plan.schema, &self->table->schema)) return fill_new_fields(self, err);
    ODP_TRY(odp_mirror_begin(self->job->mirror, true, err));
    return save(self, sync_job_apply(self->job, &self->plan, SYNC_FOLD_DELTA, NULL, err), err);
}

static odp_status amend(amender *self, odp_error *err)
{
    sync_job *job = self->job;
    odp_table *table = self->table;
    ODP_TRY(sync_pending_read(table, &self->pending, err));
    if (!job->client) {
        ODP_TRY(odp_mirror_begin(job->mirror, true, err));
        return save(self, ODP_OK, err);
    }
    const char *text = sync_settings_text(self->settings, &table->arena);
    if (!text) return odp_fail_memory(err);
    ODP_TRY(sync_job_open_source(job, err));
    /* A table without delta is read whole at each sync anyway. */
    if (table->first_sync && !job->source->links_set && !table->token && !job->options.reload) {
        odp_identity recorded = sync_identity_of(table);
        ODP_TRY(sync_job_check_identity(job, &recorded, err));
        job->options.reload = true;
    }
    bool awaits_load = !table->first_sync || self->pending.table_id || job->options.reload;
    /* Before a reload too, so that a mistyped setting is not noted as a failed sync. */
    ODP_TRY(sync_plan_make(&self->plan, job->source, text, table->first_sync ? &table->schema : NULL,
                           awaits_load ? SYNC_FOR_LOAD : SYNC_FOR_CHOICE, err));
    if (job->options.reload) return sync_table(job, text, err);
    return awaits_load ? amend_before_load(self, err) : amend_rows(self, err);
}

odp_status sync_amend(sync_job *job, const json_t *old, const json_t *settings, odp_error *err)
{
    amender self = {.job = job, .table = job->table, .old = old, .settings = settings};
    job->paused_at = -1;
    odp_status rc = amend(&self, err);
    sync_plan_free(&self.plan);
    odp_mirror_shrink(job->mirror);
    return rc;
}
