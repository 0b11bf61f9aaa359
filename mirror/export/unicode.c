#include "export/unicode.h"

size_t export_fit_columns(const char *text, size_t size, int limit, int *columns)
{
    *columns = 0;
    for (const char *at = text, *end = text + size; at < end;) {
        const char *start = at;
        int32_t character = (unsigned char)*at < 0x80 ? *at++ : export_next_character(&at, end);
        int width = character < 0x80 ? 1 : utf8proc_charwidth(character);
        if (width > limit - *columns) return (size_t)(start - text);
        *columns += width;
    }
    return size;
}
