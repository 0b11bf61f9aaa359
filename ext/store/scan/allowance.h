/* allowance.h - the memory that the scans of one connection share: cached columns, and what join indexes and groupings
 * hold before they spill. Cached columns give way to the others. */
#pragma once

#include "store/scan/cells.h"

typedef struct odp_allowance {
    int holders;
    size_t most_bytes; /* on this machine */
    size_t bytes;      /* for now: SQLite's heap limit may be lower */
    size_t cached_bytes, held_bytes;
    odp_cells ***slots; /* where each cached column is listed */
    size_t slot_count, slot_capacity, hand;
} odp_allowance;

/* One of so many equal parts of what a connection may have. NULL if out of memory. */
odp_allowance *odp_allowance_new(int parts);
odp_allowance *odp_allowance_hold(odp_allowance *allowance);
void odp_allowance_release(void *allowance); /* accepts NULL */
/* Follows a change of SQLite's heap limit. */
void odp_allowance_refresh(odp_allowance *allowance);

/* Takes over the cells and sets *slot, which becomes NULL when they are evicted. False, and frees them, if out of
 * memory. */
bool odp_allowance_cache(odp_allowance *allowance, odp_cells **slot, odp_cells *cells);
/* Evicts until all fits. Nothing else does, so cached cells last from one call to the next. */
void odp_allowance_trim(odp_allowance *allowance);
/* After the first, the second is due before any other call, and before the slot is freed. */
void odp_allowance_evict(odp_allowance *allowance, odp_cells **slot);
void odp_allowance_forget_evicted(odp_allowance *allowance);
