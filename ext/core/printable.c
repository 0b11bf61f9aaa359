#include "core/printable.h"

#include <utf8proc.h>

static bool steers_terminal(int32_t character)
{
    bool is_control = character < ' ' || (character >= 0x7F && character < 0xA0);
    bool reorders = (character >= 0x2028 && character <= 0x202E) || (character >= 0x2066 && character <= 0x2069);
    return is_control || reorders;
}

void odp_add_printable(const char *text, size_t size, bool keep_lines, odp_buf *out)
{
    for (const char *at = text, *end = text + size; at < end;) {
        const char *start = at;
        int32_t character = (unsigned char)*at;
        utf8proc_ssize_t bytes = character < 0x80 ? 1 : utf8proc_iterate((const uint8_t *)at, end - at, &character);
        at += bytes > 0 ? bytes : 1;
        bool is_layout = character == '\n' || character == '\t' || (character == '\r' && at < end && *at == '\n');
        if (bytes <= 0)
            odp_buf_puts(out, "\xEF\xBF\xBD");
        else if (steers_terminal(character) && !(keep_lines && is_layout))
            odp_buf_byte(out, ' ');
        else
            odp_buf_add(out, start, (size_t)bytes);
    }
}

json_t *odp_printable_json(const char *text)
{
    odp_buf clean = {0};
    odp_add_printable(text, strlen(text), true, &clean);
    json_t *string = clean.failed ? NULL : json_string(odp_buf_text(&clean));
    odp_buf_free(&clean);
    return string;
}

json_t *odp_json_appended(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0) return array;
    json_decref(array);
    return NULL;
}

json_t *odp_printable_list_json(const odp_buf *texts)
{
    json_t *array = json_array();
    for (size_t at = 0; at < texts->size; at += strlen(texts->data + at) + 1)
        array = odp_json_appended(array, odp_printable_json(texts->data + at));
    return array;
}
