/* grouping.h - puts a scan's rows into the order of a GROUP BY, which spares SQLite its sort. */
#pragma once

#include "store/scan/runs.h"

typedef struct odp_grouping {
    odp_carried carried;
    odp_runs runs;
    odp_spill_reader *reader;
    uint64_t piece_end;

    /* The keys of the run that is being gathered, numbered in order of arrival. */
    odp_value *keys;
    size_t key_count, key_capacity;
    uint32_t *slots; /* a hash table of their numbers plus 1 */
    size_t slot_count;
    odp_arena arena;
    odp_buf key;
} odp_grouping;

/* Takes over `carried`. NULL if out of memory. */
odp_grouping *odp_grouping_new(odp_allowance *allowance, odp_carried *carried);
void odp_grouping_free(odp_grouping *grouping); /* accepts NULL */

/* Adds the cursor's found rows. */
odp_status odp_grouping_add(odp_grouping *grouping, const odp_terms *terms, odp_cursor *cursor, odp_error *err);
/* Once all are added: moves `reader` to the next record, or makes it NULL. */
odp_status odp_grouping_next(odp_grouping *grouping, odp_error *err);
