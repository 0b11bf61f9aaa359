#include "query/run/samples.h"

#include <math.h>

enum { ALLOCATION_BYTES = 24 }; /* what an allocation takes beside its own bytes, at a guess */

static bool make_room(odp_sample *sample, uint32_t capacity, size_t *bytes)
{
    double *numbers = sqlite3_realloc64(sample->numbers, (uint64_t)capacity * sizeof *numbers);
    if (!numbers) return false;
    *bytes += (capacity - sample->capacity) * sizeof *numbers + (sample->numbers ? 0 : ALLOCATION_BYTES);
    sample->numbers = numbers;
    sample->capacity = capacity;
    return true;
}

odp_status odp_samples_add(odp_sample *samples, const uint32_t *groups, const odp_vector *vector, int count,
                           size_t *bytes, odp_error *err)
{
    for (int i = 0; i < count; i++) {
        const odp_value *value = odp_vector_at(vector, i);
        odp_sample *sample = &samples[groups[i]];
        if (value->kind == ODP_NULL) continue;
        if (value->kind > ODP_REAL || (value->kind == ODP_REAL && !isfinite(value->real)))
            return odp_give_up(err, "a statistic meets what is no number");
        if (sample->count == sample->capacity && !make_room(sample, sample->count + sample->count / 4 + 4, bytes))
            return odp_fail_memory(err);
        sample->numbers[sample->count++] = value->kind == ODP_REAL ? value->real : (double)value->integer;
    }
    return ODP_OK;
}

odp_status odp_sample_merge(odp_sample *sample, odp_sample *other, size_t *bytes, odp_error *err)
{
    uint32_t total = sample->count + other->count;
    if (total > sample->capacity && !make_room(sample, total, bytes)) return odp_fail_memory(err);
    if (other->count) memcpy(sample->numbers + sample->count, other->numbers, other->count * sizeof *other->numbers);
    sample->count = total;
    odp_samples_free(other, 1);
    return ODP_OK;
}

void odp_samples_free(odp_sample *samples, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        odp_free(samples[i].numbers);
        samples[i] = (odp_sample){0};
    }
}
