#include "sync/personal/hide.h"

#include "core/layout.h"
#include "store/history/erase.h"
#include "store/history/labels.h"
#include "store/scrub.h"
#include "sync/contract/personal_fields.h"
#include "sync/extract/held_delta.h"
#include "sync/extract/resume.h"
#include "sync/personal/mask_key.h"

static odp_status fetch_key(odp_job *job, odp_error *err)
{
    return *job->masker.key_id ? ODP_OK : odp_mask_key_fetch(job->mirror, true, job->watcher, &job->masker, err);
}

static odp_status name_key(odp_schema *fields, const odp_masker *masker, odp_error *err)
{
    const char *id = odp_arena_text(&fields->arena, masker->key_id);
    if (!id) return odp_fail_memory(err);
    for (odp_field *field = fields->fields; field < fields->fields + fields->count; field++)
        if (field->masked) field->mask_key = id;
    return ODP_OK;
}

odp_status odp_hide_arm(odp_job *job, odp_error *err)
{
    odp_schema *fields = &job->plan->contract.schema;
    if (!odp_schema_has_masks(fields) || job->options->is_trial) return ODP_OK;
    ODP_TRY(fetch_key(job, err));
    job->plan->masker = job->masker;
    return name_key(fields, &job->masker, err);
}

odp_status odp_hide_arm_fields(const odp_engine *engine, odp_schema *fields, odp_error *err)
{
    odp_masker masker;
    if (!odp_schema_has_masks(fields)) return ODP_OK;
    ODP_TRY(odp_mask_key_fetch(engine->mirror, true, &engine->watcher, &masker, err));
    return name_key(fields, &masker, err);
}

odp_status odp_hide_check_names(const odp_job *job, const odp_table_settings *old, odp_error *err)
{
    odp_schema known = {0};
    if (!odp_settings_hide_more(old, &job->settings)) return ODP_OK;
    odp_status rc = job->source                ? odp_schema_copy(&known, &job->source->schema, err)
                    : job->checkpoint.table_id ? odp_layout_read(job->checkpoint.fields, &known, err)
                                               : ODP_OK;
    if (rc == ODP_OK) rc = odp_erase_list_fields(job->table, &known, err);
    if (rc == ODP_OK) rc = odp_personal_names_check(old, &job->settings, &known, err);
    odp_schema_free(&known);
    return rc;
}

/* Format 1 left SAP's key to $metadata. Without that, its rows count as having only the key that they are stored by. */
static odp_source unknown_source(bool has_delta)
{
    return (odp_source){.links_set = has_delta ? "" : NULL};
}

static odp_status read_table(const odp_job *job, odp_contract *contract, odp_error *err)
{
    odp_source source = unknown_source(job->table->token);
    return odp_table_read_contract(job->table, job->source ? job->source : &source, contract, err);
}

static odp_status read_load(const odp_job *job, odp_contract *contract, odp_error *err)
{
    odp_source source = unknown_source(job->checkpoint.asked_at);
    return odp_checkpoint_read_contract(&job->checkpoint, job->source ? job->source : &source, contract, err);
}

static odp_status check(const odp_job *job, odp_status (*read)(const odp_job *, odp_contract *, odp_error *),
                        odp_error *err)
{
    odp_contract contract = {0};
    odp_status rc = read(job, &contract, err);
    if (rc == ODP_OK) rc = odp_personal_fields_check(&contract, &job->settings, err);
    odp_contract_free(&contract);
    return rc;
}

odp_status odp_hide_check_table(const odp_job *job, odp_error *err)
{
    return job->table->first_sync ? check(job, read_table, err) : ODP_OK;
}

odp_status odp_hide_check_load(const odp_job *job, odp_error *err)
{
    return job->checkpoint.table_id ? check(job, read_load, err) : ODP_OK;
}

typedef struct hider {
    odp_job *job;
    odp_erasure erasure;
    odp_masker once;
    odp_contract contract; /* of the rows as they are before */
} hider;

static odp_status begin(hider *self, odp_job *job, odp_error *err)
{
    self->job = job;
    self->erasure =
        (odp_erasure){job->settings.mask, job->settings.exclude, &job->masker, &self->once, &job->mirror->host.cancel};
    ODP_TRY(odp_scrub_order(job->table->db, err));
    job->has_erased = true;
    odp_evidence_forget_rows(&job->plan->contract.amounts.evidence);
    /* A message may name a row by its key, or quote a value. */
    if (job->table->error)
        job->table->error = "its message has been erased with the personal data; sync to see it again";
    return odp_masker_init_once(&self->once, err);
}

