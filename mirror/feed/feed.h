/* feed.h - sends a target the records of a table that it does not have yet. */
#pragma once

#include "export/export.h"
#include "store/mirror.h"

typedef struct feed_options {
    const char *target;
    const char *sends; /* "all", "load" or "changes" */
    const char *format;
    const char *names; /* the template */
    const char *slash;
    const char *partition_key; /* the template, for a stream */
    int64_t batch_rows;        /* or 0 for what suits the target */
    export_compression compression;
    export_codec codec;
    bool clean_names;
    bool keyed;   /* each line starts with its key and a tab */
    bool restart; /* forgets how far the feed has come */
} feed_options;

typedef struct feed_counts {
    int64_t records;
    int64_t batches;
} feed_counts;

/* Ends with NULL. */
extern const char *const feed_formats[];

/* The mirror is open for writing and outside a transaction. *counts grows with each batch that is accepted. */
odp_status feed_send(odp_mirror *mirror, const char *table, const feed_options *options, feed_counts *counts,
                     odp_error *err);
