/* projection.h - shows a stream's rows with other fields. */
#pragma once

#include "core/batch.h"
#include "core/schema.h"

/* Fields are matched by slot; one that `from` lacks is NULL. A number keeps its exact value in a column of another
 * exact numeric type, and any value is spelled out in a column of text. Borrows `from` and `schema`. */
odp_status odp_projection_open(odp_stream *from, const odp_schema *schema, odp_stream **stream, odp_error *err);

/* The index of the field in this slot, or -1. */
int odp_schema_find_slot(const odp_schema *schema, int slot);
