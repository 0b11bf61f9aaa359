/* joinindex.h - what SQLite's automatic index is to a plain table: it finds rows by equalities on any columns, and is
 * built once scans with those equalities have read the table a few times over. It takes 4 bytes a row and up to 48 for
 * each distinct value, and lasts for the statement. */
#pragma once

#include "store/scan/cache.h"
#include "store/scan/terms.h"

typedef struct odp_chain {
    uint32_t hash;
    uint32_t first; /* a link */
    uint32_t length;
} odp_chain;

typedef struct odp_joinindex odp_joinindex;
struct odp_joinindex {
    odp_joinindex *other;
    int columns[ODP_MOST_TERMS]; /* times 2, plus 1 where compared as a number */
    int column_count;
    int64_t scans, blocks_scanned;

    bool is_built;
    odp_block_place *blocks; /* in key order */
    size_t block_count, block_capacity;
    /* A row's link is 1 + its block's place * ODP_BATCH_ROWS + its place in that. 0 is none. */
    uint32_t *next; /* by link: the next row with the same hash */
    odp_chain *chains;
    size_t chain_count, chain_capacity;
};

/* Finds or adds the list's entry for the terms' equalities. NULL if out of memory. */
odp_joinindex *odp_joinindex_for(odp_joinindex **list, const odp_terms *terms);
odp_status odp_joinindex_build(odp_joinindex *index, odp_cache *cache, odp_equality_hasher *hasher, odp_error *err);
/* The rows that may match. */
odp_status odp_joinindex_probe(const odp_joinindex *index, const odp_terms *terms, odp_equality_hasher *hasher,
                               odp_chain *found, odp_error *err);
void odp_joinindex_free_all(odp_joinindex **list);

static inline bool odp_term_is_indexable(const odp_term *term)
{
    return term->test == ODP_TEST_IN && term->count == 1;
}
