/* verify.c - compares a table with a snapshot of its source, and explains what it finds. */
#include "store/tables/projection.h"
#include "store/tables/reader.h"
#include "sync/amounts/restate.h"
#include "sync/verify/replay.h"
#include "sync/verify/walk.h"

typedef struct verifier {
    odp_job job;
    odp_diagnosis *diagnosis;
    odp_extraction snapshot;
    odp_stream *rows, *projection;
    odp_replay replay;
    odp_sorter *replayed[ODP_SIDES];
    odp_buf text;
} verifier;

static void note(verifier *self, const char *text, odp_remedy remedy)
{
    odp_diagnosis *diagnosis = self->diagnosis;
    const char *kept = odp_arena_text(&diagnosis->arena, text);
    if (kept && odp_grow(&diagnosis->notes, &diagnosis->note_capacity, diagnosis->note_count + 1, sizeof(odp_note)))
        diagnosis->notes[diagnosis->note_count++] = (odp_note){kept, remedy};
    else
        diagnosis->arena.failed = true;
}

/* Notes `what`, followed by the list, unless that is empty. */
static void note_list(verifier *self, const char *what, odp_buf *list, odp_remedy remedy)
{
    if (!list->size) return;
    self->text.size = 0;
    odp_buf_printf(&self->text, "%s: %s", what, odp_buf_text(list));
    self->diagnosis->arena.failed |= list->failed || self->text.failed;
    note(self, odp_buf_text(&self->text), remedy);
}

static void note_fields(verifier *self, bool lists_dropped, const char *what, odp_remedy remedy)
{
    const odp_schema *schema = &self->job.plan->contract.schema;
    odp_buf names = {0};
    for (const odp_field *field = schema->fields; field < schema->fields + schema->count; field++)
        if (lists_dropped ? field->dropped : field->added_after_load && !field->dropped)
            odp_buf_printf(&names, "%s%s", names.size ? ", " : "", field->name);
    self->diagnosis->arena.failed |= names.failed;
    note_list(self, what, &names, remedy);
    odp_buf_free(&names);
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
    ODP_TRY(odp_reader_open(self->job.table, &self->rows, err));
    return odp_projection_open(self->rows, &self->job.plan->contract.schema, &self->projection, err);
}

static odp_status replay(verifier *self, odp_walk *walk, odp_error *err)
{
    static const char *const ways[] = {
        [ODP_REPLAY_IMAGES] = "the rows that the records leave when replayed by SAP's key, field by field",
        [ODP_REPLAY_TOTALS] = "the records' amounts, added up per group; not the single records",
        [ODP_REPLAY_VALUES] = "the distinct rows that the records leave, since there is neither a key nor an amount",
    };
    const odp_plan *plan = self->job.plan;
    odp_tally *tally = &self->snapshot.classifier.tally;
    self->replay =
        (odp_replay){.job = &self->job, .table_plan = plan, .trust = odp_record_mode_trust(&self->snapshot.classifier)};
    ODP_TRY(odp_replay_choose(&self->replay, self->projection, err));
    ODP_TRY(open_rows(self, err));
    walk->records[ODP_IN_MIRROR] = self->projection;
    for (int side = 0; side < ODP_SIDES; side++)
        ODP_TRY(odp_replay_sort(&self->replay, walk->records[side], &self->replayed[side], &walk->records[side], err));
    tally->by_record_mode += self->replay.removed; /* SAP's side is sorted last */
    walk->plan = &self->replay.plan;
    walk->copies_may_add_up = self->replay.copies_may_add_up;
    walk->allows_duplicates = self->replay.way == ODP_REPLAY_VALUES;
    self->diagnosis->compared = ways[self->replay.way];
    return ODP_OK;
}

static bool load_filters_outside_key(const odp_contract *contract)
{
    for (int i = contract->filter_count; i < contract->load_filter_end; i++)
        if (!contract->schema.fields[contract->filters[i].column].key) return true;
    return false;
}

