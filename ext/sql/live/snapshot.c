#include "sql/live/snapshot.h"

#include <inttypes.h>

#include "odata/read/pager.h"

typedef struct snapshot {
    odp_stream stream;
    odp_read read;
    odp_pager pager;
    odp_live_tally *tally;
    odp_batch *batch;
} snapshot;

static odp_status next_batch(odp_stream *stream, const odp_batch **batch, odp_error *err)
{
    snapshot *scan = (snapshot *)stream;
    odp_pager *pager = &scan->pager;
    odp_live_tally *tally = scan->tally;
    int64_t requests = pager->requests;
    odp_pager_step step;
    odp_status rc = ODP_OK;
    odp_batch_free(scan->batch);
    scan->batch = NULL;
    while (rc == ODP_OK && !scan->batch && !pager->is_complete) rc = odp_pager_next(pager, &step, &scan->batch, err);
    *batch = scan->batch;
    if (scan->batch) odp_live_amounts_survey(tally->amounts, scan->batch);
    tally->requests += pager->requests - requests;
    tally->rows += scan->batch ? scan->batch->row_count : 0;
    tally->dropped_filter |= (pager->rejected & ODP_OPTION_FILTER) != 0;
    tally->dropped_select |= pager->answered_at && (pager->rejected & ODP_OPTION_SELECT);
    return rc == ODP_OK ? ODP_OK : odp_context(err, "reading %s, page %" PRId64, scan->read.set, pager->pages + 1);
}

static void close_snapshot(odp_stream *stream)
{
    snapshot *scan = (snapshot *)stream;
    odp_pager_close(&scan->pager);
    odp_batch_free(scan->batch);
    odp_free(scan);
}

odp_status odp_live_snapshot_open(odp_client *client, const odp_read *read, odp_live_tally *tally, odp_stream **stream,
                                  odp_error *err)
{
    *stream = NULL;
    snapshot *scan = odp_alloc(sizeof *scan);
    if (!scan) return odp_fail_memory(err);
    *scan = (snapshot){.stream = {read->schema, next_batch, close_snapshot},
                       .read = *read,
                       .pager = {.client = client,
                                 .read = &scan->read,
                                 .optional = ODP_OPTION_FILTER | ODP_OPTION_SELECT | ODP_OPTION_TOP},
                       .tally = tally};
    scan->read.kind = ODP_READ_SNAPSHOT;
    *stream = &scan->stream;
    return ODP_OK;
}