/* Stored settings get the lists that now hold for their rows: the job's, and the names that they had. */
static void lengthen_lists(odp_table_settings *settings, const odp_table_settings *wanted, odp_arena *arena)
{
    odp_texts *lists[] = {&settings->mask, &settings->exclude};
    const odp_texts more[] = {wanted->mask, wanted->exclude};
    bool shows_more = odp_settings_hide_more(wanted, settings);
    for (int list = 0; list < ODP_COUNT(lists); list++) {
        odp_texts old = *lists[list];
        *lists[list] = (odp_texts){0};
        for (int i = 0; i < more[list].count; i++) odp_texts_add(lists[list], more[list].items[i], arena);
        for (int i = 0; shows_more && i < old.count; i++)
            if (!odp_texts_have(more[list], old.items[i])) odp_texts_add(lists[list], old.items[i], arena);
    }
}

/* Examples in the evidence about amounts name their rows. */
static odp_status amend_contract(hider *self, const char **text, odp_error *err)
{
    odp_contract *contract = &self->contract;
    odp_arena *arena = &self->job->table->arena;

    lengthen_lists(&contract->settings, &self->job->settings, &contract->arena);
    odp_evidence_forget_rows(&contract->amounts.evidence);
    if (contract->arena.failed) return odp_fail_memory(err);
    ODP_TRY(odp_contract_text_put(text, "amounts", odp_amount_terms_to_json(&contract->amounts), arena, err));
    if (contract->is_format_1) return ODP_OK;
    return odp_contract_text_put(text, "settings", odp_settings_to_json(&contract->settings, ODP_EFFECT_ROWS), arena,
                                 err);
}

/* Beside staged rows there may be SAP's keys, under the negated owner. Those are encoded, and cannot be rewritten. */
static odp_status has_clear_keys(const hider *self, int64_t owner, bool *has, odp_error *err)
{
    const odp_contract *contract = &self->contract;
    const odp_table_settings *wanted = &self->job->settings;
    int64_t found = 0;
    for (const odp_field *field = contract->schema.fields; field < contract->schema.fields + contract->schema.count;
         field++)
        if (!field->masked && (field->key || odp_texts_have(contract->sap_key, field->name)) &&
            (odp_texts_have(wanted->mask, field->name) || odp_texts_have(wanted->exclude, field->name)))
            ODP_TRY(odp_db_int(self->job->table->db, &found, err, "SELECT 1 FROM odp_stage WHERE owner = %lld",
                               (long long)-owner));
    *has = found;
    return ODP_OK;
}

static odp_status hide_in_held_delta(hider *self, odp_error *err)
{
    odp_table *table = self->job->table;
    int64_t owner = odp_delta_held_owner(table);
    bool is_lost;
    if (!odp_erasure_effect(&self->erasure, &table->schema)) return ODP_OK;
    ODP_TRY(has_clear_keys(self, owner, &is_lost, err));
    if (!is_lost) return odp_erase_staged(table->db, owner, &table->schema, &self->erasure, NULL, err);
    ODP_TRY(odp_delta_drop_held(table, err));
    return odp_contract_text_put(&table->contract, "held", json_null(), &table->arena, err);
}

static odp_status erase_table(hider *self, odp_error *err)
{
    odp_job *job = self->job;
    odp_table *table = job->table;
    unsigned effect;
    ODP_TRY(odp_erase_survey(table, &self->erasure, &effect, err));
    if (effect & ODP_ERASES_BY_MASK) ODP_TRY(fetch_key(job, err));
    if (table->first_sync) {
        ODP_TRY(odp_table_require_rows(table, err));
        ODP_TRY(read_table(job, &self->contract, err));
        ODP_TRY(hide_in_held_delta(self, err));
        ODP_TRY(amend_contract(self, &table->contract, err));
        ODP_TRY(odp_labels_pass(table->db, &job->outcome->sync, err));
    }

    return odp_erase_table(table, &self->erasure, job->outcome->sync, err);
}

