/* ratio.h - exact fractions, for products of amounts, rates and factors that are rounded only once. */
#pragma once

#include "core/value.h"

__extension__ typedef unsigned __int128 odp_wide; /* needs more alignment than odp_alloc gives */

/* Not negative. `below` is 0 in one that has outgrown 128 bits, and in all that is made of it. */
typedef struct odp_ratio {
    odp_wide above, below;
} odp_ratio;

/* The size of a number, taken as odp_decimal_from_value takes it. False if it is no number. */
bool odp_ratio_from_value(const odp_value *value, odp_ratio *size, bool *is_negative);
/* In lowest terms. */
odp_ratio odp_ratio_times(odp_ratio a, odp_ratio b);
/* `size` times `factor` in units of 10^-decimals, with a half rounded up. False if that is too large to compute. */
bool odp_ratio_round(odp_ratio size, odp_ratio factor, int decimals, odp_wide *units);

static inline odp_ratio odp_ratio_inverse(odp_ratio ratio)
{
    return (odp_ratio){ratio.below, ratio.below ? ratio.above : 0};
}
