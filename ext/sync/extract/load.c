#include "sync/extract/load.h"

#include "store/tables/reshape.h"
#include "sync/amounts/restate.h"
#include "sync/amounts/review.h"
#include "sync/extract/delta_links.h"
#include "sync/extract/resume.h"
#include "sync/phase.h"

enum { SPARE_BYTES = 1 << 20 };

typedef struct loader {
    odp_job *job;
    odp_table *table;
    odp_checkpoint *checkpoint;
    odp_checkpoint earlier; /* as it was before we asked for the current extraction */
    odp_extraction extraction;
    odp_delta_links links;
    odp_amount_rule staged; /* what the rows' amounts are under, once all are read */
    bool is_init;
    bool is_resumed;
    bool had_begun;     /* another load of this job, before the current one */
    bool may_take_over; /* once */
} loader;

static const char *keep(loader *self, const char *text)
{
    return odp_arena_text(&self->table->arena, text);
}

static odp_status list_links(loader *self, odp_error *err)
{
    return odp_subscription_links(self->job->client, self->job->source, &self->links, err);
}

/* An init silently ends the subscription that there is, so it must be ours, or none. */
static odp_status claim_subscription(loader *self, bool *is_ours, odp_error *err)
{
    bool exists;
    ODP_TRY(odp_subscription_exists(self->job->client, self->job->source, &exists, err));
    ODP_TRY(list_links(self, err));
    *is_ours = odp_owns_subscription(self->table, self->checkpoint, &self->links);
    if (!exists || *is_ours || self->may_take_over || odp_has_lapsed(self->table, self->checkpoint, &self->links))
        return ODP_OK;
    if ((self->table->token || self->checkpoint->init_token) && odp_links_newest_init(&self->links) >= 0)
        return odp_fail_taken_over(err);
    return odp_fail_foreign(err);
}

static odp_status save_checkpoint(loader *self, odp_error *err)
{
    odp_table *table = self->table;
    odp_phase_set(table, self->checkpoint->table_id);
    ODP_TRY(odp_mirror_begin(self->job->mirror, true, err));
    odp_status rc = self->checkpoint->table_id ? odp_checkpoint_save(table, self->checkpoint, err)
                                               : odp_checkpoint_drop(table, err);
    return odp_job_end(self->job, rc, err);
}

/* Notes that we are about to ask, durably, so that a subscription which this begins can be recognised after a crash. */
static odp_status start(loader *self, odp_error *err)
{
    odp_job *job = self->job;
    const odp_identity *identity = odp_client_identity(job->client);
    bool is_ours = false;
    if (self->is_init) ODP_TRY(claim_subscription(self, &is_ours, err));
    int newest_init = odp_links_newest_init(&self->links);
    int64_t max_rows = job->options->max_rows;
    int64_t page_size = job->settings.page_size ? job->settings.page_size : ODP_DEFAULT_PAGE_SIZE;
    self->extraction.read.page_size = max_rows && max_rows < page_size ? max_rows : page_size;
    self->is_resumed = false;
    self->earlier = odp_checkpoint_without_pages(*self->checkpoint);
    *self->checkpoint =
        (odp_checkpoint){.table_id = self->table->id,
                         .read_at = odp_table_time_now(self->table),
                         .is_reload = job->reloads || self->earlier.is_reload,
                         .origin = keep(self, identity->origin),
                         .client = keep(self, identity->client),
                         .user = keep(self, identity->user),
                         .page_size = self->extraction.read.page_size,
                         .asked_at = self->is_init ? odp_client_server_time_ms(job->client) : 0,
                         .owned_prior = is_ours,
                         .prior_init = newest_init < 0 ? NULL : keep(self, self->links.items[newest_init].token),
                         .sent_select = keep(self, self->extraction.read.select),
                         .sent_filter = keep(self, self->extraction.read.filter)};
    ODP_TRY(odp_checkpoint_take_contract(job, err));
    ODP_TRY(save_checkpoint(self, err));
    self->had_begun = job->has_begun_load;
    job->has_begun_load = true;
    return odp_extraction_reset(&self->extraction, err);
}

/* Our request has left no subscription, so whichever appears next must not be taken for ours. */
static odp_status withdraw(loader *self, odp_error *err)
{
    *self->checkpoint = self->earlier;
    self->job->has_begun_load = self->had_begun;
    return save_checkpoint(self, err);
}

