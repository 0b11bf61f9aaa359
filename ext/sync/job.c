#include "sync/job.h"

#include <assert.h>

#include "core/os/clock.h"
#include "store/history/labels.h"
#include "store/tables/naming.h"
#include "store/tables/reshape.h"
#include "sync/amounts/review.h"
#include "sync/extract/held_delta.h"
#include "sync/personal/hide.h"

void odp_outcome_free(odp_outcome *outcome)
{
    odp_plan_free(&outcome->plan);
    odp_source_free(outcome->source);
    odp_arena_free(&outcome->arena);
}

odp_status odp_job_open(odp_job *job, const odp_engine *engine, const char *table, const odp_sync_options *options,
                        odp_outcome *outcome, odp_error *err)
{
    static const odp_sync_options none = {0};
    sqlite3 *db = engine->mirror->db;
    *job = (odp_job){.engine = engine,
                     .options = options ? options : &none,
                     .outcome = outcome,
                     .mirror = engine->mirror,
                     .watcher = &engine->watcher,
                     .reloads = options && options->reload,
                     .plan = &outcome->plan};
    outcome->sync = job->options->sync;
    if (options && !options->sync) {
        ODP_TRY(odp_mirror_last_sync(db, "main", &outcome->sync, err));
        outcome->sync++;
    }
    ODP_TRY(odp_table_load(db, "main", table, &job->table, err));
    if (!(outcome->table = odp_arena_text(&outcome->arena, job->table->name))) return odp_fail_memory(err);
    outcome->was_loaded = job->table->first_sync;
    ODP_TRY(odp_checkpoint_read(job->table, &job->checkpoint, err));
    return odp_settings_read(job->checkpoint.table_id ? job->checkpoint.settings : job->table->settings,
                             &job->table->arena, &job->settings, err);
}

void odp_job_close(odp_job *job)
{
    odp_comparison_free(&job->comparison);
    odp_table_free(job->table);
}

