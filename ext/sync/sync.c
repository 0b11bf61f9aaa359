#include "sync/sync.h"

#include "sync/extract/delta.h"
#include "sync/extract/load.h"
#include "sync/extract/release.h"
#include "sync/personal/hide.h"
#include "sync/phase.h"

/* Leave to take over means a reload only where the subscription is not ours. */
static odp_status settle_take_over(odp_job *job, bool *may_take_over, odp_error *err)
{
    *may_take_over = job->options->take_over;
    if (!*may_take_over || job->reloads || !job->source->links_set) return ODP_OK;
    odp_delta_links links = {0};
    odp_status rc = odp_subscription_links(job->client, job->source, &links, err);
    *may_take_over = job->reloads = !odp_owns_subscription(job->table, &job->checkpoint, &links);
    odp_delta_links_free(&links);
    return rc;
}

static odp_status refuse_lossy_reload(const odp_job *job, odp_error *err)
{
    if (!job->reloads || job->options->discard || !job->table->token) return ODP_OK;
    if (strcmp(job->table->apply, odp_apply_names[ODP_APPEND]) == 0)
        return odp_fail_remedy(
            err, ODP_DECISION, ODP_REMEDY_DISCARD,
            "a reload replaces the records that this append table has collected with the source's rows of today");
    if (odp_reads_setup_tables(job->source))
        return odp_fail_remedy(err, ODP_DECISION, ODP_REMEDY_DISCARD,
                               "a 2LIS source loads from setup tables, so a reload loses all changes since the SAP "
                               "administrators last filled them");
    return ODP_OK;
}

/* A table that gives up its delta keeps its subscription until the new rows are stored, so that a failure changes
 * nothing. That of an unfinished init goes first, since the new load takes the place of its only record. */
static odp_status load(odp_job *job, bool may_resume, bool may_take_over, odp_error *err)
{
    if (job->settings.no_delta && job->checkpoint.asked_at) ODP_TRY(odp_release_unused_subscription(job, err));
    ODP_TRY(odp_load(job, may_resume, may_take_over, err));
    bool has_subscription = job->settings.no_delta && job->table->init_token;
    return has_subscription && job->outcome->has_loaded ? odp_release_unused_subscription(job, err) : ODP_OK;
}

odp_status odp_job_sync(odp_job *job, odp_error *err)
{
    const odp_table *table = job->table;
    bool may_take_over;
    ODP_TRY(settle_take_over(job, &may_take_over, err));
    ODP_TRY(refuse_lossy_reload(job, err));
    odp_action action = odp_next_action(odp_phase_of(table), table->token != NULL, &job->checkpoint, job->reloads,
                                        job->options->max_rows > 0);
    if (action != ODP_READ_DELTAS) {
        ODP_TRY(load(job, action == ODP_RESUME_LOAD, may_take_over, err));
        if (!job->outcome->has_loaded || !table->token) return ODP_OK;
    }
    return odp_read_deltas(job, err);
}

odp_status odp_job_store_stopped(odp_job *job, odp_error *err)
{
    return job->checkpoint.table_id ? load(job, true, false, err) : odp_prepare_deltas(job, err);
}

void odp_job_note_failure(const odp_job *job, const odp_error *failure)
{
    odp_error ignored;
    odp_table *stored = NULL;
    if (failure->status == ODP_INTERRUPTED || !job->outcome->table ||
        odp_mirror_begin(job->mirror, false, &ignored) != ODP_OK)
        return;
    odp_status rc = odp_table_load(job->mirror->db, "main", job->outcome->table, &stored, &ignored);
    if (rc == ODP_OK) {
        stored->error = failure->message;
        if (job->seen_token) stored->seen_token = job->seen_token;
        rc = odp_table_save(stored, &ignored);
    }
    if (rc == ODP_OK && (odp_phase_of(stored) == ODP_PHASE_READY || odp_phase_of(stored) == ODP_PHASE_NEW))
        rc = odp_checkpoint_drop(stored, &ignored);
    odp_mirror_end(job->mirror, rc, &ignored);
    odp_table_free(stored);
}

odp_status odp_engine_sync(const odp_engine *engine, const char *table, const odp_sync_options *options,
                           odp_outcome *outcome, odp_error *err)
{
    odp_job job;
    odp_status rc = odp_job_open(&job, engine, table, options, outcome, err);
    if (rc == ODP_OK && job.table->first_sync) rc = odp_table_require_rows(job.table, err);
    if (rc == ODP_OK) rc = odp_job_connect(&job, true, err);
    if (rc == ODP_OK) rc = odp_job_sync(&job, err);
    if (rc != ODP_OK) odp_job_note_failure(&job, err);
    odp_error unfinished;
    if (rc != ODP_INTERRUPTED && odp_hide_finish(&job, 0, &unfinished) != ODP_OK && rc == ODP_OK)
        odp_notice(job.watcher, "%s", unfinished.message);
    odp_mirror_shrink(engine->mirror);
    odp_job_close(&job);
    return rc;
}
