/* tally.h - a plan's groups, with the state of each aggregate. */
#pragma once

#include "query/run/evaluate.h"

/* Starts zeroed. */
typedef struct odp_tally {
    const odp_plan *plan;
    odp_keys keys;
    struct odp_folding *foldings; /* by aggregate */
    uint32_t count;               /* of the groups that have their states */
    uint32_t *by_deciding_row;    /* the number of its group plus 1, or 0 */
    bool is_by_row;               /* the groups are the deciding rows, and have no keys yet */
    uint64_t *met_rows;           /* a bit for each of those; NULL before the first */
    odp_arena arena;              /* the bytes of minima and maxima */
    size_t sample_bytes;
    odp_share share;
} odp_tally;

/* Whether each of so many threads has room for groups by row. */
bool odp_tally_fits_by_row(const odp_plan *plan, int thread_count);
/* Makes it empty, and keeps its memory if it was started before. */
odp_status odp_tally_start(odp_tally *tally, const odp_plan *plan, odp_error *err);
/* `spare` is room for its own use. A failure shows in the evaluator. */
void odp_tally_add(odp_tally *tally, odp_evaluator *evaluator, const odp_chunk *chunk, odp_chunk *spare);
/* Leaves `other` fit only to be freed. */
odp_status odp_tally_merge(odp_tally *tally, odp_tally *other, odp_error *err);
size_t odp_tally_bytes(const odp_tally *tally);

/* After the last row: gives groups by row their keys, and joins those that have the same. */
odp_status odp_tally_give_keys(odp_tally *tally, odp_evaluator *evaluator, odp_chunk *spare, odp_error *err);
/* After that, and before any group is read. */
odp_status odp_tally_finish(odp_tally *tally, odp_error *err);
/* Makes vectors of the keys and then the aggregates of up to ODP_CHUNK_ROWS groups. The keys share `codes`. */
odp_status odp_tally_read(odp_tally *tally, uint32_t first, int count, uint32_t *codes, odp_vector *vectors,
                          odp_error *err);
void odp_tally_free(odp_tally *tally);
