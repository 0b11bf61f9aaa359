/* target.h - where a feed's batches go: a folder, S3, Kinesis or a command. Each gets a batch only as a finished file.
 */
#pragma once

#include "core/memory.h"
#include "core/os/spool.h"

/* Spark, Trino and Athena pass over whatever starts with a dot or an underscore. */
#define FEED_MARKER_FOLDER ".odp-feeds"
#define FEED_NOTICE_FOLDER "_notices"
#define FEED_DATA "data"

typedef struct feed_parcel {
    const char *name; /* relative to the target */
    const char *kind; /* FEED_DATA or the name of a notice */
    const char *table;
    int64_t sync;
    odp_spool *contents;
    const char *path; /* of the contents */
    int64_t size;
} feed_parcel;

typedef struct feed_target feed_target;
struct feed_target {
    const char *kind;     /* folder, s3, kinesis or exec */
    const char *identity; /* the same for every spelling. It may hold a secret, so only its hash is kept. */
    const char *folder;   /* where contents must be written before `put`, or NULL for anywhere */
    int64_t most_bytes;   /* in a parcel, or 0 for any number */
    bool is_partitioned;  /* takes only JSON Lines, each record after its partition key and a tab */
    /* Returns once the target has accepted it. */
    odp_status (*put)(feed_target *target, const feed_parcel *parcel, odp_error *err);
    /* Appends the start of a file, or with a NULL `start` only looks for it. NULL if the target cannot be read. */
    odp_status (*get)(feed_target *target, const char *name, odp_buf *start, bool *found, odp_error *err);
    /* Sends no rows, and leaves nothing behind. Appends what it has found out, for a success. NULL for a command. */
    odp_status (*check)(feed_target *target, odp_buf *finding, odp_error *err);
    void (*close)(feed_target *target); /* may be NULL */
    void *state;
    odp_cancel cancel;
    odp_arena arena;
};

enum { FEED_START_BYTES = 4096 };

/* Checks the text and contacts nothing. feed_target_close is due even if this fails. */
odp_status feed_target_open(const char *text, odp_cancel cancel, feed_target *target, odp_error *err);
void feed_target_close(feed_target *target);

/* For feed_target_open; `place` is bucket/prefix. */
odp_status feed_s3_open(const char *place, feed_target *target, odp_error *err);
odp_status feed_kinesis_open(const char *stream, feed_target *target, odp_error *err);
/* A formatted text that lasts as long as the target. Running out of memory shows in its arena. */
const char *feed_target_text(feed_target *target, const char *format, ...);
