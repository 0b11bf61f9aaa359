#include "sync/amounts/restate.h"

#include "core/key.h"
#include "store/history/history.h"
#include "store/history/labels.h"
#include "store/tables/reader.h"
#include "store/tables/reshape.h"
#include "store/tables/writer.h"

enum { NO_TABLE = 0 }; /* as an owner of staged rows */

typedef struct restater {
    odp_job *job;
    const odp_amount_rule *from, *to;
    odp_amount_columns columns;
    odp_schema fields;   /* as wide as the new values need */
    odp_sorter *changes; /* for each row that changes, a delete and then its new self, whose key may be another */
    odp_writer writer;
    odp_recorder recorder;
} restater;

static odp_status narrow_fields(restater *self, odp_error *err)
{
    ODP_TRY(odp_schema_copy(&self->fields, &self->job->table->schema, err));
    for (int i = 0; i < self->columns.count; i++) {
        odp_field *field = &self->fields.fields[self->columns.items[i].amount];
        if (field->type != ODP_TYPE_DECIMAL) continue; /* a long key is text, spelled at its scale */
        field->scale -= field->added_decimals;
        if (field->precision) field->precision -= field->added_decimals;
        field->added_decimals = 0;
    }
    return ODP_OK;
}

static odp_status gather_batch(restater *self, const odp_batch *rows, odp_batch **pair, odp_error *err)
{
    bool has_changes = false;
    ODP_TRY(odp_batch_copy(rows, self->fields.count, &pair[1], err));
    ODP_TRY(odp_amounts_restate(&self->columns, pair[1], self->from, self->to, &self->fields, err));
    for (int row = 0; row < rows->row_count; row++) {
        bool differs = false;
        for (int i = 0; i < self->columns.count; i++) {
            int column = self->columns.items[i].amount;
            differs |= !odp_value_equal(odp_batch_cell(rows, column, row), odp_batch_cell(pair[1], column, row));
        }
        pair[1]->ops[row] = differs ? ODP_OP_PUT : ODP_OP_SKIP;
        has_changes |= differs;
    }
    if (!has_changes) return ODP_OK;
    ODP_TRY(odp_batch_copy(rows, self->fields.count, &pair[0], err));
    for (int row = 0; row < rows->row_count; row++)
        pair[0]->ops[row] = pair[1]->ops[row] == ODP_OP_PUT ? ODP_OP_DELETE : ODP_OP_SKIP;
    for (int i = 0; i < 2; i++) {
        odp_batch *taken = pair[i];
        pair[i] = NULL;
        ODP_TRY(odp_sorter_take(self->changes, taken, err));
    }
    return ODP_OK;
}

static odp_status gather(restater *self, odp_error *err)
{
    odp_stream *rows;
    const odp_batch *batch;
    int64_t seen = 0;
    odp_status rc = odp_reader_open(self->job->table, &rows, err);
    while (rc == ODP_OK && (rc = rows->next(rows, &batch, err)) == ODP_OK && batch) {
        odp_batch *pair[2] = {0};
        rc = gather_batch(self, batch, pair, err);
        odp_batch_free(pair[0]);
        odp_batch_free(pair[1]);
        odp_progress(self->job->watcher, "restating", seen += batch->row_count);
        if (rc == ODP_OK) rc = odp_cancel_check(&self->job->mirror->host.cancel, err);
    }
    odp_stream_close(rows);
    return rc;
}

/* Takes all changes for the key of *next. `held` keeps the one that counts. */
static odp_status change_key(restater *self, odp_stream *changes, odp_row *next, odp_batch *held, odp_error *err)
{
    const odp_row key = {held, 0};
    int rows = 0;
    int deletes = 0;
    odp_row before;
    do {
        bool is_row = odp_op_of(*next) == ODP_OP_PUT;
        if (is_row || rows + deletes == 0) {
            odp_batch_clear(held);
            odp_batch_gather(held, next, 1);
            ODP_TRY(odp_batch_seal(held, err));
        }
        ++*(is_row ? &rows : &deletes);
        ODP_TRY(odp_stream_step(changes, next, err));
    } while (next->batch && odp_key_compare(&self->fields, key, *next) == 0);
    ODP_TRY(odp_writer_find(&self->writer, key, &before, err));
    if (rows + (before.batch && !deletes) > 1) return odp_fail_duplicate(&self->fields, key, err);
    ODP_TRY(odp_recorder_change(&self->recorder, before, rows ? key : (odp_row){0}, err));
    return odp_writer_change(&self->writer, before, rows ? key : (odp_row){0}, err);
}

