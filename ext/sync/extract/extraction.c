#include "sync/extract/extraction.h"

odp_status odp_extraction_open(odp_extraction *self, odp_plan *plan, odp_read_kind kind, int64_t owner, odp_error *err)
{
    self->plan = plan;
    self->read = (odp_read){.kind = kind,
                            .least_filter = plan->least_filter,
                            .binding = &plan->source->binding,
                            .root = plan->source->root,
                            .set = plan->source->set,
                            .schema = &plan->wire,
                            .select = plan->contract.select,
                            .filter = plan->contract.filter,
                            .page_size = plan->contract.settings.page_size,
                            .source = plan->source,
                            .masker = odp_schema_has_masks(&plan->wire) ? &plan->masker : NULL,
                            .is_private = plan->contract.settings.mask.count || plan->contract.settings.exclude.count};
    /* $select is not optional: the user may have reasons not to fetch the other fields. */
    self->pager = (odp_pager){.client = self->client,
                              .read = &self->read,
                              .optional = kind == ODP_READ_DELTA ? 0 : ODP_OPTION_FILTER,
                              .can_take_back = true};
    self->classifier = (odp_classifier){.plan = plan, .is_delta = kind == ODP_READ_DELTA};
    return odp_sorter_open(self->mirror ? self->mirror->db : NULL, owner, &plan->contract.schema, &self->sorter, err);
}

static void drop_fetch(odp_extraction *self)
{
    odp_fetch_close(self->fetch);
    self->fetch = NULL;
}

void odp_extraction_close(odp_extraction *self)
{
    drop_fetch(self);
    odp_pager_close(&self->pager);
    odp_classifier_free(&self->classifier);
    odp_sorter_close(self->sorter);
    self->sorter = NULL;
    odp_loaded_keys_close(&self->keys);
    odp_buf_free(&self->next);
    odp_buf_free(&self->token);
}

/* The mirror is locked only while we write, never while we wait for SAP. */
static odp_status begin(odp_extraction *self, odp_error *err)
{
    return self->mirror ? odp_mirror_begin(self->mirror, false, err) : ODP_OK;
}

static odp_status end(odp_extraction *self, odp_status rc, odp_error *err)
{
    return self->mirror ? odp_mirror_end(self->mirror, rc, err) : rc;
}

odp_status odp_extraction_rewind(odp_extraction *self, odp_error *err)
{
    ODP_TRY(begin(self, err));
    odp_status rc = odp_sorter_rewind(self->sorter, self->mark, err);
    return end(self, rc == ODP_OK ? odp_loaded_keys_rewind(&self->keys, self->mark, err) : rc, err);
}

odp_status odp_extraction_reset(odp_extraction *self, odp_error *err)
{
    drop_fetch(self);
    self->next.size = self->token.size = 0;
    self->tracked = self->is_complete = self->goes_in_circles = self->has_bad_record = false;
    self->mark = self->answered_at = self->received = 0;
    self->classifier.tally = (odp_tally){0};
    ODP_TRY(odp_pager_seek(&self->pager, NULL, err));
    return odp_extraction_rewind(self, err);
}

static odp_status spill(odp_extraction *self, int64_t *mark, odp_error *err)
{
    ODP_TRY(odp_sorter_spill(self->sorter, mark, err));
    return odp_loaded_keys_spill(&self->keys, mark, err);
}

odp_status odp_extraction_keep(odp_extraction *self, odp_error *err)
{
    return spill(self, &self->mark, err);
}

static int64_t plain_row_bytes(odp_row row)
{
    int64_t bytes = 0;
    for (int column = 0; column < row.batch->column_count; column++) {
        const odp_value *value = odp_row_cell(row, column);
        bytes += 1 + (odp_value_has_bytes(value) ? value->size : value->integer ? 4 : 0);
    }
    return bytes;
}

unsigned odp_extraction_kept_ops(const odp_extraction *self)
{
    return self->plan->contract.apply == ODP_SUM ? ~(1U << ODP_OP_SKIP) : 1U << ODP_OP_PUT | 1U << ODP_OP_INSERT;
}

bool odp_extraction_is_behind(const odp_extraction *self, const odp_amount_rule *staged)
{
    const odp_amount_rule *rule = &self->plan->contract.amounts.rule;
    return staged->form != rule->form ||
           (rule->form != ODP_FORM_OPEN && !odp_currencies_equal(&staged->currencies, &rule->currencies));
}

/* Filters, keys and totals all see true amounts, unless the form is still open. */
static odp_status classify(odp_extraction *self, odp_batch *batch, odp_error *err)
{
    odp_amount_terms *terms = &self->plan->contract.amounts;
    bool matters;
    ODP_TRY(odp_plan_take_amounts(self->plan, batch, &matters, err));
    ODP_TRY(odp_classify(&self->classifier, batch, err));
    if (matters && !odp_has_seen(&terms->evidence, ODP_SAW_KEPT_AMOUNT))
        odp_amounts_survey(&self->plan->currency_amounts, batch, &terms->rule, &terms->rule.currencies,
                           odp_extraction_kept_ops(self), &terms->evidence);
    return ODP_OK;
}

