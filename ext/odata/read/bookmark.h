/* bookmark.h - where a read with overlapping pages stands, and its spelling as text, for a load that pauses. */
#pragma once

#include "odata/read/window.h"

enum { ODP_BOOKMARK_ROWS = 32 };

typedef struct odp_bookmark {
    int64_t offset;  /* rows that came before the next one, when SAP last answered */
    int64_t longest; /* rows in the longest reply */
    int form;
    bool is_calm;      /* no row has been found at another offset than before */
    bool is_ascending; /* each reply has been in the order of its keys' bytes */
    int row_count;
    odp_row_id rows[ODP_BOOKMARK_ROWS]; /* the last ones before `offset`, in order */
} odp_bookmark;

void odp_bookmark_write(const odp_bookmark *bookmark, odp_buf *text);
/* False for any other text, such as a next link. */
bool odp_bookmark_read(const char *text, odp_bookmark *bookmark);