/* An init that began long after we asked, or after SAP had answered us, is someone else's. One that seems to lie
 * outside the time that we have been waiting shows only that the list and the replies go by different clocks. */
static odp_status recognise_init(loader *self, odp_error *err)
{
    odp_checkpoint *checkpoint = self->checkpoint;
    const odp_delta_link *init = odp_links_new_init(&self->links, checkpoint->prior_init);
    if (!init) return ODP_OK;
    bool began_meanwhile = init->created_ms > checkpoint->asked_at &&
                           !odp_links_began_after(init, odp_client_server_time_ms(self->job->client));
    if (began_meanwhile && odp_links_began_after(init, self->extraction.answered_at)) {
        ODP_TRY(withdraw(self, err));
        return odp_fail_taken_over(err);
    }
    if (odp_links_fits_time(init, checkpoint->asked_at) || !began_meanwhile)
        checkpoint->init_token = keep(self, init->token);
    return ODP_OK;
}

static odp_status check_still_ours(loader *self, odp_error *err)
{
    ODP_TRY(list_links(self, err));
    bool is_known = self->checkpoint->init_token || self->checkpoint->token;
    return is_known && odp_links_is_replaced(&self->links, self->checkpoint->init_token, self->checkpoint->token)
               ? odp_fail_taken_over(err)
               : ODP_OK;
}

/* Finding out takes requests that can fail, so it comes after the last page is safely staged. */
static odp_status find_token(loader *self, odp_error *err)
{
    odp_checkpoint *checkpoint = self->checkpoint;
    ODP_TRY(check_still_ours(self, err));
    if (checkpoint->token) return ODP_OK;
    const odp_delta_link *init = odp_links_new_init(&self->links, checkpoint->prior_init);
    if (!checkpoint->init_token && init && odp_links_fits_time(init, checkpoint->asked_at))
        checkpoint->init_token = keep(self, init->token);
    if (odp_delta_links_find(&self->links, checkpoint->init_token) >= 0) {
        checkpoint->token = checkpoint->init_token;
        return ODP_OK;
    }
    if (init) return odp_fail_taken_over(err);
    if (checkpoint->asked_at) {
        odp_error_set(err, ODP_DECISION, "SAP sent no delta link for this load, and lists none");
        odp_set_remedy(err, ODP_REMEDY_RELOAD);
        return odp_advise_take_over(&self->links, odp_links_is_ours(&self->links, checkpoint->init_token, NULL), err);
    }
    odp_notice(self->job->watcher,
               "SAP did not agree to track changes, so the next sync reads this source whole again");
    return ODP_OK;
}

/* Putting the rows in place needs room for them twice: in the write-ahead log and in the file. */
static odp_status check_space(const loader *self, odp_error *err)
{
    bool fills_plain_table = odp_table_is_plain(self->table) && !self->table->first_sync;
    int64_t bytes = fills_plain_table ? self->extraction.classifier.tally.kept * self->extraction.plain_row_bytes
                                      : odp_sorter_spilled_bytes(self->extraction.sorter);
    int64_t needed = 2 * bytes + SPARE_BYTES;
    int64_t available = odp_file_free_bytes(self->job->mirror->path);
    if (available < 0 || available >= needed) return ODP_OK;
    return odp_fail_hint(err, ODP_ERROR, "free some space and sync again: the load goes on from here",
                         "the disk has %lld MB free, and the rows read so far need %lld MB to be stored",
                         (long long)(available / 1000000), (long long)(needed / 1000000 + 1));
}

/* Notes what a failed page means for the next attempt. Leaves *err as it is, unless that fails too. */
static odp_status note_failed_page(loader *self, bool is_first, odp_error *err)
{
    odp_error failure = *err;
    bool is_refused = err->status == ODP_AUTH || err->cause == ODP_CAUSE_CANNOT_OPEN ||
                      err->cause == ODP_CAUSE_REJECTED || err->cause == ODP_CAUSE_NOT_FOUND;
    if (is_first && is_refused && !self->extraction.answered_at) {
        ODP_TRY(withdraw(self, err));
    } else if (self->extraction.goes_in_circles) {
        /* Some pages may have been staged twice before that showed. */
        *self->checkpoint = odp_checkpoint_without_pages(*self->checkpoint);
        ODP_TRY(save_checkpoint(self, err));
    }
    *err = failure;
    return err->status;
}

