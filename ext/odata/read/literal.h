/* literal.h - OData's spelling of one value, such as datetime'2026-01-31T00:00:00', for where it has to be sent. What
 * may be sent only to save work is for filter.h to decide. */
#pragma once

#include "core/schema.h"
#include "core/value.h"

/* Appends a value from odp_typed_value. Returns NULL, or else, having appended nothing, what the field takes. */
const char *odp_literal_write(const odp_field *field, const odp_value *value, odp_buf *out);
/* Appends such a value to a $filter, as a term joined by "and", and tells whether it could. */
bool odp_literal_add_equality(odp_buf *filter, const odp_field *field, const odp_value *value);
/* The text without blanks around it, its quotes and the type's name before them; with `has_suffix`, also without the
 * letter that follows a number. NULL if out of memory. */
char *odp_literal_unwrap(const odp_field *field, const char *text, bool has_suffix, odp_arena *arena);
