/* run.h - what the parts of a feed share while it sends one table to one target. */
#pragma once

#include "feed/feed.h"
#include "feed/position.h"
#include "feed/target.h"
#include "store/history/history.h"

typedef struct feed_run {
    odp_mirror *mirror;
    const odp_table *table;
    const feed_options *options;
    feed_counts *counts;
    const char *mirror_id;
    feed_target target;
    feed_position position;
    bool is_claimed;   /* the marker already has the claim of the batch that is under way */
    feed_numbers used; /* for a restart: the highest that the marker of a command knows */
    odp_arena arena;
} feed_run;

/* The step that is being sent, with the table's fields on both sides of it. */
typedef struct feed_step {
    const odp_table *table;
    odp_step step;
    odp_schema before, after;
} feed_step;
