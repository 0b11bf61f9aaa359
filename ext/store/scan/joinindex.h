/* joinindex.h - what SQLite's automatic index is to a plain table: the rows that pass a plan's constant terms, found by
 * the hash of its other equalities. Rows with one hash lie together, in key order, with the columns that are read. */
#pragma once

#include "store/scan/runs.h"

typedef struct odp_joinindex {
    int holders;
    odp_carried carried;
    odp_spill spill;   /* pieces by their hashes: each a hash, a size and records */
    uint64_t *buckets; /* where the pieces start whose hashes begin with the same bits */
    int bucket_bits;
} odp_joinindex;

/* Starts zeroed. */
typedef struct odp_probe {
    odp_spill_reader reader;
    uint32_t hash;
    uint64_t piece_end;
} odp_probe;

/* Scans the table with the cursor, in its direction. Takes over `carried`. On failure *index is NULL. */
odp_status odp_joinindex_build(odp_cursor *cursor, const odp_terms *terms, odp_carried *carried, odp_joinindex **index,
                               odp_error *err);
void odp_joinindex_release(odp_joinindex *index); /* accepts NULL */

/* Finds the bucket for the terms' values. */
odp_status odp_joinindex_probe(const odp_joinindex *index, const odp_terms *terms, odp_equality_hasher *hasher,
                               odp_probe *probe, odp_error *err);
/* Moves the probe's reader to the next record that may match. */
odp_status odp_joinindex_next(odp_probe *probe, bool *has_record, odp_error *err);
