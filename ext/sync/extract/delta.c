#include "sync/extract/delta.h"

#include "sync/extract/delta_links.h"
#include "sync/extract/extraction.h"

enum {
    ROUNDS_AFTER_A_REPEAT = 5, /* to reach an empty delta; a busy source may never have one */
    SPARE_ROUNDS = 50,         /* beyond the tokens that were listed at first */
};

typedef struct reader {
    sync_job *job;
    sync_plan plan;
    sync_extraction extraction;
    odp_delta_links before, after;
    bool is_repeat; /* SAP listed a newer token than ours just before the request */
} reader;

static odp_status chain_is_broken(const char *why, odp_error *err)
{
    return odp_fail_hint(err, ODP_DECISION, "run odp-mirror sync --reload, and sync at least daily from then on",
                         "the chain of deltas is broken: %s", why);
}

static odp_status position_is_gone(const odp_table *table, const odp_delta_links *links, odp_error *err)
{
    chain_is_broken("SAP no longer lists this mirror's position", err);
    return sync_advise_take_over(links, table->init_token, table->token, err);
}

static odp_status list_links(reader *self, odp_delta_links *links, odp_error *err)
{
    const odp_table *table = self->job->table;
    ODP_TRY(odp_subscription_links(self->job->client, self->job->source, links, err));
    return sync_chain_is_replaced(links, table->init_token, table->token) ? sync_fail_taken_over(err) : ODP_OK;
}

static odp_status check_position(reader *self, odp_error *err)
{
    const odp_delta_links *links = &self->before;
    const char *token = self->job->table->token;
    ODP_TRY(list_links(self, &self->before, err));
    int at = odp_delta_links_find(links, token);
    self->is_repeat = at >= 0 && at < links->count - 1;
    bool is_passed = at < 0 && links->count && strcmp(links->items[links->count - 1].token, token) > 0;
    if (is_passed || (at < 0 && self->job->options.new_host)) return position_is_gone(self->job->table, links, err);
    return ODP_OK;
}

/* SAP has one error for "busy" and for "no such token". Leaves *err as it is in the first case. */
static odp_status tell_busy_from_broken(reader *self, odp_error *err)
{
    odp_error refusal = *err;
    bool is_subscribed;
    ODP_TRY(list_links(self, &self->after, err));
    ODP_TRY(odp_subscription_exists(self->job->client, self->job->source, &is_subscribed, err));
    if (!is_subscribed) return chain_is_broken("the subscription has been ended in SAP", err);
    if (odp_delta_links_find(&self->after, self->job->table->token) < 0)
        return position_is_gone(self->job->table, &self->after, err);
    *err = refusal;
    return ODP_OK;
}

/* Some systems apply the init's $select and $filter to each delta, and reject a request that repeats them. */
static bool drop_rejected_options(sync_extraction *extraction, const odp_error *err)
{
    odp_read *read = &extraction->read;
    if (err->cause != ODP_CAUSE_REJECTED || extraction->meaning.select_has_grown || (!read->select && !read->filter))
        return false;
    read->select = read->filter = NULL;
    return true;
}

static odp_status may_retry(reader *self, int failures, odp_error *err)
{
    if (drop_rejected_options(&self->extraction, err)) return ODP_OK;
    if (err->cause == ODP_CAUSE_CANNOT_OPEN) ODP_TRY(tell_busy_from_broken(self, err));
    if (sync_extraction_may_restart(&self->extraction, failures, err) == ODP_OK) return ODP_OK;
    bool is_refused = err->cause == ODP_CAUSE_CANNOT_OPEN || err->cause == ODP_CAUSE_REJECTED;
    if (is_refused && self->extraction.meaning.select_has_grown) {
        err->status = ODP_DECISION;
        odp_context(err, "SAP refuses the new choice of fields on the existing subscription");
        odp_hint(err, "a reload is needed: run odp-mirror sync --reload, or go back with set --fields");
    } else if (err->cause == ODP_CAUSE_CANNOT_OPEN) {
        odp_hint(err, "try again later; if SAP stays busy, ask its administrators to close the open request of this "
                      "subscription in ODQMON");
    }
    return err->status;
}

static odp_status fetch(reader *self, odp_error *err)
{
    self->extraction.read.token = self->job->table->token;
    self->extraction.meaning.rows_before = self->job->table->rows;
    for (int failures = 1;; failures++) {
        /* Each time, because a request that failed for us may have gone through in SAP. */
        ODP_TRY(check_position(self, err));
        if (sync_extraction_read_all(&self->extraction, err) == ODP_OK) return ODP_OK;
        ODP_TRY(may_retry(self, failures, err));
    }
}

