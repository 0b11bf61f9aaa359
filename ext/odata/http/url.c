#include "odata/http/url.h"

static bool is_plain(unsigned char byte, const char *kept)
{
    if ((byte >= 'A' && byte <= 'Z') || (byte >= 'a' && byte <= 'z') || (byte >= '0' && byte <= '9')) return true;
    return byte && (strchr("-._~", byte) || strchr(kept, byte));
}

void odp_url_encode(const char *text, size_t size, const char *kept, odp_buf *out)
{
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)text[i];
        if (is_plain(byte, kept))
            odp_buf_byte(out, byte);
        else
            odp_buf_printf(out, "%%%02X", byte);
    }
}

static int hex_digit(char c)
{
    if (c >= '0' && c <= '9') return c - '0';
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}

void odp_url_decode(const char *text, size_t size, odp_buf *out)
{
    for (size_t i = 0; i < size; i++) {
        bool is_escape = text[i] == '%' && size - i > 2 && hex_digit(text[i + 1]) >= 0 && hex_digit(text[i + 2]) >= 0;
        int byte = is_escape ? hex_digit(text[i + 1]) * 16 + hex_digit(text[i + 2]) : 0;
        odp_buf_byte(out, byte ? byte : text[i]); /* %00 stays as it is, so that it cannot cut the text short */
        if (byte) i += 2;
    }
}

static bool is_dots(const char *segment, size_t size)
{
    return (size == 1 || size == 2) && strspn(segment, ".") >= size;
}

odp_status odp_url_check_path(const char *path, odp_error *err)
{
    do {
        size_t size = *path == '/' ? strcspn(++path, "/") : 0;
        if (size == 0 || is_dots(path, size))
            return odp_fail(err, ODP_USAGE, "a path starts with / and has no part that is empty, . or ..");
        path += size;
    } while (*path);
    return ODP_OK;
}

odp_status odp_url_add_path(const char *root, const char *leaf, odp_buf *out, odp_error *err)
{
    ODP_TRY(odp_url_check_path(root, err));
    if (is_dots(leaf, strlen(leaf))) return odp_fail(err, ODP_ERROR, "'%s' cannot name a part of a service", leaf);
    odp_url_encode(root, strlen(root), "/;=", out); /* a service may end in ;v=0002 */
    odp_buf_byte(out, '/');
    odp_url_encode(leaf, strlen(leaf), "$", out);
    return odp_buf_check(out, err);
}

void odp_url_begin_option(odp_buf *url)
{
    odp_buf_byte(url, strchr(odp_buf_text(url), '?') ? '&' : '?');
}

void odp_url_add_option(const char *name, const char *value, odp_buf *url)
{
    if (!value || !*value) return;
    odp_url_begin_option(url);
    odp_buf_printf(url, "%s=", name);
    odp_url_encode(value, strlen(value), "',()/:", url);
}

const char *odp_url_skip_origin(const char *link)
{
    const char *slashes = link + strcspn(link, "/?");
    bool has_host = strncmp(slashes, "//", 2) == 0 && (slashes == link || slashes[-1] == ':');
    return has_host ? slashes + 2 + strcspn(slashes + 2, "/?") : link;
}
