/* decoder.h - turns the JSON of a page into batches as its bytes arrive, in pieces of any size. */
#pragma once

#include "core/batch.h"
#include "core/schema.h"

enum { ODP_MAX_ROW_BYTES = 128 << 20 }; /* of JSON; also for each other member of a page */

typedef struct odp_decoder odp_decoder;

/* Borrows the schema. On failure *decoder is NULL. */
odp_status odp_decoder_open(const odp_schema *schema, odp_decoder **decoder, odp_error *err);
void odp_decoder_close(odp_decoder *decoder); /* accepts NULL */

/* Where the page's bytes are to be appended. */
odp_buf *odp_decoder_input(odp_decoder *decoder);
/* Hands over a sealed batch, which the caller frees, or NULL when the input is used up. `is_complete` says that no
 * more will come; only then, and only if the document has closed cleanly, comes the batch that is not full.
 * After a failure the decoder can only be closed. */
odp_status odp_decoder_next(odp_decoder *decoder, bool is_complete, odp_batch **batch, odp_error *err);

/* The page's links as SAP wrote them, or NULL. */
const char *odp_decoder_next_link(const odp_decoder *decoder);
const char *odp_decoder_delta_link(const odp_decoder *decoder);
/* The page's __count, or -1. */
int64_t odp_decoder_count(const odp_decoder *decoder);
