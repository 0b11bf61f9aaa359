/* partition.h - the partition key of a stream's record, from a template. */
#pragma once

#include "core/batch.h"
#include "core/schema.h"

#define FEED_DEFAULT_PARTITION_KEY "{table}/{key}"

/* Start with the first three members set and the rest zeroed. */
typedef struct feed_partition {
    const char *template, *system, *table;
    const odp_schema *fields;
    odp_buf name, filled;
} feed_partition;

/* Fails for braces that do not pair up. */
odp_status feed_partition_check(const char *template, odp_error *err);
/* Fails unless each field that the template names is part of the key. Borrows the fields. */
odp_status feed_partition_open(feed_partition *partition, const odp_schema *fields, odp_error *err);
/* Appends the row's partition key, made fit as below. Running out of memory shows in `out`. */
void feed_partition_add_key(feed_partition *partition, odp_row row, odp_buf *out);
void feed_partition_close(feed_partition *partition);

/* Appends a key as 1 to 256 bytes of UTF-8 with no control character. */
void feed_partition_fit(odp_buf *key, odp_buf *out);
