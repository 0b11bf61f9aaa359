#include "sync/extract/resume.h"

#include "core/layout.h"
#include "sync/amounts/review.h"
#include "sync/apply/restage.h"
#include "sync/extract/loaded_keys.h"

odp_status odp_checkpoint_take_fields(odp_job *job, const odp_schema *schema, odp_error *err)
{
    odp_arena *arena = &job->table->arena;
    odp_buf fields = {0};
    odp_layout_write(schema, &fields);
    job->checkpoint.fields = odp_arena_text(arena, odp_buf_text(&fields));
    odp_status rc = fields.failed || arena->failed ? odp_fail_memory(err) : ODP_OK;
    odp_buf_free(&fields);
    return rc;
}

odp_status odp_checkpoint_take_contract(odp_job *job, odp_error *err)
{
    odp_arena *arena = &job->table->arena;
    job->checkpoint.contract = odp_contract_write(&job->plan->contract, arena);
    job->checkpoint.settings = odp_settings_write(&job->settings, ODP_EFFECT_ANY, arena);
    return odp_checkpoint_take_fields(job, &job->plan->contract.schema, err);
}

odp_status odp_checkpoint_read_contract(const odp_checkpoint *load, const odp_source *source, odp_contract *staged,
                                        odp_error *err)
{
    odp_schema schema = {0};
    odp_stored_contract stored = {load->contract, load->settings, &schema, load->sent_select, load->sent_filter};
    odp_status rc = odp_layout_read(load->fields, &schema, err);
    if (rc == ODP_OK) rc = odp_contract_read(staged, &stored, source, err);
    odp_schema_free(&schema);
    return rc;
}

odp_status odp_checkpoint_settle_contract(odp_job *job, odp_error *err)
{
    odp_contract staged = {0};
    if (!job->checkpoint.table_id) return ODP_OK;
    odp_status rc = odp_checkpoint_read_contract(&job->checkpoint, job->source, &staged, err);
    if (rc == ODP_OK && staged.is_format_1) job->checkpoint.contract = odp_contract_write(&staged, &job->table->arena);
    odp_contract_free(&staged);
    return rc;
}

/* Sorts the rows by the new key, under another owner, which then takes the place of the first. */
static odp_status sort_again(odp_job *job, const odp_schema *staged, bool *cannot, odp_error *err)
{
    sqlite3 *db = job->table->db;
    int64_t id = job->table->id;
    odp_sorter *from = NULL;
    odp_sorter *to = NULL;
    odp_stream *rows;
    odp_loaded_keys keys = {0};
    odp_status rc = odp_sorter_open(db, id, staged, &from, err);
    if (rc == ODP_OK) rc = odp_loaded_keys_open(&keys, db, id, job->plan, err);
    if (rc == ODP_OK) rc = odp_loaded_keys_rewind(&keys, job->checkpoint.staged, err);
    if (rc == ODP_OK) rc = odp_sorter_rewind(from, job->checkpoint.staged, err);
    /* Records that remove rows count in their order of arrival, which a new key would lose. */
    if (rc == ODP_OK) rc = odp_sorter_finish(from, &rows, cannot, err);
    if (rc == ODP_OK && !*cannot) {
        rc = odp_sorter_open(db, ODP_NO_LOAD, &job->plan->contract.schema, &to, err);
        if (rc == ODP_OK) rc = odp_restage(job->plan, rows, to, cannot, err);
        if (rc == ODP_OK) rc = odp_sorter_spill(to, &job->checkpoint.staged, err);
        if (rc == ODP_OK) rc = odp_loaded_keys_spill(&keys, &job->checkpoint.staged, err);
        if (rc == ODP_OK) rc = odp_sorter_hand_over(to, id, err);
    }
    odp_loaded_keys_close(&keys);
    odp_sorter_close(from);
    odp_sorter_close(to);
    return rc;
}

static odp_status restage(odp_job *job, const odp_schema *staged, bool *fits, odp_error *err)
{
    bool cannot = false;
    ODP_TRY(odp_mirror_begin(job->mirror, true, err));
    odp_status rc = sort_again(job, staged, &cannot, err);
    if (rc == ODP_OK && !cannot) rc = odp_checkpoint_take_contract(job, err);
    if (rc == ODP_OK && !cannot) rc = odp_checkpoint_save(job->table, &job->checkpoint, err);
    rc = odp_mirror_end(job->mirror, cannot ? ODP_ERROR : rc, err);
    *fits = !cannot;
    return cannot ? ODP_OK : rc;
}

/* Settings that have changed again may keep a field of the table's that the staged rows' settings had let go. */
static bool loses_dropped_field(const odp_job *job)
{
    const odp_schema *stored = &job->table->schema;
    for (const odp_field *field = stored->fields; field < stored->fields + stored->count; field++)
        if (field->role == ODP_ROLE_DATA && odp_schema_find(&job->source->schema, field->name) < 0 &&
            odp_schema_find(&job->plan->contract.schema, field->name) < 0)
            return job->table->first_sync;
    return false;
}

/* Whether a filter may have left out rows by amounts that are not the ones which the load will end with. */
static odp_status has_misjudged_amounts(odp_job *job, bool *has, odp_error *err)
{
    const odp_amount_terms *staged = &job->plan->contract.amounts;
    odp_amount_terms wanted = *staged;
    odp_form answer = odp_form_from_name(job->settings.amounts);
    ODP_TRY(odp_job_currencies(job, &staged->rule.currencies, &wanted.rule.currencies, err));
    wanted.rule.form = answer == ODP_FORM_OPEN ? odp_evidence_form(&staged->evidence, staged->is_wide) : answer;
    bool is_unknown = staged->is_unsurveyed || !odp_currencies_equal(&staged->rule.currencies, &wanted.rule.currencies);
    *has = job->plan->filters_amounts && (is_unknown || odp_amount_terms_obstacle(staged, &wanted, true));
    return ODP_OK;
}

odp_status odp_resume_plan(odp_job *job, bool *fits, odp_error *err)
{
    odp_contract staged = {0};
    odp_comparison found = {0};
    odp_status rc = odp_checkpoint_read_contract(&job->checkpoint, job->source, &staged, err);
    if (rc == ODP_OK) rc = odp_job_plan_from(job, &staged, err);
    if (rc == ODP_OK) rc = odp_contracts_compare(&staged, &job->plan->contract, (odp_row_facts){0}, &found, err);
    bool has_misjudged = false;
    if (rc == ODP_OK) rc = has_misjudged_amounts(job, &has_misjudged, err);
    /* SAP serves the remaining pages as it extracted them, so no field can be added or changed midway. */
    *fits = rc == ODP_OK && !found.obstacles.size && !found.changes_values && !found.checks_marks && !has_misjudged &&
            !(odp_settings_differ(&staged.settings, &job->settings, ODP_EFFECT_ROWS) && loses_dropped_field(job));
    if (*fits && (found.rekeys || found.changes.size))
        rc = restage(job, &staged.schema, fits, err);
    else if (*fits)
        rc = odp_checkpoint_take_contract(job, err);
    odp_comparison_free(&found);
    odp_contract_free(&staged);
    return rc;
}
