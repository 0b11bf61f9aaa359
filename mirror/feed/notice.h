/* notice.h - a list of fields, as the rows that tell a feed's reader of a change of structure. */
#pragma once

#include "core/batch.h"
#include "core/schema.h"

typedef struct feed_notice {
    odp_stream stream; /* not to be closed */
    const odp_schema *fields, *known;
    int64_t sync;
    int next;
    odp_schema columns;
    odp_batch *lines;
} feed_notice;

/* Whether notices would say anything new: a changed label, for one, is no change of structure. */
bool feed_notice_is_due(const odp_schema *before, const odp_schema *after);
/* Lists the fields that `known` lacks, or with NULL all. Borrows both. feed_notice_close is due even if this fails. */
odp_status feed_notice_open(feed_notice *notice, const odp_schema *fields, const odp_schema *known, int64_t sync,
                            odp_error *err);
void feed_notice_close(feed_notice *notice);