static odp_status check_identity(const odp_job *job, const char *origin, const char *client, const char *user,
                                 odp_error *err)
{
    const odp_identity *now = odp_client_identity(job->client);
    if (strcmp(client, now->client) != 0)
        return odp_fail_remedy(err, ODP_DECISION, ODP_REMEDY_SAME_LOGON,
                               "the rows came from client '%s', but the settings now say '%s'", client, now->client);
    if (sqlite3_stricmp(user, now->user) != 0)
        return odp_fail_remedy(err, ODP_DECISION, ODP_REMEDY_SAME_LOGON,
                               "the rows were read as user '%s', but the settings now say '%s'", user, now->user);
    if (strcmp(origin, now->origin) == 0 || job->options->new_host) return ODP_OK;
    return odp_fail_remedy(err, ODP_DECISION, ODP_REMEDY_NEW_HOST, "the rows came from %s, but the settings now say %s",
                           origin, now->origin);
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

odp_status odp_job_connect(odp_job *job, bool follows_load, odp_error *err)
{
    const odp_table *table = job->table;
    const odp_checkpoint *load = follows_load && job->checkpoint.table_id ? &job->checkpoint : NULL;
    const char *system = follows_load && job->settings.system ? job->settings.system : table->system;
    ODP_TRY(job->engine->client_for(job->engine->context, system, &job->client, err));
    bool has_begun = table->first_sync || (load && (load->next || load->complete || load->asked_at));
    if (has_begun && !job->reloads)
        ODP_TRY(
            load ? check_identity(job, load->origin, load->client, load->user, err)
                 : check_identity(job, or_empty(table->origin), or_empty(table->client), or_empty(table->user), err));
    odp_status rc = odp_contract_open_source(job->client, table->source, &job->settings, &job->outcome->source, err);
    job->source = job->outcome->source;
    return rc == ODP_USAGE && !job->changes_settings ? odp_fail_stored_settings(err) : rc;
}

odp_status odp_table_read_contract(const odp_table *table, const odp_source *source, odp_contract *contract,
                                   odp_error *err)
{
    odp_stored_contract stored = {table->contract, table->settings, &table->schema, table->init_select,
                                  table->init_filter};
    return odp_contract_read(contract, &stored, source, err);
}

static odp_status plan(odp_job *job, const odp_contract *staged, bool is_load, odp_error *err)
{
    const odp_table *table = job->table;
    odp_contract contract = {0};

    odp_row_facts facts = {table->has_overwritten_rows, table->has_newer_fields, !odp_reads_setup_tables(job->source)};
    const odp_contract *base = staged ? staged : table->first_sync ? &contract : NULL;
    odp_plan_free(job->plan);
    odp_comparison_free(&job->comparison);
    odp_status rc = table->first_sync ? odp_table_read_contract(table, job->source, &contract, err) : ODP_OK;
    if (rc == ODP_OK) rc = odp_plan_make(job->plan, job->source, &job->settings, base, is_load, err);
    if (rc == ODP_OK) rc = odp_hide_arm(job, err);
    if (rc == ODP_OK) rc = odp_amounts_plan(job, staged, is_load, err);
    if (rc == ODP_OK && table->first_sync)
        rc = odp_contracts_compare(&contract, &job->plan->contract, facts, &job->comparison, err);
    odp_contract_free(&contract);
    job->outcome->has_plan = rc == ODP_OK;
    return rc;
}

odp_status odp_job_plan(odp_job *job, bool is_load, odp_error *err)
{
    return plan(job, NULL, is_load, err);
}

odp_status odp_job_plan_from(odp_job *job, const odp_contract *staged, odp_error *err)
{
    return plan(job, staged, false, err);
}

void odp_job_tell_of_fields(odp_job *job)
{
    odp_buf *changes = &job->comparison.changes;
    if (changes->size) odp_notice(job->watcher, "the fields have changed: %s", odp_buf_text(changes));
    changes->size = 0;
}

odp_status odp_job_extract(const odp_job *job, odp_read_kind kind, odp_extraction *extraction, odp_error *err)
{
    *extraction = (odp_extraction){.client = job->client, .mirror = job->mirror, .watcher = job->watcher};
    return odp_extraction_open(extraction, job->plan, kind, job->table->id, err);
}

static void note_removed_fields(const odp_job *job)
{
    const odp_schema *stored = &job->table->schema;
    odp_outcome *outcome = job->outcome;
    for (const odp_field *field = stored->fields; field < stored->fields + stored->count; field++)
        if (field->role == ODP_ROLE_DATA && odp_schema_find(&job->plan->contract.schema, field->name) < 0 &&
            !odp_texts_have(job->settings.exclude, field->name))
            odp_texts_add(&outcome->left_in_history, odp_arena_text(&outcome->arena, field->name), &outcome->arena);
}

odp_status odp_job_apply(odp_job *job, odp_application application, odp_sorter *records, odp_error *err)
{
    odp_table *table = job->table;
    assert(application.how == ODP_FOLD_LOAD || !job->comparison.rekeys); /* a new key keeps no stored row */
    ODP_TRY(odp_hide_in_table(job, err));
    application.table = table;
    application.plan = job->plan;
    application.is_new = job->comparison.is_new;
    application.sync = job->outcome->sync;
    ODP_TRY(odp_labels_pass(table->db, &application.sync, err));
    application.cancel = &job->mirror->host.cancel;
    application.watcher = job->watcher;
    application.counts = &job->counts;
    /* A load may bring the same rows in another form. */
    odp_amount_terms *amounts = &job->plan->contract.amounts;
    bool had_amounts = job->stored_amounts.rule.form != ODP_FORM_OPEN || job->stored_amounts.is_unsurveyed;
    if (application.how == ODP_FOLD_LOAD && had_amounts && amounts->rule.form != ODP_FORM_OPEN &&
        (amounts->rule.form == ODP_FORM_SHIFT) != (job->stored_amounts.rule.form == ODP_FORM_SHIFT))
        amounts->restated_in = application.sync;
    table->contract = odp_contract_write(&job->plan->contract, &table->arena);
    if (table->first_sync) {
        int64_t rows = table->rows;
        note_removed_fields(job);
        ODP_TRY(odp_reshape_fields(table, &job->plan->contract.schema, application.sync, err));
        job->counts.deleted += rows - table->rows;
    }
    if (records) ODP_TRY(odp_apply_records(&application, records, err));
    if (table->last_sync == application.sync) job->outcome->sync = application.sync;
    return odp_delta_drop_held(table, err);
}

odp_status odp_job_keep_settings(odp_job *job, const odp_table_settings *settings, odp_error *err)
{
    odp_table_set_settings(job->table, settings);
    if (job->settings.system) job->table->system = job->settings.system;
    if (job->settings.storage) ODP_TRY(odp_reshape_storage(job->table, job->settings.storage, err));
    if (job->settings.name) ODP_TRY(odp_table_rename(job->table, job->settings.name, err));
    job->settings.name = job->settings.system = job->settings.storage = NULL;
    return ODP_OK;
}

odp_status odp_job_end(odp_job *job, odp_status rc, odp_error *err)
{
    odp_outcome *outcome = job->outcome;
    odp_counts counts = job->counts;
    job->counts = (odp_counts){0};
    if (rc == ODP_OK) rc = odp_table_save(job->table, err);
    const char *name = rc == ODP_OK ? odp_arena_text(&outcome->arena, job->table->name) : NULL;
    if (rc == ODP_OK && outcome->arena.failed) rc = odp_fail_memory(err);
    ODP_TRY(odp_mirror_end(job->mirror, rc, err));
    outcome->table = name;
    outcome->has_recorded = job->table->last_sync == outcome->sync;
    outcome->counts.loaded += counts.loaded;
    outcome->counts.inserted += counts.inserted;
    outcome->counts.updated += counts.updated;
    outcome->counts.deleted += counts.deleted;
    return ODP_OK;
}

odp_status odp_table_check_subscription_free(const odp_table *table, odp_error *err)
{
    odp_names found = {0};
    odp_status rc = odp_names_select(
        table->db, &found, err,
        "SELECT name FROM odp_tables WHERE id <> %lld AND path = %Q COLLATE NOCASE "
        "AND (system = %Q COLLATE NOCASE OR (origin = %Q AND client = %Q AND user = %Q COLLATE NOCASE)) "
        "AND (id IN (SELECT table_id FROM odp_loads WHERE asked_at) "
        "OR iif(json_valid(settings), json_type(settings, '$.\"no-delta\"'), NULL) IS NOT 'true')",
        (long long)table->id, table->path, table->system, table->origin, table->client, table->user);
    if (rc == ODP_OK && found.count)
        rc = odp_fail_remedy(err, ODP_USAGE, ODP_REMEDY_NO_DELTA,
                             "%s already mirrors this source, and each one's load would end the other's subscription",
                             found.items[0]);
    odp_names_free(&found);
    return rc;
}

void odp_table_set_identity(odp_table *table, const odp_identity *identity)
{
    table->origin = odp_arena_text(&table->arena, identity->origin);
    table->client = odp_arena_text(&table->arena, identity->client);
    table->user = odp_arena_text(&table->arena, identity->user);
}

void odp_table_set_settings(odp_table *table, const odp_table_settings *settings)
{
    odp_buf filter = {0};
    for (int i = 0; i < settings->filter.count; i++)
        odp_buf_printf(&filter, "%s%s", i ? " AND " : "", settings->filter.items[i]);
    table->filter = filter.size ? odp_arena_text(&table->arena, odp_buf_text(&filter)) : NULL;
    table->arena.failed |= filter.failed;
    odp_buf_free(&filter);
    table->apply = odp_apply_names[odp_settings_apply_mode(settings)];
    table->settings = odp_settings_write(settings, ODP_EFFECT_READING | ODP_EFFECT_ROWS, &table->arena);
}

const char *odp_table_time_now(odp_table *table)
{
    char text[ODP_TIME_TEXT_BYTES];
    odp_civil now = odp_civil_from_ms(odp_clock_now_ms() / 1000 * 1000);
    return odp_arena_copy(&table->arena, text, odp_civil_format(&now, text));
}
