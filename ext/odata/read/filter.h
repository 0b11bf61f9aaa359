/* filter.h - writes $filter. SAP may ignore one, so the caller checks each row again; but nothing restores a row that
 * SAP left out, so a term is written only where SAP cannot take it for anything narrower. */
#pragma once

#include "core/schema.h"
#include "core/value.h"

/* Whether any value of this field could be sent, as a bound or for an equality. */
bool odp_filter_takes(const odp_field *field, bool as_bound);

/* Each appends one term, joined by "and", and tells whether it did. Give a field one term at most. */

/* For rows whose field is one of the values. Several may be sent as the range that holds them all. */
bool odp_filter_add_values(odp_buf *filter, const odp_field *field, const odp_value *values, int count);
/* For rows whose field lies between the bounds, both included. Either may be NULL, for none. */
bool odp_filter_add_range(odp_buf *filter, const odp_field *field, const odp_value *low, const odp_value *high);
