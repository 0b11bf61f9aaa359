/* overlap.h - reads an ordinary set by $skip, in replies that overlap, and hands out each key once as it arrives.
 *
 * A reply counts only if it starts at the top of the set or with a row that has been met before, so no row can lie
 * unseen between two replies. That holds if SAP keeps its rows in one order. The read is therefore proven only if no
 * row ever moved, or if the order is shown to be that of the key, which no change to a row can alter. */
#pragma once

#include "core/db.h"
#include "odata/read/bookmark.h"

typedef enum odp_overlap_step {
    ODP_OVERLAP_GOES_ON,   /* with or without a batch */
    ODP_OVERLAP_MAY_PAUSE, /* the bookmark stands for exactly the rows handed out so far */
    ODP_OVERLAP_PROVEN,
    ODP_OVERLAP_UNPROVEN, /* the service needs another way; the table `seen` has the rows that were handed out */
    ODP_OVERLAP_LOST,     /* the rows that the read had paused at are gone, or have moved near the top */
} odp_overlap_step;

typedef struct odp_overlap odp_overlap;

/* Borrows the windows and a scratch database with the tables of whole_schema.sql. `from` may be NULL.
 * Without a key it only hands out the first reply. On failure *overlap is NULL. */
odp_status odp_overlap_open(odp_windows *windows, sqlite3 *db, const odp_bookmark *from, odp_overlap **overlap,
                            odp_error *err);
/* The caller frees *batch, which may be NULL. After a failed request it can go on, and repeats no row. */
odp_status odp_overlap_next(odp_overlap *overlap, odp_overlap_step *step, odp_batch **batch, odp_error *err);
void odp_overlap_bookmark(const odp_overlap *overlap, odp_bookmark *bookmark);
void odp_overlap_close(odp_overlap *overlap); /* accepts NULL */
