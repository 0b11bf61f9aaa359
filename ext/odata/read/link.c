#include "odata/read/link.h"

#include "core/sqlite.h"
#include "odata/http/url.h"

static const char changes_after[] = "/ChangesAfter";

/* Takes a token that may be percent-encoded, and may be an OData string literal. */
static void take_token(const char *text, size_t size, odp_buf *token)
{
    token->size = 0;
    odp_url_decode(text, size, token);
    if (token->size < 2 || token->data[0] != '\'' || token->data[token->size - 1] != '\'') return;
    size_t kept = 0;
    for (size_t i = 1; i + 1 < token->size; i++) {
        if (token->data[i] == '\'' && token->data[i + 1] == '\'') i++;
        token->data[kept++] = token->data[i];
    }
    token->size = kept;
}

/* Keeps a path that ends in DeltaLinksOfS('T')/ChangesAfter. Any other becomes the set, so that a link cannot
 * call a function. */
static void take_path(const char *path, size_t size, const char *set, odp_link *link)
{
    odp_buf decoded = {0};
    odp_url_decode(path, size, &decoded);
    const char *text = odp_buf_text(&decoded);
    const char *tail = strrchr(text, '/');
    const char *segment = tail && strcmp(tail, changes_after) == 0 ? tail : NULL;
    while (segment && segment > text && segment[-1] != '/') segment--;
    const char *key = segment ? strchr(segment, '(') : NULL;
    if (key && tail[-1] == ')') {
        odp_url_encode(segment, strlen(segment), "/()'=", &link->relative);
        take_token(key + 1, (size_t)(tail - key - 2), &link->delta_token);
    } else {
        odp_url_encode(set, strlen(set), "", &link->relative);
    }
    link->relative.failed |= decoded.failed;
    odp_buf_free(&decoded);
}

static bool starts_token_option(const char *at)
{
    static const char *const names[] = {"!deltatoken=", "%21deltatoken=", "$skiptoken=", "%24skiptoken="};
    for (int i = 0; i < ODP_COUNT(names); i++)
        if (strncmp(at, names[i], strlen(names[i])) == 0) return true;
    return false;
}

static size_t option_size(const char *option)
{
    size_t size = 0;
    while (option[size] && option[size] != '&' && !(option[size] == '?' && starts_token_option(option + size + 1)))
        size++;
    return size;
}

static bool is_added_by_us(const char *name)
{
    return strcmp(name, "$format") == 0 || sqlite3_stricmp(name, "sap-client") == 0 ||
           sqlite3_stricmp(name, "sap-language") == 0;
}

/* An empty one says nothing, so it leaves an earlier token standing. */
static void take_token_option(const char *value, size_t size, odp_link *link)
{
    odp_buf token = {0};
    take_token(value, size, &token);
    if (token.size) {
        odp_link_add_delta_token(odp_buf_text(&token), &link->relative);
        link->delta_token.size = 0;
        odp_buf_add(&link->delta_token, token.data, token.size);
    }
    link->delta_token.failed |= token.failed;
    odp_buf_free(&token);
}

static void take_option(const char *option, size_t size, odp_link *link)
{
    const char *equals = memchr(option, '=', size);
    const char *value = equals ? equals + 1 : option + size;
    size_t value_size = (size_t)(option + size - value);
    odp_buf decoded = {0};
    odp_url_decode(option, equals ? (size_t)(equals - option) : size, &decoded);
    const char *name = odp_buf_text(&decoded);
    if (strcmp(name, "!deltatoken") == 0) {
        take_token_option(value, value_size, link);
    } else if (*name && !is_added_by_us(name)) {
        link->has_skiptoken |= value_size && strcmp(name, "$skiptoken") == 0;
        link->has_skip |= value_size && strcmp(name, "$skip") == 0;
        odp_url_begin_option(&link->relative);
        odp_url_encode(name, decoded.size, "$!", &link->relative);
        odp_buf_byte(&link->relative, '=');
        odp_url_encode(value, value_size, "%+!$'()*,/:;=@", &link->relative); /* opaque: SAP's own encoding stays */
    }
    link->relative.failed |= decoded.failed;
    odp_buf_free(&decoded);
}

odp_status odp_link_parse(const char *text, const char *set, odp_link *link, odp_error *err)
{
    const char *at = odp_url_skip_origin(text);
    size_t size = strcspn(at, "?");
    take_path(at, size, set, link);
    for (at += size; *at; at += size) {
        size = option_size(++at);
        take_option(at, size, link);
    }
    return link->relative.failed || link->delta_token.failed ? odp_fail_memory(err) : ODP_OK;
}

void odp_link_free(odp_link *link)
{
    odp_buf_free(&link->relative);
    odp_buf_free(&link->delta_token);
    *link = (odp_link){0};
}

void odp_link_add_delta_token(const char *token, odp_buf *url)
{
    odp_url_begin_option(url);
    odp_buf_puts(url, "!deltatoken='");
    for (; *token; token++) {
        if (*token == '\'') odp_buf_byte(url, '\'');
        odp_url_encode(token, 1, "'", url);
    }
    odp_buf_byte(url, '\'');
}
