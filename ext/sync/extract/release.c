#include "sync/extract/release.h"

/* As by a copy of this mirror, which knows the subscription by the same tokens. */
static bool has_been_read_on(const odp_job *job, const odp_delta_links *links)
{
    const char *position = job->table->seen_token;
    return !job->checkpoint.asked_at && position && odp_delta_links_find(links, position) != links->count - 1;
}

static odp_status release(odp_job *job, bool spares_if_read_on, odp_error *err)
{
    odp_subscription_state *state = &job->outcome->subscription;
    odp_source source = *job->source;
    bool exists = false;
    if (source.unused_links_set) source.links_set = source.unused_links_set;
    *state = ODP_SUBSCRIPTION_MISSING;
    if (source.links_set) ODP_TRY(odp_subscription_exists(job->client, &source, &exists, err));
    if (!exists) return ODP_OK;
    odp_delta_links links = {0};
    odp_status rc = odp_subscription_links(job->client, &source, &links, err);
    bool is_ours = odp_owns_subscription(job->table, &job->checkpoint, &links) ||
                   odp_has_lapsed(job->table, &job->checkpoint, &links);
    is_ours &= !spares_if_read_on || !has_been_read_on(job, &links);
    odp_delta_links_free(&links);
    *state = is_ours ? ODP_SUBSCRIPTION_ENDED : ODP_SUBSCRIPTION_FOREIGN;
    return rc == ODP_OK && is_ours ? odp_subscription_end(job->client, &source, err) : rc;
}

odp_status odp_release_subscription(odp_job *job, odp_error *err)
{
    return release(job, false, err);
}

odp_status odp_release_unused_subscription(odp_job *job, odp_error *err)
{
    odp_table *table = job->table;
    if (release(job, true, err) != ODP_OK) {
        if (err->status == ODP_INTERRUPTED) return ODP_INTERRUPTED;
        odp_notice(job->watcher,
                   "the subscription stays in SAP, which goes on queueing changes until it is deleted in ODQMON: %s",
                   err->message);
        return ODP_OK;
    }
    if (job->outcome->subscription == ODP_SUBSCRIPTION_ENDED)
        odp_notice(job->watcher, "its subscription is ended, since the table is now read whole");
    if (job->outcome->subscription == ODP_SUBSCRIPTION_FOREIGN)
        odp_notice(job->watcher, "the subscription stays in SAP, since something else has used it after this table");
    if (table->token) return ODP_OK; /* the rows still rest on it, and the load that replaces them may yet fail */
    table->init_token = table->seen_token = NULL;
    ODP_TRY(odp_mirror_begin(job->mirror, true, err));
    return odp_job_end(job, ODP_OK, err);
}
