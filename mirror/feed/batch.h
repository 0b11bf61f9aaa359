/* batch.h - delivers one batch so that no crash loses or doubles it. The mirror first records the batch with a random
 * claim, then the target's marker takes that claim, then the batch goes out, and last the position moves. So a marker
 * with a claim that the mirror does not know was written by another mirror, or by another life of this one. */
#pragma once

#include "feed/feed.h"
#include "feed/position.h"
#include "feed/records.h"
#include "feed/target.h"

typedef struct feed_run {
    odp_mirror *mirror;
    const odp_table *table;
    const feed_options *options;
    feed_counts *counts;
    const char *mirror_id;
    feed_target target;
    feed_position position;
    bool is_claimed; /* the marker already has the claim of the batch that is under way */
    odp_arena arena;
} feed_run;

/* Fails unless the target is where the position says. Must come before any batch. */
odp_status feed_check_marker(feed_run *run, odp_error *err);
odp_status feed_save(feed_run *run, bool durable, odp_error *err);

/* Both send the batch that is under way, or else a new one, and move the position past it. */
odp_status feed_send_records(feed_run *run, feed_records *records, odp_error *err);
odp_status feed_send_notice(feed_run *run, odp_stream *lines, odp_error *err);
