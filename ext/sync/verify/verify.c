#include "sync/verify/verify.h"

#include "store/tables/projection.h"
#include "store/tables/reader.h"
#include "sync/extract/extraction.h"
#include "sync/verify/replay.h"
#include "sync/verify/walk.h"

typedef struct verifier {
    sync_job *job;
    sync_diagnosis *diagnosis;
    sync_plan plan;
    sync_extraction snapshot;
    odp_stream *rows, *projection;
    sync_replay replay;
    odp_sorter *replayed[SYNC_SIDES];
} verifier;

static void note(verifier *self, const char *text)
{
    odp_buf_add(&self->diagnosis->notes, text, strlen(text) + 1);
}

static void close_rows(verifier *self)
{
    odp_stream_close(self->projection);
    odp_stream_close(self->rows);
    self->projection = self->rows = NULL;
}

static odp_status open_rows(verifier *self, odp_error *err)
{
    close_rows(self);
    ODP_TRY(odp_reader_open(self->job->table, &self->rows, err));
    return odp_projection_open(self->rows, &self->plan.schema, &self->projection, err);
}

static void note_fields(verifier *self, bool lists_dropped, const char *what)
{
    odp_buf *notes = &self->diagnosis->notes;
    int count = 0;
    for (int i = 0; i < self->plan.schema.count; i++) {
        const odp_field *field = &self->plan.schema.fields[i];
        if (lists_dropped ? field->dropped : field->added_after_load && !field->dropped)
            odp_buf_printf(notes, "%s %s", count++ ? "," : what, field->name);
    }
    if (count) odp_buf_byte(notes, 0);
}

static odp_status replay(verifier *self, sync_walk *walk, odp_error *err)
{
    static const char *const ways[] = {
        [SYNC_REPLAY_IMAGES] = "the rows that the records leave when replayed by SAP's key, field by field",
        [SYNC_REPLAY_TOTALS] = "the records' amounts, added up per group; not the single records",
        [SYNC_REPLAY_VALUES] = "the distinct rows that the records leave, since there is neither a key nor an amount",
    };
    self->replay = (sync_replay){.job = self->job, .table_plan = &self->plan};
    ODP_TRY(sync_replay_choose(&self->replay, self->projection, err));
    ODP_TRY(open_rows(self, err));
    walk->records[SYNC_IN_MIRROR] = self->projection;
    for (int side = 0; side < SYNC_SIDES; side++)
        ODP_TRY(sync_replay_sort(&self->replay, walk->records[side], &self->replayed[side], &walk->records[side], err));
    walk->plan = &self->replay.plan;
    walk->allows_duplicates = self->replay.way == SYNC_REPLAY_VALUES;
    self->diagnosis->compared = ways[self->replay.way];
    return ODP_OK;
}

static bool filters_outside_key(const sync_plan *plan, const odp_schema *schema, int first, int end)
{
    while (first < end && schema->fields[plan->selections[first].column].key) first++;
    return first < end;
}

static void explain_keys(verifier *self, const sync_walk *walk)
{
    const sync_plan *plan = &self->plan;
    const int64_t *findings = self->diagnosis->findings;
    bool has_delta = self->diagnosis->deltas_may_explain = self->job->table->token != NULL;
    note(self, has_delta ? "pending deltas could explain this: run odp-mirror sync, then verify again"
                         : "SAP may have changed since the last sync: run odp-mirror sync, then verify again");
    if (self->snapshot.received == 0) note(self, "SAP sent no rows at all: check this user's authorisations");
    if (sync_reads_setup_tables(plan->source))
        note(self, "a snapshot of a 2LIS source reads setup tables, which may be stale: the mirror may be the one "
                   "that is right");
    if (!has_delta) return;
    if (findings[SYNC_ONLY_IN_MIRROR] && walk->plan->apply == SYNC_UPSERT)
        note(self, "if rows stay only in the mirror, this source may not send deletions; sync --reload removes them");
    if (findings[SYNC_CHANGED] && walk->plan->apply == SYNC_SUM)
        note(self, "if totals stay too high, the first delta may have repeated loaded rows; sync --reload mends that");
    if (plan->apply == SYNC_APPEND && walk->plan->apply == SYNC_SUM && self->replay.has_removals)
        note(self, "deletes and before-images were added with the sign that SAP gave them, which is wrong for a source "
                   "that does not negate their amounts");
    if (plan->apply == SYNC_APPEND && filters_outside_key(plan, &walk->plan->schema, 0, plan->filter_count))
        note(self, "an append table has no record of a row that stopped matching --filter");
    if (plan->apply == SYNC_SUM && filters_outside_key(plan, &plan->schema, plan->filter_count, plan->selection_count))
        note(self, "--load-filter names a field outside the key, so a total may include changes from outside it");
}

