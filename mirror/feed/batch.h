/* batch.h - delivers one batch so that no crash loses or doubles it. The mirror first records the batch with a random
 * claim, then the marker takes that claim, then the batch goes out, and last the position moves. */
#pragma once

#include "feed/records.h"
#include "feed/run.h"

odp_status feed_save(feed_run *run, bool durable, odp_error *err);
/* Removes the file that a crash may have left of the batch that is under way. */
odp_status feed_abandon_batch(feed_run *run, odp_error *err);

/* Both send the batch that is under way, or else a new one, and move the position past it. */
odp_status feed_send_records(feed_run *run, feed_records *records, odp_error *err);
odp_status feed_send_notice(feed_run *run, odp_stream *lines, odp_error *err);