static bool wants_more(const loader *self)
{
    int64_t max_rows = self->job->options->max_rows;
    return !self->checkpoint->complete && (!max_rows || self->extraction.received < max_rows);
}

/* Writing the contract of a wide table takes time, so it is done only for a page that has changed it. */
static uint64_t hash_amounts(const odp_plan *plan)
{
    const odp_amount_terms *terms = &plan->contract.amounts;
    uint64_t hash = odp_hash_bytes(terms->rule.form, &terms->evidence, sizeof terms->evidence);
    for (int i = 0; i < plan->currency_amounts.count; i++) {
        const odp_field *field = &plan->contract.schema.fields[plan->currency_amounts.items[i].amount];
        hash = odp_hash_word(odp_hash_word(hash, (uint64_t)field->scale), (uint64_t)field->precision);
    }
    return hash;
}

static odp_status read_page(loader *self, odp_error *err)
{
    odp_checkpoint *checkpoint = self->checkpoint;
    odp_extraction *extraction = &self->extraction;
    bool is_first = !extraction->next.size;
    uint64_t amounts_before = hash_amounts(self->job->plan);
    if (odp_extraction_page(extraction, err) != ODP_OK) return note_failed_page(self, is_first, err);
    self->may_take_over = false;
    if (self->is_init && extraction->token.size) {
        checkpoint->init_token = checkpoint->token = keep(self, odp_buf_text(&extraction->token));
    } else if (self->is_init && is_first) {
        ODP_TRY(list_links(self, err));
        ODP_TRY(recognise_init(self, err));
        /* Without a confirmation or a new link, what we are reading is only a snapshot. */
        if (!extraction->tracked && !odp_links_new_init(&self->links, checkpoint->prior_init)) checkpoint->asked_at = 0;
    }
    checkpoint->next = extraction->is_complete ? NULL : odp_buf_text(&extraction->next);
    checkpoint->complete = extraction->is_complete;
    checkpoint->rows = extraction->classifier.tally.kept;
    bool has_new_marks = extraction->classifier.tally.marked && !self->job->plan->contract.marks_may_be_data;
    self->job->plan->contract.marks_may_be_data |= has_new_marks;
    if (has_new_marks || hash_amounts(self->job->plan) != amounts_before)
        ODP_TRY(odp_checkpoint_take_contract(self->job, err));
    odp_error no_space;
    bool has_space = check_space(self, &no_space) == ODP_OK;
    /* Not before the first page is safe: its commit is what records our subscription. */
    if (!is_first && has_space && wants_more(self)) ODP_TRY(odp_extraction_ask(extraction, err));
    ODP_TRY(odp_mirror_begin(self->job->mirror, is_first, err));
    odp_status rc = odp_extraction_keep(extraction, err);
    checkpoint->staged = extraction->mark;
    if (rc == ODP_OK) rc = odp_checkpoint_save(self->table, checkpoint, err);
    ODP_TRY(odp_mirror_end(self->job->mirror, rc, err));
    return has_space ? ODP_OK : (*err = no_space).status;
}

static odp_status read_pages(loader *self, odp_error *err)
{
    while (wants_more(self)) ODP_TRY(read_page(self, err));
    return ODP_OK;
}

static odp_status resume(loader *self, odp_error *err)
{
    odp_checkpoint *checkpoint = self->checkpoint;
    odp_extraction *extraction = &self->extraction;
    if (self->is_init) ODP_TRY(check_still_ours(self, err));
    checkpoint->origin = keep(self, odp_client_identity(self->job->client)->origin);
    extraction->read.page_size = checkpoint->page_size;
    extraction->read.filter = checkpoint->sent_filter;
    extraction->mark = checkpoint->staged;
    extraction->classifier.tally.kept = checkpoint->rows;
    if (checkpoint->next) odp_buf_puts(&extraction->next, checkpoint->next);
    ODP_TRY(odp_buf_check(&extraction->next, err));
    return odp_extraction_rewind(extraction, err);
}