static odp_status find_next_token(reader *self, const char **next, odp_error *err)
{
    const char *token = self->job->table->token;
    bool has_records = self->extraction.received > 0;
    *next = odp_buf_text(&self->extraction.token);
    bool stands_still = strcmp(*next, token) == 0;
    if (**next && (!stands_still || (!has_records && !self->is_repeat))) return ODP_OK;
    ODP_TRY(list_links(self, &self->after, err));
    bool exact = has_records && self->plan.apply != SYNC_UPSERT;
    if (sync_chain_next_token(&self->before, &self->after, token, exact, next, err) == ODP_OK) return ODP_OK;
    return sync_advise_take_over(&self->after, self->job->table->init_token, token, err);
}

static odp_status commit(reader *self, const char *token, odp_error *err)
{
    sync_job *job = self->job;
    odp_table *table = job->table;
    sync_counts counts = job->counts;
    ODP_TRY(odp_mirror_begin(job->mirror, true, err));
    odp_status rc = sync_job_apply(job, &self->plan, SYNC_FOLD_DELTA,
                                   self->extraction.meaning.kept ? self->extraction.sorter : NULL, err);
    table->patched |= memcmp(&counts, &job->counts, sizeof counts) != 0;
    table->filled &= self->is_repeat;
    table->token = odp_arena_text(&table->arena, token);
    sync_table_set_identity(table, odp_client_identity(job->client));
    sync_table_set_synced(table);
    if (rc == ODP_OK) rc = odp_table_save(table, err);
    sync_extraction_close(&self->extraction);
    rc = odp_mirror_end(job->mirror, rc, err);
    if (rc != ODP_OK) job->counts = counts;
    return rc;
}

static bool lists(const char *list, const char *item, size_t size)
{
    for (const char *at = list; *at; at += *at == ',') {
        size_t length = strcspn(at, ",");
        if (length == size && strncmp(at, item, size) == 0) return true;
        at += length;
    }
    return false;
}

/* SAP may insist on the init's $select, so that is sent for as long as it covers our fields and SAP has all of its. */
static void choose_select(reader *self)
{
    const char *at_init = self->job->table->init_select;
    const odp_schema *declared = &self->job->source->schema;
    size_t still_declared = 0;
    bool has_grown = false;
    for (int i = 0; at_init && i < declared->count; i++) {
        const char *path = declared->fields[i].path;
        size_t size = strcspn(path, "/");
        if (i > 0 && strncmp(path, declared->fields[i - 1].path, size + 1) == 0) continue;
        if (lists(at_init, path, size))
            still_declared += size + 1;
        else
            has_grown |= !self->plan.select || lists(self->plan.select, path, size);
    }
    self->extraction.meaning.select_has_grown = has_grown;
    if (!at_init || (!has_grown && still_declared == strlen(at_init) + 1)) self->extraction.read.select = at_init;
}

static odp_status read_one(reader *self, int64_t *received, odp_error *err)
{
    sync_job *job = self->job;
    const char *token;
    self->extraction = (sync_extraction){.client = job->client, .mirror = job->mirror, .watcher = &job->watcher};
    odp_status rc = sync_extraction_open(&self->extraction, &self->plan, ODP_READ_DELTA, job->table->id, err);
    self->extraction.read.filter = job->table->init_filter;
    choose_select(self);
    if (rc == ODP_OK) rc = fetch(self, err);
    if (rc == ODP_OK) rc = find_next_token(self, &token, err);
    *received = self->extraction.received;
    if (rc == ODP_OK) rc = commit(self, token, err);
    sync_extraction_close(&self->extraction);
    return rc;
}

static odp_status read_until_newest(reader *self, odp_error *err)
{
    int rounds_left = 0;
    int most_rounds = 1;
    for (int round = 0; round < most_rounds; round++) {
        int64_t received;
        ODP_TRY(read_one(self, &received, err));
        if (round == 0) most_rounds = self->before.count + SPARE_ROUNDS;
        if (round == 0 && self->plan.structure.changes.size)
            sync_notice(&self->job->watcher, "the structure has changed in SAP: %s",
                        odp_buf_text(&self->plan.structure.changes));
        if (self->is_repeat)
            rounds_left = ROUNDS_AFTER_A_REPEAT;
        else if (received == 0 || rounds_left-- == 0)
            return ODP_OK;
    }
    return odp_fail_hint(err, ODP_LATER, "stop the other program that reads deltas as this SAP user",
                         "SAP lists new deltas as fast as they are read");
}

odp_status sync_read_deltas(sync_job *job, odp_error *err)
{
    reader self = {.job = job};
    if (!job->source->links_set)
        return odp_fail_hint(err, ODP_DECISION, "run odp-mirror sync --reload; each sync will then read it whole",
                             "this source no longer has delta");
    odp_status rc =
        sync_plan_make(&self.plan, job->source, job->table->settings, &job->table->schema, SYNC_FOR_DELTA, err);
    if (rc == ODP_OK) rc = sync_plan_refuse_conflicts(&self.plan, err);
    if (rc == ODP_OK) rc = read_until_newest(&self, err);
    sync_plan_free(&self.plan);
    odp_delta_links_free(&self.before);
    odp_delta_links_free(&self.after);
    return rc;
}