odp_status odp_hide_in_table(odp_job *job, odp_error *err)
{
    odp_table *table = job->table;
    odp_table_settings stored;
    hider self = {0};
    if (!job->settings.mask.count && !job->settings.exclude.count) return ODP_OK;
    ODP_TRY(odp_settings_read(table->settings, &table->arena, &stored, err));
    if (!odp_settings_hide_more(&stored, &job->settings)) return ODP_OK;
    odp_status rc = begin(&self, job, err);
    if (rc == ODP_OK) rc = erase_table(&self, err);
    odp_contract_free(&self.contract);
    lengthen_lists(&stored, &job->settings, &table->arena);
    odp_table_set_settings(table, &stored);
    return rc;
}

static odp_status forget_pages(odp_job *job, odp_error *err)
{
    odp_checkpoint *load = &job->checkpoint;
    if (load->rows) odp_notice(job->watcher, "the rows read so far cannot be rewritten, so the load will start over");
    *load = odp_checkpoint_without_pages(*load);
    return odp_checkpoint_drop(job->table, err);
}

/* Only an init is worth it, or a load that is whole: where a read of an ordinary set has paused, it knows rows by
 * hashes of their clear values. */
static odp_status rewrite_pages(hider *self, odp_error *err)
{
    odp_job *job = self->job;
    odp_checkpoint *load = &job->checkpoint;
    const odp_schema *fields = &self->contract.schema;
    int64_t mark = load->staged;
    bool is_lost;
    ODP_TRY(has_clear_keys(self, load->table_id, &is_lost, err));
    if (is_lost || !(load->asked_at || load->complete)) return forget_pages(job, err);
    ODP_TRY(odp_db_exec(job->table->db, err, "DELETE FROM odp_stage WHERE owner = %lld AND id > %lld",
                        (long long)-load->table_id, (long long)mark));
    ODP_TRY(odp_erase_staged(job->table->db, load->table_id, fields, &self->erasure, &mark, err));
    return odp_db_int(job->table->db, &load->staged, err, "SELECT max(id) FROM odp_stage WHERE abs(owner) = %lld",
                      (long long)load->table_id);
}

static odp_status erase_load(hider *self, odp_error *err)
{
    odp_job *job = self->job;
    odp_checkpoint *load = &job->checkpoint;
    odp_error refusal;
    if (job->outcome->has_plan && odp_personal_fields_check(&self->contract, &job->settings, &refusal) != ODP_OK) {
        /* Its filters may hold clear values, so it takes the plan's contract. */
        load->sent_filter = NULL;
        ODP_TRY(forget_pages(job, err));
        return odp_checkpoint_take_contract(job, err);
    }
    odp_schema erased = {0};
    unsigned effect = odp_erasure_effect(&self->erasure, &self->contract.schema);
    if (effect & ODP_ERASES_BY_MASK) ODP_TRY(fetch_key(job, err));
    if (effect) ODP_TRY(rewrite_pages(self, err));
    ODP_TRY(amend_contract(self, &load->contract, err));
    odp_status rc = odp_erasure_fields(&self->erasure, &self->contract.schema, &erased, err);
    if (rc == ODP_OK) rc = odp_checkpoint_take_fields(job, &erased, err);
    odp_schema_free(&erased);
    return rc;
}

odp_status odp_hide_in_load(odp_job *job, odp_error *err)
{
    hider self = {0};
    if (!job->checkpoint.table_id || (!job->settings.mask.count && !job->settings.exclude.count)) return ODP_OK;
    odp_status rc = read_load(job, &self.contract, err);
    if (rc == ODP_OK && odp_settings_hide_more(&self.contract.settings, &job->settings)) {
        rc = begin(&self, job, err);
        if (rc == ODP_OK) rc = erase_load(&self, err);
    }
    odp_contract_free(&self.contract);
    return rc;
}

odp_status odp_hide_finish(const odp_job *job, int64_t wait_ms, odp_error *err)
{
    bool is_due;
    ODP_TRY(odp_scrub_is_due(job->mirror->db, &is_due, err));
    if (!is_due) return ODP_OK;
    if (odp_scrub(job->mirror, wait_ms, err) != ODP_OK)
        return odp_context(err, "the fields are masked or excluded, but their old values stay in unused parts of the "
                                "file until a sync or a change of settings can rewrite it");
    odp_notice(job->watcher, "masked and excluded values are erased from the file, with its history; not from copies, "
                             "backups, exports and feeds that were made earlier");
    return ODP_OK;
}