static odp_status compare(verifier *self, odp_error *err)
{
    sync_job *job = self->job;
    const int64_t *findings = self->diagnosis->findings;
    sync_walk walk = {.job = job, .plan = &self->plan};
    self->snapshot = (sync_extraction){.client = job->client, .watcher = &job->watcher};
    ODP_TRY(sync_extraction_open(&self->snapshot, &self->plan, ODP_READ_SNAPSHOT, 0, err));
    ODP_TRY(sync_extraction_read_snapshot(&self->snapshot, err));
    ODP_TRY(odp_sorter_finish(self->snapshot.sorter, &walk.records[SYNC_IN_SAP], NULL, err));
    ODP_TRY(open_rows(self, err));
    walk.records[SYNC_IN_MIRROR] = self->projection;
    self->diagnosis->compared = self->plan.apply == SYNC_SUM
                                    ? "the summed fields of each group; one whose totals are all zero counts as absent"
                                    : "each row, field by field";
    if (self->plan.apply == SYNC_APPEND) ODP_TRY(replay(self, &walk, err));
    ODP_TRY(sync_walk_compare(&walk, self->diagnosis, err));
    if (self->plan.selection_count) note(self, "only rows inside the table's filters were compared");
    note_fields(self, true, "not compared, since SAP has dropped them:");
    note_fields(self, false, "not compared in rows that are older than the field:");
    if (findings[SYNC_DUPLICATE])
        note(self, "the key is not unique in SAP; odp-mirror set --reload takes another --key or --apply");
    if (findings[SYNC_ONLY_IN_SAP] || findings[SYNC_ONLY_IN_MIRROR] || findings[SYNC_CHANGED])
        explain_keys(self, &walk);
    return ODP_OK;
}

static odp_status verify(verifier *self, odp_error *err)
{
    sync_job *job = self->job;
    const odp_table *table = job->table;
    sync_structure *structure = &self->plan.structure;
    odp_buf *notes = &self->diagnosis->notes;
    odp_identity recorded = sync_identity_of(table);
    ODP_TRY(odp_table_require_rows(table, err));
    ODP_TRY(sync_job_check_identity(job, &recorded, err));
    ODP_TRY(sync_job_open_source(job, err));
    ODP_TRY(sync_plan_make(&self->plan, job->source, table->settings, &table->schema, SYNC_FOR_DELTA, err));
    if (structure->conflict_count) {
        self->diagnosis->differs = true;
        odp_buf_printf(notes,
                       "SAP's structure has changed, so no rows were compared: %s; run odp-mirror sync --reload%c",
                       odp_buf_text(&structure->conflicts), 0);
        return ODP_OK;
    }
    if (structure->changes.size)
        odp_buf_printf(notes, "SAP's structure has changed, which the next sync takes over: %s%c",
                       odp_buf_text(&structure->changes), 0);
    return compare(self, err);
}

odp_status sync_verify(sync_job *job, sync_diagnosis *diagnosis, odp_error *err)
{
    verifier self = {.job = job, .diagnosis = diagnosis};
    odp_status rc = verify(&self, err);
    for (int side = 0; side < SYNC_SIDES; side++) odp_sorter_close(self.replayed[side]);
    sync_replay_close(&self.replay);
    close_rows(&self);
    sync_extraction_close(&self.snapshot);
    sync_plan_free(&self.plan);
    return rc == ODP_OK ? odp_buf_check(&diagnosis->notes, err) : rc;
}

void sync_diagnosis_free(sync_diagnosis *diagnosis)
{
    sync_totals_free(&diagnosis->totals);
    odp_buf_free(&diagnosis->notes);
    odp_arena_free(&diagnosis->arena);
}
