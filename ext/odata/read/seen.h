/* seen.h - the keys that one read has met, and where. They lie in a scratch database, so memory stays bounded. */
#pragma once

#include "core/db.h"
#include "odata/read/bookmark.h"

typedef struct odp_sighting {
    bool is_known;
    uint64_t content; /* when it was first met */
    int64_t offset;   /* these two as of the last time */
    int64_t reply;
} odp_sighting;

typedef struct odp_seen {
    odp_bookmark resumed; /* its rows count as met; it has none for a read from the start */
    sqlite3_stmt *find, *save;
    odp_buf highest; /* of the saved keys; most sets come in this order, which spares the search */
} odp_seen;

/* Starts zeroed, except for `resumed`. Close it even on failure. */
odp_status odp_seen_open(odp_seen *seen, sqlite3 *db, odp_error *err);
void odp_seen_close(odp_seen *seen);

odp_status odp_seen_find(odp_seen *seen, const odp_buf *key, odp_row_id id, odp_sighting *found, odp_error *err);
odp_status odp_seen_save(odp_seen *seen, const odp_buf *key, odp_row_id id, const odp_sighting *sighting,
                         odp_error *err);