static void explain_keys(verifier *self, odp_apply compared_as)
{
    const odp_plan *plan = self->job.plan;
    odp_apply apply = plan->contract.apply;
    const int64_t *findings = self->diagnosis->findings;
    bool has_delta = self->diagnosis->deltas_may_explain = self->job.table->token != NULL;
    note(self, has_delta ? "pending deltas could explain this" : "SAP may have changed since the last sync",
         ODP_REMEDY_SYNC_AND_VERIFY);
    if (self->snapshot.received == 0)
        note(self, "SAP sent no rows at all: check this user's authorisations", ODP_REMEDY_NONE);
    if (odp_reads_setup_tables(plan->source))
        note(self,
             "a snapshot of a 2LIS source reads setup tables, which may be stale: the mirror may be the one that is "
             "right",
             ODP_REMEDY_NONE);
    if (!has_delta) return;
    if (findings[ODP_ONLY_IN_SAP] && self->snapshot.classifier.tally.marked)
        note(self, "SAP has rows that are marked by the field which its name makes the record mode",
             ODP_REMEDY_SETTLE_RECORD_MODE);
    if (findings[ODP_ONLY_IN_MIRROR] && compared_as == ODP_UPSERT)
        note(self, "if rows stay only in the mirror, this source may not send deletions", ODP_REMEDY_RELOAD);
    if (findings[ODP_CHANGED] && compared_as == ODP_SUM)
        note(self, "if totals stay too high, the first delta may have repeated loaded rows", ODP_REMEDY_RELOAD);
    if (apply == ODP_APPEND && compared_as == ODP_SUM && self->replay.has_removals)
        note(self,
             "deletes and before-images were added with the sign that SAP gave them, which is wrong for a source that "
             "does not negate their amounts",
             ODP_REMEDY_NONE);
    if (compared_as == ODP_SUM && load_filters_outside_key(&plan->contract))
        note(self, "the load filter names a field outside the key, so a total may include changes from outside it",
             ODP_REMEDY_NONE);
}

static void explain(verifier *self, odp_apply compared_as)
{
    odp_diagnosis *diagnosis = self->diagnosis;
    const odp_tally *tally = &self->snapshot.classifier.tally;
    const int64_t *findings = diagnosis->findings;
    diagnosis->received = self->snapshot.received;
    diagnosis->left_out[ODP_BY_FILTER] = tally->by_filter;
    diagnosis->left_out[ODP_BY_LOAD_FILTER] = tally->by_load_filter;
    diagnosis->left_out[ODP_BY_RECORD_MODE] = tally->by_record_mode;
    if (self->job.plan->contract.load_filter_end)
        note(self, "only rows inside the table's filters were compared", ODP_REMEDY_NONE);
    if (self->job.plan->least_filter)
        note(self, "the filter that SAP requires was sent, so a row that SAP leaves out under it would not show",
             ODP_REMEDY_NONE);
    note_fields(self, true, "not compared, since SAP has dropped them", ODP_REMEDY_NONE);
    note_fields(self, false, "NULL in rows that are older than the field",
                diagnosis->unfilled ? ODP_REMEDY_RELOAD : ODP_REMEDY_NONE);
    if (findings[ODP_DUPLICATE]) note(self, "the key is not unique in SAP", ODP_REMEDY_UNIQUE_KEY);
    if (findings[ODP_ONLY_IN_SAP] || findings[ODP_ONLY_IN_MIRROR] || findings[ODP_CHANGED])
        explain_keys(self, compared_as);
}

/* A snapshot that a sync would stop at is compared as it is, and counts as a difference. */
static odp_status settle_amounts(verifier *self, odp_error *err)
{
    odp_amount_terms *terms = &self->job.plan->contract.amounts;
    odp_amount_rule staged = terms->rule;
    odp_error stop;
    if (terms->is_unsurveyed) {
        if (odp_has_seen(&terms->evidence, ODP_SAW_KEPT_AMOUNT) &&
            odp_evidence_form(&terms->evidence, terms->is_wide) != ODP_FORM_AS_SENT)
            note(self, "amounts were compared as SAP sends them, which may be in its internal form",
                 ODP_REMEDY_SYNC_AND_VERIFY);
        return ODP_OK;
    }
    if (odp_amount_terms_settle(terms, odp_form_from_name(self->job.settings.amounts), &stop) != ODP_OK) {
        self->diagnosis->differs = true;
        note(self, stop.message, stop.remedy);
    }
    return odp_extraction_is_behind(&self->snapshot, &staged) ? odp_restate_staged(&self->snapshot, &staged, err)
                                                              : ODP_OK;
}

