/* kernel_calls.h - computes one of our own functions, once for each distinct tuple of operands in a chunk. */
#pragma once

#include "query/run/plan.h"

/* Starts zeroed. */
typedef struct odp_kernel_calls {
    odp_kernel_call call;
    odp_arena arena; /* the bytes of the results */
    odp_share share;
} odp_kernel_calls;

/* The result is in `values` and `codes`, and is valid until the next run. */
odp_status odp_kernel_calls_run(odp_kernel_calls *calls, const odp_expr *expr, const odp_vector *operands, int count,
                                odp_value *values, uint32_t *codes, odp_vector *result, odp_error *err);
void odp_kernel_calls_close(odp_kernel_calls *calls);
