#include "sync/extract/delta.h"

#include "sync/amounts/restate.h"
#include "sync/apply/sap_key.h"
#include "sync/extract/delta_links.h"
#include "sync/extract/held_delta.h"
#include "sync/transition.h"

enum {
    ROUNDS_AFTER_A_REPEAT = 5, /* to reach an empty delta; a busy source may never have one */
    SPARE_ROUNDS = 50,         /* beyond the tokens that were listed at first */
};

typedef struct reader {
    odp_job *job;
    odp_extraction extraction;
    odp_delta_links before, after;
    odp_served_delta served;
    odp_amount_rule staged; /* what the records' amounts are under */
    bool was_held;
    bool select_differs;  /* from the one that the subscription was made with */
    bool spares_excluded; /* the $select is narrower than that one only so that SAP does not send excluded fields */
    bool gets_excluded;   /* SAP has refused that */
} reader;

static odp_status chain_is_broken(const char *why, odp_error *err)
{
    return odp_fail_remedy(err, ODP_DECISION, ODP_REMEDY_RELOAD_AND_SYNC_DAILY, "the chain of deltas is broken: %s",
                           why);
}

static odp_status position_is_gone(const odp_job *job, const odp_delta_links *links, odp_error *err)
{
    chain_is_broken("SAP no longer lists this mirror's position", err);
    return odp_advise_take_over(links, odp_owns_subscription(job->table, &job->checkpoint, links), err);
}

static odp_status list_links(reader *self, odp_delta_links *links, odp_error *err)
{
    const odp_table *table = self->job->table;
    ODP_TRY(odp_subscription_links(self->job->client, self->job->source, links, err));
    return odp_links_is_replaced(links, table->init_token, table->token) ? odp_fail_taken_over(err) : ODP_OK;
}

static odp_status check_position(reader *self, odp_error *err)
{
    const odp_delta_links *links = &self->before;
    const char *token = self->job->table->token;
    ODP_TRY(list_links(self, &self->before, err));
    int at = odp_delta_links_find(links, token);
    self->served.is_repeat = at >= 0 && at < links->count - 1;
    bool is_passed = at < 0 && links->count && strcmp(links->items[links->count - 1].token, token) > 0;
    if (is_passed || (at < 0 && self->job->options->new_host)) return position_is_gone(self->job, links, err);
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
        return position_is_gone(self->job, &self->after, err);
    *err = refusal;
    return ODP_OK;
}

/* Some systems apply the init's $select and $filter to each delta, and reject a request that repeats them. */
static bool drop_rejected_options(odp_extraction *extraction, const odp_error *err)
{
    odp_read *read = &extraction->read;
    if (err->cause != ODP_CAUSE_REJECTED || extraction->classifier.select_has_grown || (!read->select && !read->filter))
        return false;
    read->select = read->filter = NULL;
    return true;
}

/* Excluded fields that SAP insists on sending are passed over. A first "cannot open" may only mean that it is busy. */
static bool ask_as_at_init(reader *self, int failures, const odp_error *err)
{
    bool is_refused = err->cause == ODP_CAUSE_REJECTED || (err->cause == ODP_CAUSE_CANNOT_OPEN && failures > 1);
    if (!self->spares_excluded || !is_refused) return false;
    self->extraction.read.select = self->job->table->init_select;
    self->spares_excluded = false;
    self->gets_excluded = true;
    return true;
}

static odp_status may_retry(reader *self, int failures, odp_error *err)
{
    if (err->cause == ODP_CAUSE_CANNOT_OPEN) ODP_TRY(tell_busy_from_broken(self, err));
    if (ask_as_at_init(self, failures, err) || drop_rejected_options(&self->extraction, err)) return ODP_OK;
    if (odp_extraction_may_restart(&self->extraction, failures, err) == ODP_OK) return ODP_OK;
    bool has_grown = self->extraction.classifier.select_has_grown;
    if ((err->cause == ODP_CAUSE_REJECTED && self->select_differs) ||
        (err->cause == ODP_CAUSE_CANNOT_OPEN && has_grown)) {
        err->status = ODP_DECISION;
        odp_context(err, "SAP refuses another choice of fields on the existing subscription");
        odp_set_remedy(err, has_grown ? ODP_REMEDY_RELOAD_OR_FEWER_FIELDS : ODP_REMEDY_RELOAD);
    } else if (err->cause == ODP_CAUSE_CANNOT_OPEN) {
        odp_hint(err, "try again later; if SAP stays busy, ask its administrators to close the open request of this "
                      "subscription in ODQMON");
    }
    return err->status;
}

/* The records were sorted and matched by amounts as sent, so an open form that has now been proven needs them again. */
static bool must_read_again(reader *self)
{
    odp_plan *plan = self->job->plan;
    odp_amount_terms settled = plan->contract.amounts;
    odp_error ignored;
    self->staged = settled.rule;
    if (!plan->keys_amounts ||
        odp_amount_terms_settle(&settled, odp_form_from_name(self->job->settings.amounts), &ignored) != ODP_OK ||
        odp_amount_rules_agree(&self->staged, &settled.rule))
        return false;
    plan->contract.amounts = settled;
    odp_key_map_free(&self->extraction.classifier.touched);
    return true;
}

