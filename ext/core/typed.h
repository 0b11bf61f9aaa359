/* typed.h - turns what a person has typed into a value of a field. */
#pragma once

#include "core/decimal.h"
#include "core/schema.h"

/* Stands for a value in a command that the user has to complete, and is refused as one. No shell alters it. */
#define ODP_VALUE_TO_FILL "YOUR_VALUE"

/* One value as typed, with its quotes and escapes removed. */
typedef struct odp_typed {
    char *text; /* ends with a NUL; may be turned into upper case */
    size_t size;
    bool is_prefix;
} odp_typed;

/* Returns NULL, or else how to write a value that the field takes. With `is_end`, a day stands for its last moment.
 * The value borrows from what was typed or from `text`, which has room for ODP_DECIMAL_TEXT_BYTES. */
const char *odp_typed_value(const odp_field *field, const odp_typed *typed, bool is_end, char *text, odp_value *value);
