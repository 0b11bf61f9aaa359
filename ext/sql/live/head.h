/* head.h - a snapshot for a query that should need only its first rows, and still gets all if it goes on. */
#pragma once

#include "sql/live/snapshot.h"

/* As odp_live_snapshot_open, for a read with a `top`. Two reads share no order, so the rest is a whole snapshot less
 * the rows that were delivered. It fails if SAP no longer has one of those. */
odp_status odp_live_head_open(odp_client *client, const odp_read *read, odp_live_tally *tally, odp_stream **stream,
                              odp_error *err);
