#include "export/unicode.h"

static bool steers_terminal(int32_t character)
{
    bool is_control = character < ' ' || (character >= 0x7F && character < 0xA0);
    bool reorders = (character >= 0x2028 && character <= 0x202E) || (character >= 0x2066 && character <= 0x2069);
    return is_control || reorders;
}

void export_add_printable(const char *text, size_t size, bool keep_lines, odp_buf *out)
{
    for (const char *at = text, *end = text + size; at < end;) {
        const char *start = at;
        int32_t character = (unsigned char)*at < 0x80 ? *at++ : export_next_character(&at, end);
        bool is_layout = character == '\n' || character == '\t' || (character == '\r' && at < end && *at == '\n');
        if (character == EXPORT_MALFORMED)
            odp_buf_puts(out, "\xEF\xBF\xBD");
        else if (steers_terminal(character) && !(keep_lines && is_layout))
            odp_buf_byte(out, ' ');
        else
            odp_buf_add(out, start, (size_t)(at - start));
    }
}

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
