#include "sync/extract/load.h"

#include "core/layout.h"
#include "sync/extract/delta_links.h"
#include "sync/extract/extraction.h"

enum { SPARE_BYTES = 1 << 20 };

typedef struct loader {
    sync_job *job;
    odp_table *table;
    sync_pending *pending;
    sync_pending earlier; /* as it was before we asked for the current extraction */
    sync_plan plan;
    sync_extraction extraction;
    odp_delta_links links;
    const char *fields; /* the plan's, as text */
    bool is_init;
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
    *is_ours = sync_owns_subscription(self->table, self->pending, &self->links);
    if (!exists || *is_ours || self->may_take_over || sync_has_lapsed(self->table, self->pending, &self->links))
        return ODP_OK;
    if ((self->table->token || self->pending->init_token) && sync_chain_newest_init(&self->links) >= 0)
        return sync_fail_taken_over(err);
    return odp_fail_hint(
        err, ODP_DECISION,
        "a load would end it: run odp-mirror sync --take-over if nothing needs it any more, or use another SAP user",
        "this SAP user has a subscription to the source that this mirror did not begin");
}

static odp_status save_pending(loader *self, odp_error *err)
{
    odp_table *table = self->table;
    if (self->pending->table_id)
        table->state = table->first_sync ? "reloading" : "loading";
    else
        table->state = table->first_sync ? "ready" : "new";
    ODP_TRY(odp_mirror_begin(self->job->mirror, true, err));
    odp_status rc =
        self->pending->table_id ? sync_pending_save(table, self->pending, err) : sync_pending_drop(table, err);
    if (rc == ODP_OK) rc = odp_table_save(table, err);
    return odp_mirror_end(self->job->mirror, rc, err);
}

static sync_pending without_pages(sync_pending pending)
{
    pending.next = NULL;
    pending.complete = pending.rows = pending.staged = 0;
    return pending;
}

/* Notes that we are about to ask, durably, so that a subscription which this begins can be recognised after a crash. */
static odp_status start(loader *self, odp_error *err)
{
    sync_job *job = self->job;
    const odp_identity *identity = odp_client_identity(job->client);
    bool is_ours = false;
    if (self->is_init) ODP_TRY(claim_subscription(self, &is_ours, err));
    int newest_init = sync_chain_newest_init(&self->links);
    int64_t max_rows = job->options.max_rows;
    self->extraction.read.page_size = max_rows && max_rows < self->plan.page_size ? max_rows : self->plan.page_size;
    self->earlier = without_pages(*self->pending);
    *self->pending =
        (sync_pending){.table_id = self->table->id,
                       .settings = sync_settings_text(self->plan.settings, &self->table->arena),
                       .fields = self->fields,
                       .origin = keep(self, identity->origin),
                       .client = keep(self, identity->client),
                       .user = keep(self, identity->user),
                       .page_size = self->extraction.read.page_size,
                       .asked_at = self->is_init ? odp_client_server_time_ms(job->client) : 0,
                       .owned_prior = is_ours,
                       .prior_init = newest_init < 0 ? NULL : keep(self, self->links.items[newest_init].token),
                       .sent_select = keep(self, self->extraction.read.select),
                       .sent_filter = keep(self, self->extraction.read.filter)};
    ODP_TRY(save_pending(self, err));
    return sync_extraction_reset(&self->extraction, err);
}

/* Our request has left no subscription, so whichever appears next must not be taken for ours. */
static odp_status withdraw(loader *self, odp_error *err)
{
    *self->pending = self->earlier;
    return save_pending(self, err);
}

/* An init that began long after we asked, or after SAP had answered us, is someone else's. One that seems to lie
 * outside the time that we have been waiting shows only that the list and the replies go by different clocks. */
static odp_status recognise_init(loader *self, odp_error *err)
{
    sync_pending *pending = self->pending;
    const odp_delta_link *init = sync_chain_new_init(&self->links, pending->prior_init);
    if (!init) return ODP_OK;
    bool began_meanwhile = init->created_ms > pending->asked_at &&
                           !sync_chain_began_after(init, odp_client_server_time_ms(self->job->client));
    if (began_meanwhile && sync_chain_began_after(init, self->extraction.answered_at)) {
        ODP_TRY(withdraw(self, err));
        return sync_fail_taken_over(err);
    }
    if (sync_chain_fits_time(init, pending->asked_at) || !began_meanwhile)
        pending->init_token = keep(self, init->token);
    return ODP_OK;
}

static odp_status check_still_ours(loader *self, odp_error *err)
{
    ODP_TRY(list_links(self, err));
    bool is_known = self->pending->init_token || self->pending->token;
    return is_known && sync_chain_is_replaced(&self->links, self->pending->init_token, self->pending->token)
               ? sync_fail_taken_over(err)
               : ODP_OK;
}

