/* amounts.h - sums. Amounts are added as whole units of their last decimal, so their sum is exact and does not depend
 * on the order of the rows. Other REALs are added with twice a double's precision. */
#pragma once

#include "query/run/plan.h"

/* Starts zeroed. */
typedef struct odp_sum {
    int64_t count; /* times 2, plus 1 once it has seen a REAL: a flag of its own would add a fifth to each group */
    int64_t units;
    int64_t integers;  /* wraps; see odp_sum_result */
    double rest, lost; /* `lost` is what rounding has taken from `rest` */
} odp_sum;

/* Whether all the numbers have at most `scale` decimals. */
bool odp_amounts_have_scale(const odp_value *values, int count, int scale);

/* Adds numbers and NULLs to the sums of their groups. *largest gets the bits of each INTEGER's magnitude. */
odp_status odp_sums_add(const odp_aggregate *aggregate, odp_sum *sums, const uint32_t *groups, const odp_vector *vector,
                        int count, uint64_t *largest, odp_error *err);
void odp_sum_merge(const odp_aggregate *aggregate, odp_sum *sum, const odp_sum *other);
/* Gives up where SQLite's result, or its failure, could depend on the order of the rows. */
odp_status odp_sum_result(const odp_aggregate *aggregate, const odp_sum *sum, uint64_t largest, odp_value *result,
                          odp_error *err);
