/* sketch.h - the smallest hashes of a set of values. How small they are tells how large the set is, to about 1%, and
 * they are a fair sample of it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Starts zeroed. */
typedef struct odp_sketch {
    uint64_t *hashes; /* rising and each once, after odp_sketch_settle */
    int count;
    uint64_t limit; /* the largest that it keeps, once it has had to let some go; until then 0 */
} odp_sketch;

/* A hash may be added many times. False if out of memory. */
bool odp_sketch_add(odp_sketch *sketch, uint64_t hash);
/* Returns how many different hashes were added: exactly while `limit` is 0. */
int64_t odp_sketch_settle(odp_sketch *sketch);
void odp_sketch_free(odp_sketch *sketch);