/* Finding out takes requests that can fail, so it comes after the last page is safely staged. */
static odp_status find_token(loader *self, odp_error *err)
{
    sync_pending *pending = self->pending;
    ODP_TRY(check_still_ours(self, err));
    if (pending->token) return ODP_OK;
    const odp_delta_link *init = sync_chain_new_init(&self->links, pending->prior_init);
    if (!pending->init_token && init && sync_chain_fits_time(init, pending->asked_at))
        pending->init_token = keep(self, init->token);
    if (odp_delta_links_find(&self->links, pending->init_token) >= 0) {
        pending->token = pending->init_token;
        return ODP_OK;
    }
    if (init) return sync_fail_taken_over(err);
    if (pending->asked_at) {
        odp_error_set(err, ODP_DECISION, "SAP sent no delta link for this load, and lists none");
        odp_hint(err, "run odp-mirror sync --reload");
        return sync_advise_take_over(&self->links, pending->init_token, NULL, err);
    }
    sync_notice(&self->job->watcher,
                "SAP did not agree to track changes, so the next sync reads this source whole again");
    return ODP_OK;
}

/* Putting the rows in place needs room for them twice: in the write-ahead log and in the file. */
static odp_status check_space(const loader *self, odp_error *err)
{
    bool fills_plain_table = odp_table_is_plain(self->table) && !self->table->first_sync;
    int64_t bytes = fills_plain_table ? self->extraction.meaning.kept * self->extraction.plain_row_bytes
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
        *self->pending = without_pages(*self->pending);
        ODP_TRY(save_pending(self, err));
    }
    *err = failure;
    return err->status;
}

static bool wants_more(const loader *self)
{
    int64_t max_rows = self->job->options.max_rows;
    return !self->pending->complete && (!max_rows || self->extraction.received < max_rows);
}

static odp_status read_page(loader *self, odp_error *err)
{
    sync_pending *pending = self->pending;
    sync_extraction *extraction = &self->extraction;
    bool is_first = !extraction->next.size;
    if (sync_extraction_page(extraction, err) != ODP_OK) return note_failed_page(self, is_first, err);
    self->may_take_over = false;
    if (self->is_init && extraction->token.size) {
        pending->init_token = pending->token = keep(self, odp_buf_text(&extraction->token));
    } else if (self->is_init && is_first) {
        ODP_TRY(list_links(self, err));
        ODP_TRY(recognise_init(self, err));
        /* Without a confirmation or a new link, what we are reading is only a snapshot. */
        if (!extraction->tracked && !sync_chain_new_init(&self->links, pending->prior_init)) pending->asked_at = 0;
    }
    pending->next = extraction->is_complete ? NULL : odp_buf_text(&extraction->next);
    pending->complete = extraction->is_complete;
    pending->rows = extraction->meaning.kept;
    odp_error no_space;
    bool has_space = check_space(self, &no_space) == ODP_OK;
    /* Not before the first page is safe: its commit is what records our subscription. */
    if (!is_first && has_space && wants_more(self)) ODP_TRY(sync_extraction_ask(extraction, err));
    ODP_TRY(odp_mirror_begin(self->job->mirror, is_first, err));
    odp_status rc = sync_extraction_keep(extraction, err);
    pending->staged = extraction->mark;
    if (rc == ODP_OK) rc = sync_pending_save(self->table, pending, err);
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
    sync_pending *pending = self->pending;
    sync_extraction *extraction = &self->extraction;
    if (self->is_init) ODP_TRY(check_still_ours(self, err));
    pending->origin = keep(self, odp_client_identity(self->job->client)->origin);
    extraction->read.page_size = pending->page_size;
    extraction->read.filter = pending->sent_filter;
    extraction->mark = pending->staged;
    extraction->meaning.kept = pending->rows;
    if (pending->next) odp_buf_puts(&extraction->next, pending->next);
    ODP_TRY(odp_buf_check(&extraction->next, err));
    return sync_extraction_rewind(extraction, err);
}

static bool can_resume(const loader *self)
{
    const sync_pending *pending = self->pending;
    /* A snapshot or an empty init that is whole but was not stored has failed for its content, which may be right by
     * now. */
    bool has_pages = pending->next || (pending->complete && pending->asked_at && pending->rows > 0);
    return pending->table_id && has_pages && !self->job->options.reload && strcmp(pending->fields, self->fields) == 0;
}

static odp_status extract(loader *self, odp_error *err)
{
    bool resumes = can_resume(self);
    int64_t rows = self->pending->rows;
    for (int failures = 1;; failures++, resumes = false) {
        ODP_TRY(resumes ? resume(self, err) : start(self, err));
        if (read_pages(self, err) == ODP_OK) return ODP_OK;
        bool is_page_gone = err->cause == ODP_CAUSE_PAGE_GONE;
        /* SAP serves a stored page as it was, so a record that has been corrected shows only in a new extraction. */
        bool is_stuck = self->extraction.has_bad_record && self->table->error && self->pending->rows == rows;
        if (!(resumes && (is_page_gone || is_stuck)) &&
            sync_extraction_may_restart(&self->extraction, failures, err) != ODP_OK)
            return err->status;
        if (is_page_gone) sync_notice(&self->job->watcher, "SAP no longer has the next page, so the load starts over");
    }
}

