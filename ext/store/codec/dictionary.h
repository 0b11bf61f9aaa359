/* dictionary.h - the distinct values of one column of a block, as bytes. */
#pragma once

#include "store/codec/packing.h"

/* Takes 1 to ODP_BATCH_ROWS values. */
void odp_put_dictionary(odp_buf *out, const odp_value *values, int count);
/* Returns the values, whose bytes lie in the input or the arena. NULL if the input is bad or the arena has failed. */
odp_value *odp_get_dictionary(odp_input *in, odp_arena *arena, int *count);
