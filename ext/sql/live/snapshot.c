#include "sql/live/snapshot.h"

#include <inttypes.h>

typedef struct snapshot {
    odp_stream stream;
    odp_client *client;
    odp_read read;
    odp_live_tally *tally;
    bool is_select_left_out;
    odp_page *page;
    odp_batch *batch;
    odp_buf link; /* to the page in hand; empty for the first */
    odp_cycle_detector cycles;
    int64_t page_number;
    int failures;
    bool page_gave_rows;
    bool has_ended;
} snapshot;

static void close_page(snapshot *scan)
{
    odp_page_close(scan->page);
    scan->page = NULL;
}

static odp_status turn_page(snapshot *scan, odp_error *err)
{
    const char *next = odp_page_ending(scan->page)->next;
    scan->has_ended = !next;
    if (next) {
        ODP_TRY(odp_cycle_detector_visit(&scan->cycles, next, err));
        scan->link.size = 0;
        odp_buf_puts(&scan->link, next);
        scan->page_number++;
        scan->failures = 0;
        scan->page_gave_rows = false;
    }
    close_page(scan);
    return odp_buf_check(&scan->link, err);
}

/* Gets a batch or reaches the end of a page. */
static odp_status advance(snapshot *scan, odp_error *err)
{
    const char *link = scan->link.size ? odp_buf_text(&scan->link) : NULL;
    if (!scan->page) {
        scan->tally->requests++;
        ODP_TRY(odp_page_open(scan->client, &scan->read, link, &scan->page, err));
        scan->tally->dropped_select |= scan->is_select_left_out;
    }
    ODP_TRY(odp_page_next(scan->page, &scan->batch, err));
    if (!scan->batch) return turn_page(scan, err);
    scan->page_gave_rows = true;
    scan->tally->rows += scan->batch->row_count;
    return ODP_OK;
}

/* Each of these options only saves work: SQLite picks its rows and columns from whatever comes. */
static bool ask_for_less(snapshot *scan, const odp_error *err)
{
    odp_read *read = &scan->read;
    if (err->cause != ODP_CAUSE_REJECTED || scan->page_number > 1) return false;
    if (read->filter) {
        read->filter = NULL;
        return scan->tally->dropped_filter = true;
    }
    if (read->select) {
        read->select = NULL;
        return scan->is_select_left_out = true;
    }
    if (!read->top) return false;
    read->top = 0;
    scan->is_select_left_out = false;
    return true;
}

static odp_status next_batch(odp_stream *stream, const odp_batch **batch, odp_error *err)
{
    snapshot *scan = (snapshot *)stream;
    odp_batch_free(scan->batch);
    *batch = scan->batch = NULL;
    while (!scan->batch && !scan->has_ended) {
        if (advance(scan, err) == ODP_OK) continue;
        close_page(scan);
        if (!scan->page_gave_rows && ask_for_less(scan, err)) continue;
        if (scan->page_gave_rows || odp_client_back_off(scan->client, ++scan->failures, err) != ODP_OK)
            return odp_context(err, "reading %s, page %" PRId64, scan->read.set, scan->page_number);
    }
    *batch = scan->batch;
    return ODP_OK;
}

static void close_snapshot(odp_stream *stream)
{
    snapshot *scan = (snapshot *)stream;
    close_page(scan);
    odp_batch_free(scan->batch);
    odp_buf_free(&scan->link);
    odp_free(scan);
}

odp_status odp_live_snapshot_open(odp_client *client, const odp_read *read, odp_live_tally *tally, odp_stream **stream,
                                  odp_error *err)
{
    *stream = NULL;
    snapshot *scan = odp_alloc(sizeof *scan);
    if (!scan) return odp_fail_memory(err);
    *scan = (snapshot){.stream = {read->schema, next_batch, close_snapshot},
                       .client = client,
                       .read = *read,
                       .tally = tally,
                       .page_number = 1};
    scan->read.kind = ODP_READ_SNAPSHOT;
    *stream = &scan->stream;
    return ODP_OK;
}
