/* unicode.h - reads UTF-8 that may be malformed, and makes it safe to show on a terminal. */
#pragma once

#include <utf8proc.h>

#include "core/buf.h"

enum { EXPORT_MALFORMED = -1 };

/* Reads the character at *at, which lies before `end`, and moves past it. A malformed one takes one byte. */
static inline int32_t export_next_character(const char **at, const char *end)
{
    int32_t character;
    utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)*at, end - *at, &character);
    *at += size > 0 ? size : 1;
    return size > 0 ? character : EXPORT_MALFORMED;
}

/* Appends the text with a blank for each character that could steer a terminal or reorder a line, and U+FFFD for each
 * malformed byte. With `keep_lines`, line ends and tabs stay. */
void export_add_printable(const char *text, size_t size, bool keep_lines, odp_buf *out);
/* How many bytes of printable text fit in `limit` columns of a terminal; *columns is what those take. */
size_t export_fit_columns(const char *text, size_t size, int limit, int *columns);