static odp_status extract(loader *self, odp_error *err)
{
    bool resumes = self->is_resumed;
    int64_t rows = self->checkpoint->rows;
    for (int failures = 1;; failures++, resumes = false) {
        ODP_TRY(resumes ? resume(self, err) : start(self, err));
        if (read_pages(self, err) == ODP_OK) return ODP_OK;
        bool is_page_gone = err->cause == ODP_CAUSE_PAGE_GONE;
        /* SAP serves a stored page as it was, so a record that has been corrected shows only in a new extraction. */
        bool is_stuck = self->extraction.has_bad_record && self->table->error && self->checkpoint->rows == rows;
        if (!(resumes && (is_page_gone || is_stuck)) &&
            odp_extraction_may_restart(&self->extraction, failures, err) != ODP_OK)
            return err->status;
        if (is_page_gone) odp_notice(self->job->watcher, "SAP no longer has the next page, so the load starts over");
    }
}

static odp_status check_not_empty(const loader *self, odp_error *err)
{
    bool has_setup_tables = odp_reads_setup_tables(self->job->source);
    if (self->checkpoint->rows > 0) return ODP_OK;
    if (self->table->rows > 0 && !self->job->options->allow_empty)
        return odp_fail_remedy(err, ODP_DECISION, ODP_REMEDY_ALLOW_EMPTY, "SAP sent no rows for a table that has %lld",
                               (long long)self->table->rows);
    if (self->extraction.received > 0 || self->checkpoint->sent_filter)
        odp_notice(self->job->watcher,
                   "none of SAP's rows match the filter; text must be typed as SAP stores it, with its leading zeros");
    if (self->extraction.received == 0 && has_setup_tables && !self->table->first_sync)
        odp_notice(
            self->job->watcher,
            "the load is empty: a 2LIS source loads from setup tables, which the SAP administrators have to fill");
    return ODP_OK;
}

/* A dropped field's values stay with their rows only while those can be told from the others. */
static void tell_of_lost_values(const loader *self)
{
    const odp_job *job = self->job;
    const odp_contract *contract = &job->plan->contract;
    if (!job->comparison.rekeys && (contract->apply != ODP_APPEND || !self->table->token)) return;
    for (int i = 0; i < contract->schema.count; i++)
        if (contract->schema.fields[i].dropped)
            odp_notice(job->watcher,
                       "%s, which SAP has dropped, is empty now, since the new rows cannot be matched with the old; "
                       "the history keeps its values",
                       contract->schema.fields[i].name);
}

static void tell(const loader *self)
{
    odp_job *job = self->job;
    odp_job_tell_of_fields(job);
    odp_job_tell_of_amounts(job, &job->plan->contract.amounts);
    tell_of_lost_values(self);
    if (job->plan->contract.marks_may_be_data && job->plan->contract.apply == ODP_UPSERT &&
        job->plan->contract.record_mode && !job->plan->is_record_mode_named)
        odp_notice(
            job->watcher,
            "rows with A, D, R or X in %s were kept, as only its name says that it is a record mode; if it is one, "
            "name it in the table's settings",
            job->plan->contract.record_mode);
    if (job->outcome->has_old_rows)
        odp_notice(job->watcher, "the rows are those that SAP had when this read began; the next sync reads them anew");
}

/* The staged rows stay through a stop, with all that they show, so that an answer needs no new extraction. */
static odp_status settle_amounts(loader *self, odp_error *err)
{
    odp_job *job = self->job;
    odp_amount_terms *terms = &job->plan->contract.amounts;
    odp_reviewed rows = {&job->plan->contract.schema, false, self->table->id,
                         odp_extraction_kept_ops(&self->extraction)};
    odp_amount_terms settled = *terms;
    self->staged = terms->rule;
    if (job->answers_amounts && self->is_resumed) settled.overruled = ~0U;
    ODP_TRY(odp_amounts_review(job, &rows, &settled, err));
    *terms = settled;
    return ODP_OK;
}