static odp_status compare(verifier *self, odp_error *err)
{
    const odp_job *job = &self->job;
    const odp_contract *contract = &job->plan->contract;
    odp_walk walk = {
        .job = job, .plan = job->plan, .totals_are_rows = contract->apply == ODP_SUM && job->plan->key_holds_sap_key};
    self->snapshot = (odp_extraction){.client = job->client, .watcher = job->watcher};
    ODP_TRY(odp_extraction_open(&self->snapshot, job->plan, ODP_READ_SNAPSHOT, 0, err));
    /* A filter that has lost rows for the sync would lose the same ones here. */
    self->snapshot.read.filter = job->plan->least_filter;
    if (contract->amounts.is_unsurveyed) job->plan->contract.amounts.rule.form = ODP_FORM_AS_SENT;
    ODP_TRY(odp_extraction_read_snapshot(&self->snapshot, err));
    ODP_TRY(settle_amounts(self, err));
    ODP_TRY(odp_sorter_finish(self->snapshot.sorter, &walk.records[ODP_IN_SAP], NULL, err));
    ODP_TRY(open_rows(self, err));
    walk.records[ODP_IN_MIRROR] = self->projection;
    self->diagnosis->compared = contract->apply == ODP_SUM
                                    ? "the summed fields of each group; one whose totals are all zero counts as absent"
                                    : "each row, field by field";
    if (contract->apply == ODP_APPEND) ODP_TRY(replay(self, &walk, err));
    ODP_TRY(odp_walk_compare(&walk, self->diagnosis, err));
    explain(self, walk.plan->contract.apply);
    return ODP_OK;
}

static odp_status verify(verifier *self, odp_error *err)
{
    odp_job *job = &self->job;
    odp_comparison *comparison = &job->comparison;
    ODP_TRY(odp_table_require_rows(job->table, err));
    /* The rows are those of the table's own settings, whatever a pending reload will bring. */
    ODP_TRY(odp_settings_read(job->table->settings, &job->table->arena, &job->settings, err));
    ODP_TRY(odp_job_connect(job, false, err));
    job->only_compares = true;
    ODP_TRY(odp_job_plan(job, false, err));
    self->diagnosis->differs = comparison->obstacles.size > 0;
    if (self->diagnosis->differs) {
        note_list(self, "SAP's structure has changed, so no rows were compared", &comparison->obstacles,
                  job->table->token || comparison->changes_shape ? ODP_REMEDY_RELOAD : ODP_REMEDY_SYNC_AND_VERIFY);
        return ODP_OK;
    }
    note_list(self, "SAP's structure has changed, which the next sync takes over", &comparison->changes,
              ODP_REMEDY_NONE);
    return compare(self, err);
}

odp_status odp_engine_verify(const odp_engine *engine, const char *table, odp_outcome *outcome,
                             odp_diagnosis *diagnosis, odp_error *err)
{
    verifier self = {.diagnosis = diagnosis};
    odp_status rc = odp_job_open(&self.job, engine, table, NULL, outcome, err);
    if (rc == ODP_OK) rc = verify(&self, err);
    for (int side = 0; side < ODP_SIDES; side++) odp_sorter_close(self.replayed[side]);
    odp_replay_close(&self.replay);
    close_rows(&self);
    odp_extraction_close(&self.snapshot);
    odp_buf_free(&self.text);
    odp_job_close(&self.job);
    return rc == ODP_OK && diagnosis->arena.failed ? odp_fail_memory(err) : rc;
}

void odp_diagnosis_free(odp_diagnosis *diagnosis)
{
    odp_totals_free(&diagnosis->totals);
    odp_free(diagnosis->notes);
    odp_arena_free(&diagnosis->arena);
}
