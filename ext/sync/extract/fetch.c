#include "sync/extract/fetch.h"

#include "core/os/thread.h"

/* Room for what arrives while the caller writes a sorted run. */
enum { QUEUED_BATCHES = 64, QUEUED_BYTES = 14 << 20, WAIT_MS = 1000 };

struct sync_fetch {
    odp_client *client;
    const odp_read *read;
    odp_buf next;
    odp_thread *thread;
    odp_page *page;
    int64_t answered_at;
    odp_error failure;

    odp_monitor *monitor; /* for all below */
    odp_batch *queue[QUEUED_BATCHES];
    size_t first, count, bytes;
    bool has_ended, is_unwanted;
    odp_status outcome;
};

/* Takes over the batch. Returns whether more are wanted. */
static bool hand_over(sync_fetch *fetch, odp_batch *batch)
{
    odp_monitor_enter(fetch->monitor);
    while (!fetch->is_unwanted && (fetch->count == QUEUED_BATCHES || fetch->bytes > QUEUED_BYTES))
        odp_monitor_wait(fetch->monitor, WAIT_MS);
    bool is_wanted = !fetch->is_unwanted;
    if (is_wanted) {
        fetch->queue[(fetch->first + fetch->count++) % QUEUED_BATCHES] = batch;
        fetch->bytes += batch->arena.bytes;
        odp_monitor_wake_all(fetch->monitor);
    }
    odp_monitor_leave(fetch->monitor);
    if (!is_wanted) odp_batch_free(batch);
    return is_wanted;
}

static void receive(void *context)
{
    sync_fetch *fetch = context;
    odp_batch *batch;
    odp_status rc = odp_page_open(fetch->client, fetch->read, fetch->next.size ? odp_buf_text(&fetch->next) : NULL,
                                  &fetch->page, &fetch->failure);
    if (rc == ODP_OK) fetch->answered_at = odp_client_server_time_ms(fetch->client);
    while (rc == ODP_OK && (rc = odp_page_next(fetch->page, &batch, &fetch->failure)) == ODP_OK && batch)
        if (!hand_over(fetch, batch)) break;
    odp_monitor_enter(fetch->monitor);
    fetch->outcome = rc;
    fetch->has_ended = true;
    odp_monitor_wake_all(fetch->monitor);
    odp_monitor_leave(fetch->monitor);
}

odp_status sync_fetch_start(odp_client *client, const odp_read *read, const char *next, sync_fetch **fetch,
                            odp_error *err)
{
    sync_fetch *started = odp_alloc(sizeof *started);
    *fetch = NULL;
    if (!started) return odp_fail_memory(err);
    started->client = client;
    started->read = read;
    started->monitor = odp_monitor_new();
    if (next) odp_buf_puts(&started->next, next);
    odp_status rc = started->monitor && !started->next.failed
                        ? odp_thread_start(receive, started, &started->thread, err)
                        : odp_fail_memory(err);
    if (rc == ODP_OK)
        *fetch = started;
    else
        sync_fetch_close(started);
    return rc;
}

static odp_batch *take(sync_fetch *fetch)
{
    odp_batch *batch = fetch->queue[fetch->first];
    fetch->first = (fetch->first + 1) % QUEUED_BATCHES;
    fetch->count--;
    fetch->bytes -= batch->arena.bytes;
    return batch;
}

odp_status sync_fetch_next(sync_fetch *fetch, odp_batch **batch, odp_error *err)
{
    odp_monitor_enter(fetch->monitor);
    while (!fetch->count && !fetch->has_ended) odp_monitor_wait(fetch->monitor, WAIT_MS);
    *batch = fetch->count ? take(fetch) : NULL;
    odp_status rc = *batch ? ODP_OK : fetch->outcome;
    odp_monitor_wake_all(fetch->monitor);
    odp_monitor_leave(fetch->monitor);
    if (rc != ODP_OK) *err = fetch->failure;
    return rc;
}

const odp_page_end *sync_fetch_ending(const sync_fetch *fetch)
{
    return odp_page_ending(fetch->page);
}

int64_t sync_fetch_answered_at(const sync_fetch *fetch)
{
    return fetch->answered_at;
}

void sync_fetch_close(sync_fetch *fetch)
{
    if (!fetch) return;
    if (fetch->thread) {
        odp_monitor_enter(fetch->monitor);
        fetch->is_unwanted = true;
        odp_monitor_wake_all(fetch->monitor);
        odp_monitor_leave(fetch->monitor);
        odp_client_break_off(fetch->client, true);
        odp_thread_join(fetch->thread);
        odp_client_break_off(fetch->client, false);
    }
    while (fetch->count) odp_batch_free(take(fetch));
    odp_page_close(fetch->page);
    odp_monitor_free(fetch->monitor);
    odp_buf_free(&fetch->next);
    odp_free(fetch);
}