static odp_status write_changes(restater *self, odp_error *err)
{
    odp_job *job = self->job;
    odp_stream *changes;
    odp_row next = {0};
    ODP_TRY(odp_sorter_finish(self->changes, &changes, NULL, err));
    ODP_TRY(odp_stream_step(changes, &next, err));
    odp_batch *held = odp_batch_new(self->fields.count);
    if (!held) return odp_fail_memory(err);
    odp_recorder_open(&self->recorder, job->table, job->outcome->sync, ODP_STEP_CHANGE);
    odp_status rc = odp_writer_open(&self->writer, job->table, err);
    while (rc == ODP_OK && next.batch) {
        rc = change_key(self, changes, &next, held, err);
        if (rc == ODP_OK && next.index == 0) rc = odp_cancel_check(&job->mirror->host.cancel, err);
    }
    rc = odp_recorder_close(&self->recorder, odp_writer_close(&self->writer, rc, err), err);
    odp_batch_free(held);
    job->counts.inserted += self->recorder.step.inserted;
    job->counts.updated += self->recorder.step.updated;
    job->counts.deleted += self->recorder.step.deleted;
    return rc;
}

/* The step's rows have the old values and the new, so the fields widen before it and narrow after it. */
static odp_status restate(restater *self, odp_error *err)
{
    odp_table *table = self->job->table;
    odp_schema either = {0};
    ODP_TRY(odp_labels_pass(table->db, &self->job->outcome->sync, err));
    ODP_TRY(narrow_fields(self, err));
    ODP_TRY(odp_sorter_open(NULL, 0, &self->fields, &self->changes, err));
    ODP_TRY(gather(self, err));
    odp_status rc = odp_schema_copy(&either, &table->schema, err);
    if (rc == ODP_OK) {
        odp_amounts_widen_like(&either, &self->fields);
        rc = odp_reshape_fields(table, &either, self->job->outcome->sync, err);
    }
    odp_schema_free(&either);
    if (rc == ODP_OK) rc = write_changes(self, err);
    return rc == ODP_OK ? odp_reshape_fields(table, &self->fields, self->job->outcome->sync, err) : rc;
}

odp_status odp_restate_table(odp_job *job, odp_amount_terms *wanted, odp_error *err)
{
    const odp_amount_terms *stored = &job->stored_amounts;
    restater self = {.job = job, .from = &stored->rule, .to = &wanted->rule};
    if (odp_amount_rules_agree(self.from, self.to)) return ODP_OK;
    ODP_TRY(odp_amount_columns_find(&self.columns, &job->table->schema, stored->is_wide, &job->table->arena, err));
    odp_status rc = self.columns.count ? restate(&self, err) : ODP_OK;
    job->has_restated = self.recorder.step.first_block != 0;
    if (job->has_restated) wanted->restated_in = job->outcome->sync;
    odp_sorter_close(self.changes);
    odp_schema_free(&self.fields);
    return rc;
}

/* While the form was open, a row passed if it did under either one. */
static odp_status filter_again(odp_classifier *classifier, odp_batch *batch, odp_error *err)
{
    const odp_plan *plan = classifier->plan;
    int64_t before = classifier->rows_before + classifier->tally.kept;
    for (odp_row row = {batch, 0}; row.index < batch->row_count; row.index++) {
        uint8_t *op = &batch->ops[row.index];
        bool is_judged = plan->filters_amounts && (!classifier->is_delta || plan->contract.apply == ODP_UPSERT);
        if (is_judged && (*op == ODP_OP_PUT || *op == ODP_OP_INSERT) && !odp_passes_filters(classifier, row, false))
            *op = !classifier->is_delta ? ODP_OP_SKIP : *op == ODP_OP_INSERT ? ODP_OP_OUTSIDE : ODP_OP_BEFORE;
        classifier->tally.kept += *op != ODP_OP_SKIP;
    }
    return plan->arrival_column >= 0 ? odp_number_arrivals(plan, batch, before, err) : ODP_OK;
}

