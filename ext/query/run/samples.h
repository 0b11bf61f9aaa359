/* samples.h - the numbers of each group, for an aggregate such as median() that needs them all. */
#pragma once

#include "query/run/plan.h"

/* Starts zeroed. */
typedef struct odp_sample {
    double *numbers;
    uint32_t count, capacity;
} odp_sample;

/* Adds numbers to the samples of their groups, and passes over NULLs. Both count the memory they take in *bytes. */
odp_status odp_samples_add(odp_sample *samples, const uint32_t *groups, const odp_vector *vector, int count,
                           size_t *bytes, odp_error *err);
/* Empties `other`. */
odp_status odp_sample_merge(odp_sample *sample, odp_sample *other, size_t *bytes, odp_error *err);
void odp_samples_free(odp_sample *samples, uint32_t count);
