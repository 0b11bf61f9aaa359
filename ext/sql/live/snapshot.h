/* snapshot.h - all pages of a snapshot as one stream of batches. */
#pragma once

#include "odata/read/page.h"

/* What snapshots have cost, and what SAP would not take. Starts zeroed. */
typedef struct odp_live_tally {
    int64_t requests, rows;
    bool dropped_filter, dropped_select;
} odp_live_tally;

/* Sends nothing before the first batch is asked for. Borrows the client, the tally and all that `read` points to.
 * A page is asked for again only while none of its rows has been handed out, so two attempts are never spliced.
 * If SAP rejects the first request, it is made without $filter, then without $select, then without $top. */
odp_status odp_live_snapshot_open(odp_client *client, const odp_read *read, odp_live_tally *tally, odp_stream **stream,
                                  odp_error *err);
