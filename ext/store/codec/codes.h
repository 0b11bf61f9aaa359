/* codes.h - which dictionary entry each row has, as bytes. Entries are numbered in order of first use. */
#pragma once

#include "store/codec/packing.h"

/* `scratch` is for trying several forms. Without it, they are written quickly rather than small. */
void odp_put_codes(odp_buf *out, const uint16_t *codes, int count, int value_count, odp_buf *scratch);
/* Rejects the input if a code would not be below `value_count`. */
void odp_get_codes(odp_input *in, uint16_t *codes, int count, int value_count);
