#include "odata/config/address.h"

#include <curl/curl.h>

#include "core/sqlite.h"
#include "odata/http/url.h"

/* The value of the option in a query, or NULL. */
static const char *find_option(const char *text, const char *name)
{
    size_t size = strlen(name);
    for (const char *at = strchr(text, '?'); at; at = strpbrk(at + 1, "?&"))
        if (sqlite3_strnicmp(at + 1, name, (int)size) == 0 && at[size + 1] == '=') return at + size + 2;
    return NULL;
}

/* An @ counts even after a slash, which a pasted password may hold. */
bool odp_address_holds_logon(const char *text)
{
    return memchr(text, '@', strcspn(text, "?")) || find_option(text, "sap-password");
}

/* Empty if the address has no such part. */
static char *url_part(CURLU *url, CURLUPart part, odp_arena *arena)
{
    char *text = NULL;
    if (curl_url_get(url, part, &text, CURLU_NO_DEFAULT_PORT) == CURLUE_OUT_OF_MEMORY) arena->failed = true;
    char *copy = odp_arena_text(arena, text ? text : "");
    curl_free(text);
    return copy;
}

static bool is_loopback(const char *host)
{
    return strcmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0 ||
           (strncmp(host, "127.", 4) == 0 && !host[strspn(host, "0123456789.")]);
}

/* False if it is no address of HTTP, or memory ran out. */
static bool take_origin(const char *text, CURLU *url, odp_arena *arena, odp_address *address)
{
    CURLUcode code = curl_url_set(url, CURLUPART_URL, text, CURLU_DEFAULT_SCHEME);
    const char *scheme = url_part(url, CURLUPART_SCHEME, arena);
    char *host = url_part(url, CURLUPART_HOST, arena);
    const char *port = url_part(url, CURLUPART_PORT, arena);
    arena->failed |= code == CURLUE_OUT_OF_MEMORY;
    if (arena->failed || code != CURLUE_OK) return false;
    for (char *at = host; *at; at++)
        if (*at >= 'A' && *at <= 'Z') *at = (char)(*at - 'A' + 'a');
    size_t size = strlen(scheme) + strlen(host) + strlen(port) + sizeof "://:";
    char *origin = odp_arena_alloc(arena, size);
    if (!origin) return false;
    address->origin = sqlite3_snprintf((int)size, origin, "%s://%s%s%s", scheme, host, *port ? ":" : "", port);
    address->host = host;
    address->is_loopback = is_loopback(host);
    address->is_tls = strcmp(scheme, "https") == 0;
    return address->is_tls || strcmp(scheme, "http") == 0;
}

/* Never undone: the host may use libcurl too. Calls after the first only count. */
static odp_status start_libcurl(odp_error *err)
{
    CURLcode code = curl_global_init(CURL_GLOBAL_DEFAULT);
    if (code == CURLE_OUT_OF_MEMORY) return odp_fail_memory(err);
    return code == CURLE_OK ? ODP_OK
                            : odp_fail_hint(err, ODP_ERROR, "install libcurl 7.87 or newer; Debian calls it libcurl4",
                                            "libcurl, which all requests need, cannot be loaded or started");
}

odp_status odp_address_parse(const char *text, const char *label, odp_arena *arena, odp_address *address,
                             odp_error *err)
{
    if (odp_address_holds_logon(text))
        return odp_fail_hint(err, ODP_USAGE, "take it out, and give the user as a setting of its own",
                             "%s must not hold a logon", label);
    ODP_TRY(start_libcurl(err));
    text += strspn(text, " <\"'");
    size_t size = strcspn(text, "#");
    while (size && strchr(" >\"'", text[size - 1])) size--;
    char *whole = odp_arena_copy(arena, text, size);
    if (!whole) return odp_fail_memory(err);
    /* libcurl sees the origin alone, as it refuses the blanks of a pasted $filter. */
    const char *rest = odp_url_skip_origin(whole);
    if (rest == whole) rest += strcspn(whole, "/?");
    const char *start = odp_arena_copy(arena, whole, (size_t)(rest - whole));
    address->target = rest;
    CURLU *url = start ? curl_url() : NULL;
    if (!url) return odp_fail_memory(err);
    bool is_valid = strncmp(rest, "//", 2) != 0 || strstr(start, "://");
    is_valid = is_valid && take_origin(start, url, arena, address);
    curl_url_cleanup(url);
    if (arena->failed) return odp_fail_memory(err);
    return is_valid ? ODP_OK
                    : odp_fail(err, ODP_USAGE, "%s must be an address such as https://sap.example.com:44300", label);
}

const char *odp_address_option(const odp_address *address, const char *name, odp_arena *arena)
{
    const char *value = find_option(address->target, name);
    return value ? odp_arena_copy(arena, value, strcspn(value, "?&/")) : "";
}

static size_t service_size(const char *path)
{
    static const char gateway[] = "/sap/opu/odata/";
    const char *metadata = strstr(path, "/$metadata");
    if (metadata) return (size_t)(metadata - path);
    if (sqlite3_strnicmp(path, gateway, sizeof gateway - 1) != 0) return 0;
    const char *slash = strchr(path + sizeof gateway - 1, '/'); /* ends the namespace */
    size_t name_size = slash ? strcspn(slash + 1, "/") : 0;
    return name_size ? (size_t)(slash + 1 - path) + name_size : 0;
}

const char *odp_address_service(const odp_address *address, odp_arena *arena)
{
    odp_buf path = {0};
    odp_url_decode(address->target, strcspn(address->target, "?"), &path);
    const char *text = odp_buf_text(&path);
    arena->failed |= path.failed;
    const char *service = path.failed ? NULL : odp_arena_copy(arena, text, service_size(text));
    odp_buf_free(&path);
    return service;
}
