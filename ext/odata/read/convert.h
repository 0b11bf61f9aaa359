/* convert.h - turns a value as SAP spells it into the cell of a column. */
#pragma once

#include "core/schema.h"
#include "core/value.h"

/* `text` is the content of a JSON string, or a number, true or false as written. What does not parse is ODP_BAD.
 * The cell borrows from `text` or from `scratch`, which is overwritten and shows if memory ran out. */
odp_value odp_convert(const odp_field *field, const char *text, size_t size, odp_buf *scratch);
/* Whether that is a timestamp with an offset other than zero. */
bool odp_convert_moves_to_utc(const odp_field *field, const char *text, size_t size);