static odp_status fetch(reader *self, odp_error *err)
{
    self->extraction.read.token = self->job->table->token;
    self->extraction.classifier.rows_before = self->job->table->rows;
    for (int failures = 1;; failures++) {
        /* Each time, because a request that failed for us may have gone through in SAP. */
        ODP_TRY(check_position(self, err));
        self->served.asked_at = odp_table_time_now(self->job->table);
        if (odp_extraction_read_all(&self->extraction, err) != ODP_OK)
            ODP_TRY(may_retry(self, failures, err));
        else if (!must_read_again(self))
            return ODP_OK;
    }
}

static odp_status find_next_token(reader *self, odp_error *err)
{
    const odp_job *job = self->job;
    const char *token = job->table->token;
    bool has_records = self->extraction.received > 0;
    self->served.next_token = odp_buf_text(&self->extraction.token);
    self->served.is_exact = true;
    bool stands_still = strcmp(self->served.next_token, token) == 0;
    if (*self->served.next_token && (!stands_still || (!has_records && !self->served.is_repeat))) return ODP_OK;
    ODP_TRY(list_links(self, &self->after, err));
    self->served.next_token = odp_links_next_token(&self->before, &self->after, token, &self->served.is_exact);
    self->served.is_exact |= !has_records;
    if (self->served.is_exact || job->plan->contract.apply == ODP_UPSERT) return ODP_OK;
    odp_error_set(
        err, ODP_DECISION,
        "SAP sent no delta link, and its list does not show where this delta ends, so records could be counted twice");
    odp_set_remedy(err, ODP_REMEDY_RELOAD);
    return odp_advise_take_over(&self->after, odp_owns_subscription(job->table, &job->checkpoint, &self->after), err);
}

static odp_status settle_amounts(reader *self, odp_error *err)
{
    odp_job *job = self->job;
    if (odp_transition_settle_amounts(job, err) == ODP_OK) return ODP_OK;
    odp_error stop = *err;
    if (stop.remedy == ODP_REMEDY_RELOAD) return stop.status;
    /* Staged records fit no other fields than the stored ones. */
    ODP_TRY(odp_delta_hold(job, job->comparison.changes.size ? NULL : &self->extraction, self->staged.form,
                           &self->served, err));
    return (*err = stop).status;
}

static odp_status apply(reader *self, odp_delta_facts facts, odp_error *err)
{
    odp_extraction *extraction = &self->extraction;
    odp_classifier *delta = &extraction->classifier;
    /* The plan's fields have not widened for records that an earlier run has read. */
    if (self->was_held || odp_extraction_is_behind(extraction, &self->staged))
        ODP_TRY(odp_restate_staged(extraction, &self->staged, err));
    return odp_job_apply(self->job, (odp_application){.how = ODP_FOLD_DELTA, .delta = delta, .facts = facts},
                         delta->tally.kept ? extraction->sorter : NULL, err);
}

static odp_status commit(reader *self, odp_error *err)
{
    odp_job *job = self->job;
    odp_table *table = job->table;
    odp_classifier *delta = &self->extraction.classifier;
    /* Until a fresh delta has been read, records may be older than a field that SAP has just added. */
    odp_delta_facts facts = {table->may_repeat, table->negates || delta->saw_before_image || job->settings.differences,
                             table->has_newer_fields || job->comparison.adds_fields};
    if (delta->doubt.status != ODP_OK && !facts.negates && !delta->will_prove_negation)
        return (*err = delta->doubt).status;
    ODP_TRY(settle_amounts(self, err));
    table->negates |= delta->saw_before_image;
    table->has_newer_fields = facts.may_be_old;
    job->plan->contract.marks_may_be_data |= delta->tally.marked > 0;
    ODP_TRY(odp_mirror_begin(job->mirror, true, err));
    odp_status rc = apply(self, facts, err);
    /* Records that are to come again would count twice if the rows became totals now. */
    table->has_overwritten_rows |= !self->served.is_exact;
    table->may_repeat = !self->served.is_exact || (table->may_repeat && self->served.is_repeat);
    table->has_newer_fields &= self->served.is_repeat;
    table->token = odp_arena_text(&table->arena, self->served.next_token);
    table->error = table->seen_token = NULL;
    /* A repeat may end where an earlier run's request ended. */
    if (!self->served.is_repeat) table->synced_at = self->served.asked_at;
    odp_table_set_identity(table, odp_client_identity(job->client));
    odp_extraction_close(&self->extraction);
    ODP_TRY(odp_job_end(job, rc, err));
    odp_job_tell_of_amounts(job, &job->plan->contract.amounts);
    return ODP_OK;
}