static odp_status take_batch(odp_extraction *self, odp_batch *batch, odp_error *err)
{
    self->received += batch->row_count;
    int64_t row_bytes = plain_row_bytes((odp_row){batch, 0});
    if (!self->plain_row_bytes || row_bytes < self->plain_row_bytes) self->plain_row_bytes = row_bytes;
    odp_status rc = classify(self, batch, err);
    self->has_bad_record |= rc != ODP_OK;
    if (rc == ODP_OK) rc = odp_loaded_keys_add(&self->keys, batch, err);
    if (rc != ODP_OK) {
        odp_batch_free(batch);
        return rc;
    }
    ODP_TRY(odp_sorter_add(self->sorter, batch, err));
    odp_progress(self->watcher, "reading", self->received);
    if (!odp_sorter_is_full(self->sorter) && !(self->keys.sorter && odp_sorter_is_full(self->keys.sorter)))
        return ODP_OK;
    ODP_TRY(begin(self, err));
    return end(self, spill(self, NULL, err), err);
}

/* Copied, since the pager goes on to the next page while the caller saves this one. */
static odp_status take_position(odp_extraction *self, odp_error *err)
{
    odp_pager *pager = &self->pager;
    if (pager->rejected) odp_notice(self->watcher, "SAP rejects the filter, so all rows are read and filtered here");
    pager->rejected = 0;
    self->tracked = pager->tracked;
    self->is_complete = pager->is_complete;
    self->next.size = self->token.size = 0;
    odp_buf_add(&self->next, pager->next.data, pager->next.size);
    odp_buf_add(&self->token, pager->token.data, pager->token.size);
    return self->next.failed || self->token.failed ? odp_fail_memory(err) : ODP_OK;
}

odp_status odp_extraction_ask(odp_extraction *self, odp_error *err)
{
    if (self->fetch || self->is_complete) return ODP_OK;
    bool resumes = self->next.size && !self->pager.next.size;
    if (resumes) ODP_TRY(odp_pager_seek(&self->pager, odp_buf_text(&self->next), err));
    return odp_fetch_start(&self->pager, &self->fetch, err);
}

static odp_status take_rows(odp_extraction *self, odp_pager_step *step, odp_error *err)
{
    odp_batch *batch;
    ODP_TRY(odp_extraction_ask(self, err));
    odp_status rc;
    while ((rc = odp_fetch_next(self->fetch, step, &batch, err)) == ODP_OK && batch &&
           (rc = take_batch(self, batch, err)) == ODP_OK)
        continue;
    drop_fetch(self);
    self->answered_at = self->pager.answered_at;
    self->goes_in_circles = self->pager.goes_in_circles;
    return rc;
}

static odp_status check_filter(const odp_extraction *self, odp_error *err)
{
    const odp_contract *contract = &self->classifier.plan->contract;
    for (int i = 0; self->read.filter && i < contract->load_filter_end; i++) {
        const odp_row_filter *filter = &contract->filters[i];
        const odp_field *field = &contract->schema.fields[filter->column];
        /* A bound that would also be sent today stems from another filter on the field. */
        if (odp_row_filter_is_cut_by(filter, field, self->read.filter) &&
            !odp_row_filter_is_cut_by(filter, field, contract->filter ? contract->filter : ""))
            return odp_fail_remedy(err, ODP_DECISION, ODP_REMEDY_RELOAD,
                                   "the load asked SAP for %s as a range, which may have left out rows",
                                   filter->expression);
    }
    return ODP_OK;
}

odp_status odp_extraction_page(odp_extraction *self, odp_error *err)
{
    int64_t received = self->received;
    odp_tally tally = self->classifier.tally;
    ODP_TRY(check_filter(self, err));
    for (;;) {
        odp_pager_step step;
        ODP_TRY(take_rows(self, &step, err));
        if (step == ODP_PAGER_PAGE_END) return take_position(self, err);
        self->received = received;
        self->classifier.tally = tally;
        ODP_TRY(odp_extraction_rewind(self, err));
    }
}

odp_status odp_extraction_read_all(odp_extraction *self, odp_error *err)
{
    ODP_TRY(odp_extraction_reset(self, err));
    for (;;) {
        ODP_TRY(odp_extraction_page(self, err));
        if (self->is_complete) return ODP_OK;
        ODP_TRY(odp_extraction_ask(self, err));
        ODP_TRY(begin(self, err));
        ODP_TRY(end(self, odp_extraction_keep(self, err), err));
    }
}

odp_status odp_extraction_may_restart(odp_extraction *self, int failures, odp_error *err)
{
    drop_fetch(self);
    if (odp_pager_may_restart(&self->pager, failures, err) == ODP_OK) return ODP_OK;
    bool has_only_select = err->cause == ODP_CAUSE_REJECTED && self->read.kind != ODP_READ_DELTA && self->read.select;
    return has_only_select ? odp_set_remedy(err, ODP_REMEDY_ALL_FIELDS) : err->status;
}

odp_status odp_extraction_read_snapshot(odp_extraction *self, odp_error *err)
{
    for (int failures = 1; odp_extraction_read_all(self, err) != ODP_OK; failures++)
        ODP_TRY(odp_extraction_may_restart(self, failures, err));
    return ODP_OK;
}
