/* merge.h - joins streams that are each in key order into one. */
#pragma once

#include "core/batch.h"
#include "core/schema.h"

/* Takes over the streams, also when it fails. Rows with equal keys come in the order of their streams.
 * With several streams, a batch stays valid for one call longer than usual. */
odp_status odp_merge_open(const odp_schema *schema, odp_stream **streams, int count, odp_stream **merged,
                          odp_error *err);
