/* snapshot.h - all pages of a snapshot as one stream of batches. */
#pragma once

#include "odata/read/page.h"
#include "sql/live/amounts.h"

/* What snapshots have cost, and what SAP would not take. Starts zeroed. */
typedef struct odp_live_tally {
    int64_t requests, rows;
    bool dropped_filter, dropped_select;
    odp_live_amounts *amounts; /* of the scan in hand, which is shown each batch */
} odp_live_tally;

/* Sends nothing before the first batch is asked for. Borrows the client, the tally and all that `read` points to.
 * $filter, $select and $top only save work, so they are left out if SAP rejects them. */
odp_status odp_live_snapshot_open(odp_client *client, const odp_read *read, odp_live_tally *tally, odp_stream **stream,
                                  odp_error *err);
