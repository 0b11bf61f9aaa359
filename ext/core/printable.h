/* printable.h - makes text that may be malformed, or come from anyone, safe to show. */
#pragma once

#include <jansson.h>

#include "core/buf.h"

/* Appends the text with a blank for each character that could steer a terminal or reorder a line, and U+FFFD for each
 * malformed byte. With `keep_lines`, line ends and tabs stay. */
void odp_add_printable(const char *text, size_t size, bool keep_lines, odp_buf *out);

/* These give NULL if out of memory. */
json_t *odp_printable_json(const char *text);
/* An array of the texts, each of which ends with a NUL. */
json_t *odp_printable_list_json(const odp_buf *texts);
/* Takes over the item. Frees the array and yields NULL if either is NULL, or memory runs out. */
json_t *odp_json_appended(json_t *array, json_t *item);
