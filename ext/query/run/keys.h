/* keys.h - numbers the distinct tuples of some columns, from 0 in the order of their arrival. Groups, joins, IN,
 * DISTINCT and the memory of function calls all rest on it. NULLs are equal here, and so are 1 and 1.0. */
#pragma once

#include "query/run/budget.h"
#include "query/run/vector.h"

#define ODP_NO_KEY UINT32_MAX

/* Set the first four members, and leave the rest zeroed. */
typedef struct odp_keys {
    int width;
    bool tells_kinds_apart; /* 1 and 1.0 are two keys */
    bool borrows;           /* the bytes of the values outlive it */
    odp_share share;

    bool has_merged_kinds; /* 1 and 1.0 have met */
    uint32_t count;
    odp_value *values; /* `width` for each key */
    size_t capacity;   /* of `values` */
    uint64_t *slots;   /* the upper half of a hash, and a key's number plus 1 */
    int slot_bits;
    uint32_t slots_used;
    odp_arena arena;
} odp_keys;

/* Makes the table large enough for so many more keys. */
odp_status odp_keys_expect(odp_keys *keys, uint32_t more, odp_error *err);
/* Each takes a vector for each column, and gives a number for each row. */
odp_status odp_keys_add(odp_keys *keys, const odp_vector *vectors, int row_count, uint32_t *numbers, odp_error *err);
/* Adds without looking whether they are there, and so that they cannot be found. Rows with the same codes still share.
 */
odp_status odp_keys_append(odp_keys *keys, const odp_vector *vectors, int row_count, uint32_t *numbers, odp_error *err);
/* Gives ODP_NO_KEY for those that are not there. Any number of threads may do this at once. */
void odp_keys_find(const odp_keys *keys, const odp_vector *vectors, int row_count, uint32_t *numbers);

/* Tables go by the upper bits of these, so the lower ones can deal keys out to several. */
void odp_keys_hash(const odp_vector *vectors, int width, int row_count, uint32_t *hashes);

/* Makes vectors of up to ODP_CHUNK_ROWS keys from number `first` on. They share `codes`. */
void odp_keys_view(const odp_keys *keys, uint32_t first, int count, uint32_t *codes, odp_vector *vectors);

/* Both leave it empty and ready for use. */
void odp_keys_clear(odp_keys *keys);
void odp_keys_free(odp_keys *keys);