static odp_status restate_records(odp_extraction *self, const odp_amount_rule *held, odp_sorter *to, odp_error *err)
{
    odp_contract *contract = &self->plan->contract;
    odp_stream *records;
    odp_sorter_expect(self->sorter, self->mark ? self->classifier.tally.kept : 0);
    ODP_TRY(odp_sorter_finish(self->sorter, &records, NULL, err));
    self->classifier.tally.kept = 0;
    for (const odp_batch *batch;;) {
        odp_batch *copy;
        ODP_TRY(records->next(records, &batch, err));
        if (!batch) return ODP_OK;
        ODP_TRY(odp_batch_copy(batch, contract->schema.count, &copy, err));
        odp_status rc = odp_amounts_restate(&self->plan->currency_amounts, copy, held, &contract->amounts.rule,
                                            &contract->schema, err);
        if (rc == ODP_OK) rc = filter_again(&self->classifier, copy, err);
        if (rc == ODP_OK && self->mirror) rc = odp_cancel_check(&self->mirror->host.cancel, err);
        if (rc != ODP_OK) odp_batch_free(copy);
        ODP_TRY(rc == ODP_OK ? odp_sorter_take(to, copy, err) : rc);
        odp_progress(self->watcher, "restating", self->classifier.tally.kept);
    }
}

odp_status odp_restate_staged(odp_extraction *self, const odp_amount_rule *held, odp_error *err)
{
    odp_sorter *sorter;
    ODP_TRY(
        odp_sorter_open(self->mirror ? self->mirror->db : NULL, NO_TABLE, &self->plan->contract.schema, &sorter, err));
    odp_status rc = restate_records(self, held, sorter, err);
    odp_sorter_close(self->sorter);
    self->sorter = sorter;
    return rc;
}

void odp_job_tell_of_amounts(odp_job *job, const odp_amount_terms *terms)
{
    const odp_amount_rule *before = &job->stored_amounts.rule;
    const struct odp_amount_example *examples = terms->evidence.examples;
    odp_form answer = odp_form_from_name(job->settings.amounts);
    if (terms->rule.form == ODP_FORM_SHIFT && before->form != ODP_FORM_SHIFT && answer == ODP_FORM_OPEN)
        odp_notice(job->watcher,
                   "SAP sends amounts in its internal form, as a fraction in %s shows, so they are shifted and stored "
                   "as true amounts, by %s",
                   examples[ODP_SAW_FRACTION].currency,
                   terms->rule.currencies.is_own ? "the system's own decimals"
                                                 : "SAP's standard decimals; if the system has others, mirror TCURX");
    else if (terms->rule.form == ODP_FORM_AS_SENT && before->form == ODP_FORM_SHIFT && answer == ODP_FORM_OPEN)
        odp_notice(job->watcher, "SAP now sends true amounts, so they are no longer shifted");
    if (terms->overruled & ODP_AGAINST_BY_DATA & ~job->stored_amounts.overruled)
        odp_notice(job->watcher, "the data speaks against your choice for amounts, which stands: %s",
                   examples[answer == ODP_FORM_SHIFT ? ODP_SAW_THIRD_PLACE : ODP_SAW_FRACTION].text);
    if (job->has_restated)
        odp_notice(job->watcher, "%sthe stored amounts are restated; earlier states keep the values that they had",
                   odp_currencies_equal(&before->currencies, &terms->rule.currencies)
                       ? ""
                       : "the system's currencies have other decimals than were known, so ");
    job->has_restated = false;
    job->stored_amounts = *terms;
}
