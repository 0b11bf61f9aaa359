/* census.h - counts the values of one field. It keeps each distinct value until it is told to save memory. From then on
 * it keeps only those that come often, and a sketch of all; its fill and its range stay exact. */
#pragma once

#include "core/batch.h"
#include "store/profile/profile.h"
#include "store/profile/sketch.h"

/* Start with `field` set and the rest zeroed. */
typedef struct odp_census {
    const odp_field *field;
    int64_t nulls, blanks, zeros, filled;
    odp_value range[2];
    odp_buf range_bytes[2];

    struct odp_census_entry *entries;
    size_t count, capacity;
    uint32_t *slots; /* a hash table of entries, from 1, of twice the capacity */
    odp_arena arena; /* for their bytes */
    bool is_thinned;
    uint32_t most_dropped_rows; /* no value that has no entry can have had more */
    odp_sketch sketch;
} odp_census;

/* The three that change it return false if out of memory. */
bool odp_census_add(odp_census *census, const odp_column *column, int row_count);
/* What thinning would give back; 0 once it is done. */
size_t odp_census_spare_bytes(const odp_census *census);
/* Not so for few and short values: a thinned census takes as much as those. */
bool odp_census_is_worth_thinning(const odp_census *census);
bool odp_census_thin(odp_census *census);
/* Fills a profile with up to `most_values` of the commonest values. All that it points to is in the arena. */
bool odp_census_finish(odp_census *census, int most_values, odp_arena *arena, odp_field_profile *profile);
void odp_census_free(odp_census *census);

/* The hash by which a profile's sample has that value, as it is stored, if it is filled. */
uint64_t odp_census_hash(const odp_value *value);
