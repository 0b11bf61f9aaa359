/* encoder.h - writes a batch as a block. */
#pragma once

#include "core/batch.h"
#include "core/schema.h"

typedef struct odp_encoder odp_encoder;

/* Valid until the encoder's next use. */
typedef struct odp_encoded {
    odp_value data;
    odp_value ops; /* NULL where all rows are ordinary */
} odp_encoded;

/* NULL if out of memory. */
odp_encoder *odp_encoder_new(void);
void odp_encoder_free(odp_encoder *encoder);

/* Takes a sealed batch of at least one row. Without `best_compression` a block is made quickly rather than small.
 */
odp_status odp_encode(odp_encoder *encoder, const odp_schema *schema, const odp_batch *batch, bool best_compression,
                      odp_encoded *out, odp_error *err);
