/* remove.c - takes a table out of a mirror, and ends its subscription. */
#include "sync/extract/release.h"

static odp_status end_subscription(odp_job *job, odp_error *err)
{
    job->settings.option = (odp_texts){0}; /* no rows are read, and a refused option must not keep the table alive */
    ODP_TRY(odp_job_connect(job, true, err));
    return odp_release_subscription(job, err);
}

static odp_status remove_table(odp_job *job, bool keeps_subscription, odp_error *err)
{
    const odp_table *table = job->table;
    if (table->init_token || job->checkpoint.asked_at) {
        job->outcome->subscription = ODP_SUBSCRIPTION_NOT_ASKED;
        if (!keeps_subscription && end_subscription(job, err) != ODP_OK)
            return err->status == ODP_AUTH ? ODP_AUTH : odp_set_remedy(err, ODP_REMEDY_KEEP_SUBSCRIPTION);
    }
    ODP_TRY(odp_mirror_begin(job->mirror, true, err));
    odp_status rc =
        table->first_sync ? odp_db_exec(table->db, err, "DROP TABLE IF EXISTS \"%w\"", table->name) : ODP_OK;
    if (rc == ODP_OK) rc = odp_table_forget(table, err);
    return odp_mirror_end(job->mirror, rc, err);
}

odp_status odp_engine_remove(const odp_engine *engine, const char *table, bool keeps_subscription, odp_outcome *outcome,
                             odp_error *err)
{
    odp_job job;
    odp_status rc = odp_job_open(&job, engine, table, NULL, outcome, err);
    /* Damaged settings or a damaged load are a reason to remove a table, not an obstacle. */
    if (rc == ODP_OK || (rc == ODP_CORRUPT && job.table)) rc = remove_table(&job, keeps_subscription, err);
    if (rc == ODP_OK) odp_mirror_shrink(engine->mirror);
    odp_job_close(&job);
    return rc;
}