static odp_status store(loader *self, odp_error *err)
{
    odp_job *job = self->job;
    odp_table *table = self->table;
    const odp_checkpoint *checkpoint = self->checkpoint;
    ODP_TRY(odp_mirror_begin(job->mirror, true, err));
    odp_sorter_expect(self->extraction.sorter, checkpoint->rows);
    bool key_repeats;
    odp_status rc = odp_loaded_keys_repeat(&self->extraction.keys, &job->mirror->host.cancel, &key_repeats, err);
    if (key_repeats) job->plan->contract.sap_key_is = ODP_REPEATED;
    if (rc == ODP_OK && odp_extraction_is_behind(&self->extraction, &self->staged))
        rc = odp_restate_staged(&self->extraction, &self->staged, err);
    if (rc == ODP_OK)
        rc = odp_job_apply(job, (odp_application){.how = ODP_FOLD_LOAD, .is_snapshot = !checkpoint->token},
                           self->extraction.sorter, err);
    odp_extraction_close(&self->extraction);
    odp_table_set_identity(table, odp_client_identity(job->client));
    odp_phase_set(table, false);
    if (checkpoint->read_at) table->synced_at = checkpoint->read_at;
    table->error = NULL;
    /* The last position keeps a subscription recognisable until it has been ended. */
    if (!job->settings.no_delta)
        table->seen_token = NULL;
    else if (!table->seen_token)
        table->seen_token = table->token;
    table->token = checkpoint->token;
    if (checkpoint->token) table->init_token = checkpoint->token;
    table->init_select = checkpoint->sent_select;
    table->init_filter = checkpoint->sent_filter;
    table->has_overwritten_rows = table->has_newer_fields = table->negates = false;
    table->may_repeat = true; /* a load need not be an image of one moment */
    if (rc == ODP_OK) rc = odp_checkpoint_drop(table, err);
    if (rc == ODP_OK) rc = odp_job_keep_settings(job, &job->settings, err);
    ODP_TRY(odp_job_end(job, rc, err));
    job->checkpoint = (odp_checkpoint){0};
    job->outcome->has_loaded = true;
    job->outcome->has_old_rows = self->is_resumed && !table->token;
    tell(self);
    return ODP_OK;
}

/* Now, since storing the load would find a view in the way only after the old subscription has been ended. */
static odp_status try_new_shape(const odp_job *job, odp_error *err)
{
    const odp_table *table = job->table;
    const char *storage = job->settings.storage ? job->settings.storage : table->storage;
    bool differs = job->comparison.changes.size || job->comparison.rekeys || strcmp(storage, table->storage) != 0;
    return table->first_sync && differs ? odp_reshape_try(job->mirror, table, &job->plan->contract.schema, storage, err)
                                        : ODP_OK;
}

static odp_status make_plan(loader *self, bool may_resume, odp_error *err)
{
    odp_job *job = self->job;
    if (may_resume) ODP_TRY(odp_resume_plan(job, &self->is_resumed, err));
    if (!self->is_resumed) ODP_TRY(odp_job_plan(job, true, err));
    if (job->comparison.changes_shape && !job->reloads && !self->checkpoint->is_reload)
        return odp_fail_remedy(err, ODP_DECISION, ODP_REMEDY_RELOAD,
                               "the stored rows no longer fit SAP's structure: %s",
                               odp_buf_text(&job->comparison.obstacles));
    if (!self->is_resumed && !job->reloads && self->checkpoint->next)
        odp_notice(job->watcher, "the rows read so far %s, so the load starts over",
                   may_resume ? "no longer fit the settings or SAP's structure" : "may be out of date by now");
    return self->is_init && !self->is_resumed ? try_new_shape(job, err) : ODP_OK;
}

static odp_status run(loader *self, bool may_resume, odp_error *err)
{
    odp_job *job = self->job;
    ODP_TRY(make_plan(self, may_resume, err));
    ODP_TRY(odp_job_extract(job, self->is_init ? ODP_READ_INIT : ODP_READ_SNAPSHOT, &self->extraction, err));
    ODP_TRY(odp_loaded_keys_open(&self->extraction.keys, self->table->db, self->table->id, job->plan, err));
    ODP_TRY(extract(self, err));
    if (!self->checkpoint->complete) {
        job->outcome->is_paused = true;
        job->outcome->paused_rows = self->checkpoint->rows;
        return ODP_OK;
    }
    if (self->is_init) ODP_TRY(find_token(self, err));
    ODP_TRY(check_not_empty(self, err));
    ODP_TRY(settle_amounts(self, err));
    return store(self, err);
}

odp_status odp_load(odp_job *job, bool may_resume, bool may_take_over, odp_error *err)
{
    loader self = {.job = job,
                   .table = job->table,
                   .checkpoint = &job->checkpoint,
                   .is_init = job->source->links_set != NULL,
                   .may_take_over = may_take_over};
    odp_status rc = run(&self, may_resume, err);
    job->checkpoint.next = NULL; /* it lay in the extraction */
    odp_extraction_close(&self.extraction);
    odp_delta_links_free(&self.links);
    return rc;
}
