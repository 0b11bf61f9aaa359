/* reconfigure.c - changes a table's settings, all or nothing, keeping its position wherever its contract allows. */
#include "store/tables/naming.h"
#include "store/tables/reshape.h"
#include "sync/extract/resume.h"
#include "sync/phase.h"
#include "sync/sync.h"
#include "sync/transition.h"

/* No rows change. While a reload is pending, the table keeps the settings that its rows were read with. */
static odp_status save_settings(odp_job *job, const odp_settings_change *change, odp_error *err)
{
    odp_table *table = job->table;
    odp_table_settings settings = job->settings;
    if (job->checkpoint.table_id && table->first_sync) {
        ODP_TRY(odp_settings_read(table->settings, &table->arena, &settings, err));
        odp_settings_apply(&settings, change, ODP_EFFECT_READING);
    }
    ODP_TRY(odp_mirror_begin(job->mirror, true, err));
    odp_status rc = odp_job_keep_settings(job, &settings, err);
    if (rc == ODP_OK && job->outcome->has_plan && !table->first_sync)
        rc = odp_table_set_fields(table, &job->plan->contract.schema, err);
    job->checkpoint.settings = odp_settings_write(&job->settings, ODP_EFFECT_ANY, &table->arena);
    if (rc == ODP_OK && job->checkpoint.table_id) rc = odp_checkpoint_save(table, &job->checkpoint, err);
    return odp_job_end(job, rc, err);
}

static bool has_same_reader(const odp_table *table, const odp_checkpoint *load)
{
    return sqlite3_stricmp(table->origin, load->origin) == 0 && sqlite3_stricmp(table->client, load->client) == 0 &&
           sqlite3_stricmp(table->user, load->user) == 0;
}

/* Nothing that the load has read is kept. If its init has ended the table's own subscription, a reload stays due. */
static odp_status forget_load(const odp_job *job, const odp_table_settings *old, odp_error *err)
{
    odp_table *table = NULL;
    odp_checkpoint load = {0};
    ODP_TRY(odp_mirror_begin(job->mirror, true, err));
    odp_status rc = odp_table_load(job->mirror->db, "main", job->outcome->table, &table, err);
    if (rc == ODP_OK) rc = odp_checkpoint_read(table, &load, err);
    if (rc == ODP_OK) rc = odp_checkpoint_drop(table, err);
    bool stays_due = rc == ODP_OK && load.table_id && job->source->links_set && has_same_reader(table, &load);
    if (stays_due) {
        load = odp_checkpoint_without_pages(load);
        load.settings = odp_settings_write(old, ODP_EFFECT_ANY, &table->arena);
        rc = odp_checkpoint_save(table, &load, err);
    }
    if (rc == ODP_OK) {
        odp_phase_set(table, stays_due);
        rc = odp_table_save(table, err);
    }
    odp_table_free(table);
    return odp_mirror_end(job->mirror, rc, err);
}

static odp_status reload(odp_job *job, const odp_table_settings *old, odp_error *err)
{
    odp_error ignored;
    if (odp_job_sync(job, err) == ODP_OK) return ODP_OK;
    if (job->outcome->has_loaded) {
        odp_job_note_failure(job, err);
        odp_notice(job->watcher, "the load is stored, but the changes since its start were not read: %s", err->message);
        return ODP_OK;
    }
    if (!job->has_begun_load) return err->status;
    if (err->status == ODP_DECISION || !job->source->links_set) {
        forget_load(job, old, &ignored);
        return err->status;
    }
    odp_job_note_failure(job, err);
    odp_notice(job->watcher, "the reload has begun, and the next sync finishes it with the new settings");
    return err->status;
}

static odp_status change_rows(odp_job *job, const odp_settings_change *change, const odp_table_settings *old,
                              odp_error *err)
{
    const odp_table *table = job->table;
    if (table->first_sync) ODP_TRY(odp_table_require_rows(table, err));
    ODP_TRY(odp_job_connect(job, true, err));
    if (old->no_delta && job->source->links_set) {
        odp_table subscriber = *table;
        const odp_identity *identity = odp_client_identity(job->client);
        subscriber.origin = identity->origin;
        subscriber.client = identity->client;
        subscriber.user = identity->user;
        if (job->settings.system) subscriber.system = job->settings.system;
        ODP_TRY(odp_table_check_subscription_free(&subscriber, err));
    }
    /* A table without a position is read whole at each sync anyway. */
    job->reloads |= table->first_sync && !table->token && !job->checkpoint.asked_at;
    bool awaits_load = job->reloads || odp_phase_of(table) != ODP_PHASE_READY;
    ODP_TRY(odp_job_plan(job, awaits_load, err));
    if (job->reloads) return reload(job, old, err);
    ODP_TRY(odp_checkpoint_settle_contract(job, err));
    if (awaits_load) return save_settings(job, change, err);
    ODP_TRY(odp_transition_check(job, err));
    return odp_transition(job, err);
}

static odp_status reconfigure(odp_job *job, const odp_settings_change *change, odp_error *err)
{
    const odp_table_settings old = job->settings;
    bool keeps_name = change->given.name && strcmp(change->given.name, job->table->name) == 0;
    if (change->given.name && !keeps_name) {
        ODP_TRY(odp_table_check_name(change->given.name, err));
        ODP_TRY(odp_table_check_name_free(job->mirror->db, change->given.name, err));
    }
    odp_settings_apply(&job->settings, change, ODP_EFFECT_ANY);
    job->changes_settings = true;
    if (keeps_name) job->settings.name = NULL;
    bool needs_sap = job->reloads || change->given.system || odp_settings_differ(&old, &job->settings, ODP_EFFECT_ROWS);
    return needs_sap ? change_rows(job, change, &old, err) : save_settings(job, change, err);
}

odp_status odp_engine_convert(const odp_engine *engine, const char *table, const char *storage, odp_error *err)
{
    odp_job job;
    odp_outcome outcome = {0};
    odp_status rc = odp_job_open(&job, engine, table, NULL, &outcome, err);
    if (rc == ODP_OK) rc = odp_reshape_storage(job.table, storage, err);
    if (rc == ODP_OK && job.settings.storage) {
        job.settings.storage = NULL;
        job.checkpoint.settings = odp_settings_write(&job.settings, ODP_EFFECT_ANY, &job.table->arena);
        rc = odp_checkpoint_save(job.table, &job.checkpoint, err);
    }
    odp_job_close(&job);
    odp_outcome_free(&outcome);
    return rc;
}

odp_status odp_engine_set(const odp_engine *engine, const char *table, const odp_settings_change *change,
                          const odp_sync_options *options, odp_outcome *outcome, odp_error *err)
{
    odp_job job;
    odp_status rc = odp_job_open(&job, engine, table, options, outcome, err);
    if (rc == ODP_OK) rc = reconfigure(&job, change, err);
    odp_mirror_shrink(engine->mirror);
    odp_job_close(&job);
    return rc;
}
