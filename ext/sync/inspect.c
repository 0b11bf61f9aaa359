/* inspect.c - looks at a table's subscription without reading any rows. */
#include "sync/extract/delta_links.h"
#include "sync/extract/held_delta.h"
#include "sync/job.h"
#include "sync/personal/mask_key.h"

static odp_status judge(const odp_job *job, const odp_delta_links *links, odp_error *err)
{
    const odp_table *table = job->table;
    bool is_ours = odp_owns_subscription(table, &job->checkpoint, links);
    job->outcome->subscription = is_ours        ? ODP_SUBSCRIPTION_OURS
                                 : links->count ? ODP_SUBSCRIPTION_FOREIGN
                                                : ODP_SUBSCRIPTION_MISSING;
    if (!is_ours && links->count)
        return table->init_token || job->checkpoint.init_token ? odp_fail_taken_over(err) : odp_fail_foreign(err);
    bool is_held; /* SAP may have forgotten the position on serving the delta that waits here */
    ODP_TRY(odp_delta_is_held(table, &is_held, err));
    if (!table->token || job->checkpoint.table_id || is_held || odp_delta_links_find(links, table->token) >= 0)
        return ODP_OK;
    return odp_fail_remedy(err, ODP_DECISION, ODP_REMEDY_SYNC_OR_RELOAD,
                           "SAP no longer lists the mirror's position, so changes may have been lost");
}

odp_status odp_engine_inspect(const odp_engine *engine, const char *table, odp_outcome *outcome, odp_error *err)
{
    odp_job job;
    odp_delta_links links = {0};
    odp_status rc = odp_job_open(&job, engine, table, NULL, outcome, err);
    if (rc == ODP_OK && odp_schema_has_masks(&job.table->schema))
        rc = odp_mask_key_fetch(job.mirror, false, job.watcher, &job.masker, err);
    if (rc == ODP_OK) rc = odp_job_connect(&job, false, err);
    if (rc == ODP_OK && job.source->links_set) {
        rc = odp_subscription_links(job.client, job.source, &links, err);
        if (rc == ODP_OK) rc = judge(&job, &links, err);
    }
    odp_delta_links_free(&links);
    odp_job_close(&job);
    return rc;
}
