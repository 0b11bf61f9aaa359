#include "store/profile/sketch.h"

#include <stdlib.h>

#include "core/memory.h"

enum { KEPT = 8192, CAPACITY = 2 * KEPT }; /* the standard error is 1 / sqrt(KEPT) */

static int compare_hashes(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

int64_t odp_sketch_settle(odp_sketch *sketch)
{
    if (!sketch->count) return 0;
    uint64_t *hashes = sketch->hashes;
    int count = 1;
    qsort(hashes, (size_t)sketch->count, sizeof *hashes, compare_hashes);
    for (int i = 1; i < sketch->count; i++)
        if (hashes[i] != hashes[count - 1]) hashes[count++] = hashes[i];
    sketch->count = count < KEPT ? count : KEPT;
    if (count > KEPT) sketch->limit = hashes[KEPT - 1];
    if (!sketch->limit) return count;
    double estimate = (KEPT - 1) * 0x1p64 / (double)sketch->limit;
    return estimate < 0x1p62 ? (int64_t)estimate : INT64_MAX;
}

bool odp_sketch_add(odp_sketch *sketch, uint64_t hash)
{
    if (sketch->limit && hash >= sketch->limit) return true;
    if (!sketch->hashes && !(sketch->hashes = odp_alloc(CAPACITY * sizeof hash))) return false;
    sketch->hashes[sketch->count++] = hash;
    if (sketch->count == CAPACITY) odp_sketch_settle(sketch);
    return true;
}

void odp_sketch_free(odp_sketch *sketch)
{
    odp_free(sketch->hashes);
    *sketch = (odp_sketch){0};
}
