/* filter.h - writes $filter. SAP may ignore one, so the caller checks each row again; but nothing restores a row that
 * SAP left out, so a term is written only where SAP cannot take it for anything narrower. */
#pragma once

#include "core/schema.h"
#include "core/value.h"

/* Whether any value of this field could be sent, as a bound or for an equality. */
bool odp_filter_takes(const odp_field *field, bool as_bound);

/* Each appends one term, joined by "and", and tells whether it did. Give a field one term at most. */

/* For rows whose field is one of the values. They are sent as equalities, or not at all. */
bool odp_filter_add_values(odp_buf *filter, const odp_field *field, const odp_value *values, int count);

/* How the caller compares text in a field of digits, which may arrive without its leading zeros. */
typedef enum odp_digit_order { ODP_DIGITS_AS_TEXT, ODP_DIGITS_AS_NUMBERS } odp_digit_order;

/* For rows whose field lies between the bounds, both included. Either may be NULL, for none. */
bool odp_filter_add_range(odp_buf *filter, const odp_field *field, const odp_value *low, const odp_value *high,
                          odp_digit_order order);

bool odp_filter_has_list(const char *filter);
/* Appends the terms of a filter that are no lists, since many sources reject "or". */
void odp_filter_without_lists(const char *filter, odp_buf *rest);
/* Whether a filter has a lower bound on the field. */
bool odp_filter_has_lower_bound(const char *filter, const odp_field *field);

/* Whether the value is text of one or more digits and nothing else. */
bool odp_is_digit_text(const odp_value *value);
