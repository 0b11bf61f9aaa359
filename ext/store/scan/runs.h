/* runs.h - puts any number of records into the order of their keys, in bounded memory, keeping the order of arrival
 * within a key. They are sorted a run at a time, by a number that stands for the key there. A run is a series of
 * pieces, each with one key and its records, and the runs are merged piece by piece. */
#pragma once

#include "store/scan/carried.h"

/* Start with the spill's `allowance` set, and the rest zeroed. */
typedef struct odp_runs {
    odp_spill spill;
    size_t piece_count;

    /* The run that is being gathered. */
    odp_buf records;
    uint64_t *entries; /* a record's number, and below that where it starts */
    size_t entry_count, entry_capacity;

    struct odp_run *runs;
    size_t run_count, run_capacity;
    struct odp_run **heap; /* once they are merged: those with pieces left, the lowest first */
    size_t heap_count;
} odp_runs;

/* Valid until the next piece is asked for. */
typedef struct odp_piece {
    odp_value key;
    odp_spill_reader *reader; /* at its records, which must all be read; NULL after the last piece */
    uint32_t size;            /* of those */
} odp_piece;

/* Adds the cursor's found rows, each with its number. */
odp_status odp_runs_add(odp_runs *runs, const odp_carried *carried, odp_cursor *cursor, const uint32_t *numbers,
                        odp_error *err);
/* Whether the run should end. `other_bytes` is what the caller holds for it. */
bool odp_runs_is_full(const odp_runs *runs, size_t other_bytes);
/* `ranks` has each number's place in `keys`, which are in order. If both are NULL, a key is its number, big-endian. */
odp_status odp_runs_end_run(odp_runs *runs, const uint32_t *ranks, const odp_value *keys, odp_error *err);
/* Once the last run has ended. */
odp_status odp_runs_next(odp_runs *runs, odp_piece *piece, odp_error *err);
void odp_runs_free(odp_runs *runs);
