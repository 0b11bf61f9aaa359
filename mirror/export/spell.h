/* spell.h - the spellings of values that the text formats share. */
#pragma once

#include "core/schema.h"
#include "core/value.h"

/* Whether a number is exact, and so to be written at its field's scale. */
bool export_is_amount(const odp_field *field, const odp_value *value);

/* A number in a column of no one type that already has the spelling of the field that it came from. */
bool export_is_spelled(const odp_field *field, const odp_value *value);

/* Appends the value and returns true if it is a number; the spelling is valid in JSON. The field only says how to
 * spell it, since a UNION or a file changed by hand can put any kind of value in any column. */
bool export_spell_number(const odp_field *field, const odp_value *value, odp_buf *out);
/* What to write for a value that is no number: NULL, text or a blob. */
odp_value export_other_value(const odp_value *value);

void export_spell_hex(const odp_value *blob, odp_buf *out);
/* Appends any value as it is shown on a terminal, and returns whether it is a number. */
bool export_spell_printable(const odp_field *field, const odp_value *value, odp_buf *out);

/* A column's name or, with `labels`, its label if it has one. A label that is not unique is followed by the name. */
void export_spell_heading(const odp_schema *schema, int column, bool labels, odp_buf *out);
