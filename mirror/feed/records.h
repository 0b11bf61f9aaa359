/* records.h - turns a table's rows, or a step's, into a feed's records, a batch at a time. */
#pragma once

#include "core/batch.h"
#include "core/schema.h"
#include "feed/partition.h"

typedef struct feed_records {
    odp_stream stream; /* the fields, _op, _sync and _seq. It ends when `left` is 0, and is not to be closed. */
    int64_t sync;
    int64_t seq;               /* of the record that was read last */
    int64_t left;              /* the caller sets it before each batch */
    odp_buf *keys;             /* unless NULL, gets a line with the key of each record that is read */
    feed_partition *partition; /* unless NULL, that is its partition key */

    odp_stream *rows;
    odp_row next;
    const char *op;
    odp_schema schema;
    odp_batch *fields, *added;
    odp_batch joined;
} feed_records;

/* Borrows the rows, and passes over the first `skip` records. With a NULL `op`, each row's own says what it is.
 * feed_records_close is due even if this fails. */
odp_status feed_records_open(feed_records *records, odp_stream *rows, const char *op, int64_t skip, odp_error *err);
bool feed_records_remain(const feed_records *records);
void feed_records_close(feed_records *records);
