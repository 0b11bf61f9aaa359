/* split.h - reads a set that cannot be paged, in ranges of its key. A range whose reply may have been capped is cut at
 * its last row into "less", "equal" and "greater". SAP does all the comparing, so its order need not be known, and no
 * change moves an unchanged row into another range. In key order this is reading from the last key on. */
#pragma once

#include "odata/read/held.h"

typedef enum odp_split_state {
    ODP_SPLIT_GOES_ON,
    ODP_SPLIT_DONE,
    ODP_SPLIT_UNUSABLE, /* SAP rejects or ignores such filters */
} odp_split_state;

/* Starts zeroed. */
typedef struct odp_split {
    odp_split_state state;
    int64_t cap;  /* a reply with fewer rows is whole */
    int64_t rows; /* that are held */
    int64_t cuts;
    struct odp_key_range *ranges; /* still to be read */
    odp_arena arena;
} odp_split;

/* Whether $metadata lets it be tried. */
bool odp_split_is_possible(const odp_windows *windows);
/* Begins anew. `last` is the last row of a reply to the whole set, which had `cap` rows. */
odp_status odp_split_begin(odp_split *split, const odp_windows *windows, odp_row last, int64_t cap, odp_error *err);
/* Reads one range into `held`, in place of all but the split's own rows. After a failed request it can go on. */
odp_status odp_split_next(odp_split *split, odp_windows *windows, odp_held *held, odp_error *err);
void odp_split_close(odp_split *split);
