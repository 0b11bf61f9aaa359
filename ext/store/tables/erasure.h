/* erasure.h - what stored fields and rows become when some fields are to be masked or excluded.
 *
 * An excluded field leaves a layout, unless it is part of that layout's key. There it gets pseudonyms whose key is
 * thrown away, since the rows could not be told apart without it. */
#pragma once

#include "core/mask.h"
#include "core/texts.h"

typedef struct odp_erasure {
    odp_texts masked, excluded; /* names in any letter case; a field in both is excluded */
    const odp_masker *masker;   /* the user's; it is not used unless odp_erasure_effect has ODP_ERASES_BY_MASK */
    const odp_masker *once;
    const odp_cancel *cancel;
} odp_erasure;

enum { ODP_ERASES_FIELD = 1, ODP_ERASES_BY_MASK = 2, ODP_ERASES_IN_KEY = 4 };
/* What it does to rows with these fields, as bits; 0 if they hold nothing to erase. */
unsigned odp_erasure_effect(const odp_erasure *erasure, const odp_schema *fields);

/* Fills a zeroed schema. Fields keep their slots. */
odp_status odp_erasure_fields(const odp_erasure *erasure, const odp_schema *fields, odp_schema *erased, odp_error *err);
/* The rows with the `erased` fields, in their old order. Borrows all three. On failure *stream is NULL. */
odp_status odp_erasure_open(const odp_erasure *erasure, odp_stream *rows, const odp_schema *erased, odp_stream **stream,
                            odp_error *err);
