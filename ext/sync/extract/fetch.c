#include "sync/extract/fetch.h"

#include "core/channel.h"
#include "core/worker_pool.h"

enum { QUEUED_BYTES = 14 << 20 }; /* room for what arrives while the caller writes a sorted run */

struct odp_fetch {
    odp_pager *pager;
    odp_worker_pool *pool;
    odp_task task;
    odp_channel *batches;
    odp_pager_step last_step;
};

static odp_status receive(void *context, odp_error *err)
{
    odp_fetch *fetch = context;
    odp_batch *batch;
    odp_status rc;
    do rc = odp_pager_next(fetch->pager, &fetch->last_step, &batch, err);
    while (batch && odp_channel_send(fetch->batches, batch));
    odp_channel_close(fetch->batches);
    return rc;
}

odp_status odp_fetch_start(odp_pager *pager, odp_fetch **fetch, odp_error *err)
{
    odp_fetch *started = odp_alloc(sizeof *started);
    *fetch = NULL;
    if (!started) return odp_fail_memory(err);
    *started = (odp_fetch){
        .pager = pager, .task = {.run = receive, .context = started}, .batches = odp_channel_new(QUEUED_BYTES)};
    odp_status rc = started->batches ? odp_worker_pool_open(1, &started->pool, err) : odp_fail_memory(err);
    if (rc != ODP_OK) {
        odp_fetch_close(started);
        return rc;
    }
    odp_worker_pool_submit(started->pool, &started->task);
    *fetch = started;
    return ODP_OK;
}

odp_status odp_fetch_next(odp_fetch *fetch, odp_pager_step *step, odp_batch **batch, odp_error *err)
{
    *step = ODP_PAGER_ROWS;
    if ((*batch = odp_channel_receive(fetch->batches))) return ODP_OK;
    ODP_TRY(odp_worker_pool_wait(fetch->pool, &fetch->task, err));
    *step = fetch->last_step;
    return ODP_OK;
}

void odp_fetch_close(odp_fetch *fetch)
{
    if (!fetch) return;
    if (fetch->pool) {
        odp_channel_close(fetch->batches);
        odp_client_break_off(fetch->pager->client, true);
        odp_worker_pool_close(fetch->pool);
        odp_client_break_off(fetch->pager->client, false);
    }
    odp_channel_free(fetch->batches);
    odp_free(fetch);
}