/* Some systems forget a token once its delta is served. Knowing the next one keeps the subscription recognisable. */
static void note_where_sap_stands(reader *self)
{
    odp_error ignored;
    odp_delta_links *links = &self->after;
    bool was_ours = odp_owns_subscription(self->job->table, &self->job->checkpoint, &self->before);
    if (!was_ours || list_links(self, links, &ignored) != ODP_OK || !links->count) return;
    self->job->seen_token = odp_arena_text(&self->job->table->arena, links->items[links->count - 1].token);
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
            has_grown |= !self->job->plan->contract.select || lists(self->job->plan->contract.select, path, size);
    }
    self->extraction.classifier.select_has_grown = has_grown;
    self->select_differs = at_init && (has_grown || still_declared != strlen(at_init) + 1);
    const odp_contract *contract = &self->job->plan->contract;
    self->spares_excluded = !self->select_differs && !self->gets_excluded && contract->settings.exclude.count &&
                            contract->select && (!at_init || strcmp(at_init, contract->select) != 0);
    if (!self->select_differs && !self->spares_excluded) self->extraction.read.select = at_init;
}

static odp_status read_one(reader *self, int64_t *received, odp_error *err)
{
    odp_status rc = odp_job_extract(self->job, ODP_READ_DELTA, &self->extraction, err);
    self->extraction.read.filter = self->job->table->init_filter;
    choose_select(self);
    if (rc == ODP_OK) rc = fetch(self, err);
    if (rc == ODP_OK) rc = find_next_token(self, err);
    *received = self->extraction.received;
    /* The list is not to be trusted where it is the reason for the stop. */
    bool is_served = rc == ODP_OK || self->extraction.has_bad_record;
    if (rc == ODP_OK) rc = commit(self, err);
    odp_extraction_close(&self->extraction);
    if (rc != ODP_OK && rc != ODP_INTERRUPTED && is_served) note_where_sap_stands(self);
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
        odp_job_tell_of_fields(self->job);
        self->job->comparison.adds_fields = false;
        if (self->served.is_repeat)
            rounds_left = ROUNDS_AFTER_A_REPEAT;
        else if (received == 0 || rounds_left-- == 0)
            return ODP_OK;
    }
    return odp_fail_hint(err, ODP_LATER, "stop the other program that reads deltas as this SAP user",
                         "SAP lists new deltas as fast as they are read");
}

/* Once after each load, where rows have to be found by SAP's key although they are stored by another. The
 * load has looked among the rows that its filters left out. */
static odp_status check_sap_key(odp_job *job, odp_error *err)
{
    odp_plan *plan = job->plan;
    odp_apply apply = plan->contract.apply;
    bool is_needed = apply == ODP_UPSERT ? plan->has_own_key : apply == ODP_APPEND && plan->filters_can_change;
    bool repeats = false;
    if (!is_needed || !plan->sap_key.count || plan->contract.sap_key_is != ODP_UNCHECKED) return ODP_OK;
    /* Records that deltas have added under format 1 repeat keys by nature. */
    if (apply == ODP_UPSERT || !job->table->has_overwritten_rows)
        ODP_TRY(odp_sap_key_repeats(job->table, plan, false, &job->mirror->host.cancel, &repeats, err));
    plan->contract.sap_key_is = repeats ? ODP_REPEATED : ODP_UNIQUE;
    return ODP_OK;
}

static odp_status store_held(odp_job *job, odp_error *err)
{
    reader self = {.job = job};
    odp_status rc = odp_delta_take_held(job, &self.extraction, &self.staged, &self.served, &self.was_held, err);
    if (rc == ODP_OK && self.was_held) rc = commit(&self, err);
    odp_extraction_close(&self.extraction);
    return rc;
}

odp_status odp_prepare_deltas(odp_job *job, odp_error *err)
{
    if (!job->source->links_set)
        return odp_fail_remedy(err, ODP_DECISION, ODP_REMEDY_RELOAD,
                               "this source no longer has delta, so after a reload each sync will read it whole");
    ODP_TRY(odp_job_plan(job, false, err));
    ODP_TRY(odp_transition_check(job, err));
    if (job->comparison.fills || job->comparison.rekeys || job->comparison.restates) {
        ODP_TRY(odp_transition(job, err));
        ODP_TRY(odp_job_plan(job, false, err));
    }
    ODP_TRY(check_sap_key(job, err));
    return store_held(job, err);
}

odp_status odp_read_deltas(odp_job *job, odp_error *err)
{
    ODP_TRY(odp_prepare_deltas(job, err));
    reader self = {.job = job};
    odp_status rc = read_until_newest(&self, err);
    if (rc == ODP_OK && self.gets_excluded)
        odp_notice(job->watcher, "SAP insists on the fields that the subscription began with, so until a reload it "
                                 "sends the excluded ones too; they are not stored");
    odp_delta_links_free(&self.before);
    odp_delta_links_free(&self.after);
    return rc;
}
