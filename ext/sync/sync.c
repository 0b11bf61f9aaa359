#include "sync/sync.h"

#include "sync/extract/delta.h"
#include "sync/extract/delta_links.h"
#include "sync/extract/load.h"

static odp_status check_identity(const sync_job *job, const sync_pending *pending, odp_error *err)
{
    odp_identity recorded = pending->table_id ? (odp_identity){pending->origin, pending->client, pending->user}
                                              : sync_identity_of(job->table);
    bool has_begun = job->table->first_sync || pending->next || pending->complete || pending->asked_at;
    return has_begun && !job->options.reload ? sync_job_check_identity(job, &recorded, err) : ODP_OK;
}

/* --take-over asks for a reload only where the subscription is not ours. */
static odp_status settle_take_over(sync_job *job, const sync_pending *pending, odp_error *err)
{
    if (!job->options.take_over || job->options.reload || !job->source->links_set) return ODP_OK;
    odp_delta_links links = {0};
    odp_status rc = odp_subscription_links(job->client, job->source, &links, err);
    job->options.reload = !sync_owns_subscription(job->table, pending, &links);
    job->options.take_over = job->options.reload;
    odp_delta_links_free(&links);
    return rc;
}

static odp_status refuse_lossy_reload(const sync_job *job, odp_error *err)
{
    const char *hint = "add --discard to accept that; export the table first to keep what it holds";
    if (!job->options.reload || job->options.discard || !job->table->token) return ODP_OK;
    if (strcmp(job->table->apply, "append") == 0)
        return odp_fail_hint(
            err, ODP_DECISION, hint,
            "a reload replaces the records that this append table has collected with the source's rows of today");
    if (sync_reads_setup_tables(job->source))
        return odp_fail_hint(err, ODP_DECISION, hint,
                             "a 2LIS source loads from setup tables, so a reload loses all changes since the SAP "
                             "administrators last filled them");
    return ODP_OK;
}

static odp_status bring_up_to_date(sync_job *job, const char *settings, odp_error *err)
{
    odp_table *table = job->table;
    sync_pending pending;
    if (table->first_sync) ODP_TRY(odp_table_require_rows(table, err));
    ODP_TRY(sync_pending_read(table, &pending, err));
    ODP_TRY(check_identity(job, &pending, err));
    if (!job->source) ODP_TRY(sync_job_open_source(job, err));
    ODP_TRY(settle_take_over(job, &pending, err));
    ODP_TRY(refuse_lossy_reload(job, err));
    if (pending.table_id || !table->token || job->options.reload) {
        ODP_TRY(sync_load(job, &pending,
                          settings           ? settings
                          : pending.table_id ? pending.settings
                                             : table->settings,
                          err));
        if (!job->has_loaded || !table->token) return ODP_OK;
    }
    return sync_read_deltas(job, err);
}

/* Also clears what a delta had staged: the next attempt reads it again from its start. */
static void note_failure(const sync_job *job, const odp_error *failure)
{
    odp_error ignored;
    long long id = job->table->id;
    if (failure->status == ODP_INTERRUPTED || odp_mirror_begin(job->mirror, false, &ignored) != ODP_OK) return;
    odp_status rc =
        odp_db_exec(job->mirror->db, &ignored,
                    "UPDATE odp_tables SET error = %Q WHERE id = %lld;"
                    "DELETE FROM odp_stage WHERE owner = %lld AND owner NOT IN (SELECT table_id FROM odp_loads)",
                    failure->message, id, id);
    odp_mirror_end(job->mirror, rc, &ignored);
}

odp_status sync_table(sync_job *job, const char *settings, odp_error *err)
{
    job->paused_at = -1;
    odp_status rc = bring_up_to_date(job, settings, err);
    if (rc != ODP_OK) note_failure(job, err);
    odp_mirror_shrink(job->mirror);
    return rc;
}

odp_status sync_end_subscription(sync_job *job, sync_ending *ending, odp_error *err)
{
    sync_pending pending;
    bool exists;
    *ending = SYNC_HAD_NONE;
    ODP_TRY(sync_pending_read(job->table, &pending, err));
    ODP_TRY(check_identity(job, &pending, err));
    ODP_TRY(sync_job_open_source(job, err));
    if (!job->source->links_set) return ODP_OK;
    ODP_TRY(odp_subscription_exists(job->client, job->source, &exists, err));
    if (!exists) return ODP_OK;
    odp_delta_links links = {0};
    odp_status rc = odp_subscription_links(job->client, job->source, &links, err);
    bool is_ours =
        sync_owns_subscription(job->table, &pending, &links) || sync_has_lapsed(job->table, &pending, &links);
    *ending = is_ours ? SYNC_ENDED : SYNC_LEFT_ALONE;
    odp_delta_links_free(&links);
    return rc == ODP_OK && *ending == SYNC_ENDED ? odp_subscription_end(job->client, job->source, err) : rc;
}
