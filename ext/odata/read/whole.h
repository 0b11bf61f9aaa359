/* whole.h - reads a set that is no ODP source, so that each row which is there unchanged throughout arrives exactly
 * once, or the read fails. Such a set has no snapshot, and its next links are often offsets into changing data.
 * overlap.h proves most reads as they arrive; reread.h takes over where it cannot. */
#pragma once

#include "odata/read/overlap.h"
#include "odata/read/reread.h"

/* Starts zeroed. */
typedef struct odp_whole {
    odp_windows windows;
    sqlite3 *scratch;
    odp_overlap *overlap;
    odp_reread *reread;
    bool is_resumed;
    bool must_reread; /* overlapping has failed; may be set before the start, to spare another try */
    bool must_start_over;
} odp_whole;

/* `next` is empty, or what odp_whole_next has left in it. Borrows the client and the read. Close it even on failure. */
odp_status odp_whole_open(odp_whole *whole, odp_client *client, const odp_read *read, const char *next, odp_error *err);
/* Hands over a batch. Or else, with NULL, leaves in `next` where the read may pause, or nothing at its end.
 * After a failed request it can go on, and repeats no row. */
odp_status odp_whole_next(odp_whole *whole, odp_batch **batch, odp_buf *next, odp_error *err);
void odp_whole_close(odp_whole *whole);