static odp_status check_not_empty(const loader *self, odp_error *err)
{
    bool has_setup_tables = sync_reads_setup_tables(self->job->source);
    if (self->pending->rows > 0) return ODP_OK;
    if (self->table->rows > 0 && !self->job->options.allow_empty)
        return odp_fail_hint(
            err, ODP_DECISION,
            "check this user's authorisations; if the source really is empty, run odp-mirror sync --allow-empty",
            "SAP sent no rows for a table that has %lld", (long long)self->table->rows);
    if (self->extraction.received > 0 || self->pending->sent_filter)
        sync_notice(&self->job->watcher,
                    "none of SAP's rows match the filter; text must be typed as SAP stores it, with its leading zeros");
    if (self->extraction.received == 0 && has_setup_tables && !self->table->first_sync)
        sync_notice(
            &self->job->watcher,
            "the load is empty: a 2LIS source loads from setup tables, which the SAP administrators have to fill");
    return ODP_OK;
}

static odp_status store(loader *self, odp_error *err)
{
    sync_job *job = self->job;
    odp_table *table = self->table;
    const sync_pending *pending = self->pending;
    ODP_TRY(odp_mirror_begin(job->mirror, true, err));
    odp_sorter_expect(self->extraction.sorter, pending->rows);
    odp_status rc = sync_job_apply(job, &self->plan, SYNC_FOLD_LOAD, self->extraction.sorter, err);
    sync_extraction_close(&self->extraction);
    sync_table_set_identity(table, odp_client_identity(job->client));
    sync_table_set_settings(table, self->plan.settings);
    sync_table_set_synced(table);
    table->token = pending->token;
    if (pending->token) table->init_token = pending->token;
    table->init_select = pending->sent_select;
    table->init_filter = pending->sent_filter;
    table->patched = table->filled = false;
    if (rc == ODP_OK) rc = odp_table_save(table, err);
    if (rc == ODP_OK) rc = sync_pending_drop(table, err);
    rc = odp_mirror_end(job->mirror, rc, err);
    if (rc != ODP_OK) job->counts = (sync_counts){0};
    job->has_loaded = rc == ODP_OK;
    if (rc == ODP_OK && self->plan.structure.changes.size)
        sync_notice(&job->watcher, "the fields have changed: %s", odp_buf_text(&self->plan.structure.changes));
    return rc;
}

static odp_status make_plan(loader *self, const char *settings, odp_error *err)
{
    const sync_job *job = self->job;
    ODP_TRY(sync_plan_make(&self->plan, job->source, settings, self->table->first_sync ? &self->table->schema : NULL,
                           SYNC_FOR_LOAD, err));
    odp_buf fields = {0};
    odp_layout_write(&self->plan.schema, &fields);
    self->fields = fields.failed ? NULL : keep(self, odp_buf_text(&fields));
    odp_buf_free(&fields);
    if (!self->fields) return odp_fail_memory(err);
    bool was_asked_for =
        job->options.reload || (self->pending->table_id && strcmp(self->pending->fields, self->fields) == 0);
    return was_asked_for ? ODP_OK : sync_plan_refuse_conflicts(&self->plan, err);
}

static odp_status run(loader *self, const char *settings, odp_error *err)
{
    ODP_TRY(make_plan(self, settings, err));
    ODP_TRY(sync_extraction_open(&self->extraction, &self->plan, self->is_init ? ODP_READ_INIT : ODP_READ_SNAPSHOT,
                                 self->table->id, err));
    ODP_TRY(extract(self, err));
    if (!self->pending->complete) {
        self->job->paused_at = self->pending->rows;
        return ODP_OK;
    }
    if (self->is_init) ODP_TRY(find_token(self, err));
    ODP_TRY(check_not_empty(self, err));
    return store(self, err);
}

odp_status sync_load(sync_job *job, sync_pending *pending, const char *settings, odp_error *err)
{
    loader self = {.job = job,
                   .table = job->table,
                   .pending = pending,
                   .extraction = {.client = job->client, .mirror = job->mirror, .watcher = &job->watcher},
                   .is_init = job->source->links_set != NULL,
                   .may_take_over = job->options.take_over};
    odp_status rc = run(&self, settings, err);
    pending->next = NULL; /* it lay in the extraction */
    sync_extraction_close(&self.extraction);
    sync_plan_free(&self.plan);
    odp_delta_links_free(&self.links);
    return rc;
}
