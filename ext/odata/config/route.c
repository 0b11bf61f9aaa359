/* libcurl could read the variables itself, but does not tell what it chose, which messages and doctor need to know. */
#include "odata/config/route.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>

#include "core/os/environment.h"
#include "core/os/internet.h"
#include "core/sqlite.h"

/* Returns what follows the address, or NULL. */
static const char *read_ipv4(const char *text, uint64_t *address)
{
    for (int part = 0; part < 4; part++) {
        if (part && *text++ != '.') return NULL;
        size_t digits = strspn(text, "0123456789");
        if (digits < 1 || digits > 3) return NULL;
        *address = *address << 8 | strtoul(text, NULL, 10);
        text += digits;
    }
    return text;
}

static bool is_in_network(const char *host, const char *entry)
{
    uint64_t address = 0;
    uint64_t network = 0;
    const char *host_end = read_ipv4(host, &address);
    const char *slash = read_ipv4(entry, &network);
    if (!host_end || *host_end || !slash || *slash != '/') return false;
    unsigned long bits = strtoul(slash + 1, NULL, 10);
    return bits <= 32 && (address ^ network) >> (32 - bits) == 0;
}

static bool is_in_domain(const char *host, const char *entry, size_t size)
{
    size_t skipped = strspn(entry, "*.[");
    size_t host_size = strcspn(host += *host == '[', "]");
    if (size <= skipped) return size == 1 && *entry == '*';
    size -= skipped + (entry[size - 1] == ']');
    if (size > host_size || sqlite3_strnicmp(host + host_size - size, entry + skipped, (int)size) != 0) return false;
    return size == host_size || host[host_size - size - 1] == '.';
}

bool odp_route_is_exempt(const char *host, const char *list)
{
    while (*(list += strspn(list, ",; "))) {
        size_t size = strcspn(list, ",; ");
        if (is_in_network(host, list) || is_in_domain(host, list, size)) return true;
        list += size;
    }
    return false;
}

static const char *either(const char *name, const char *other_name, odp_arena *arena)
{
    const char *value = odp_environment_get(name, arena);
    return value ? value : odp_environment_get(other_name, arena);
}

/* NULL for none. */
static const char *usual_proxy(const odp_address *address, bool *is_from_platform, odp_arena *arena)
{
    if (address->is_loopback) return NULL; /* it would be the proxy's machine, not this one */
    const char *exempt = either("no_proxy", "NO_PROXY", arena);
    if (exempt && odp_route_is_exempt(address->host, exempt)) return NULL;
    const char *proxy =
        address->is_tls ? either("https_proxy", "HTTPS_PROXY", arena) : odp_environment_get("http_proxy", arena);
    if (!proxy) proxy = either("all_proxy", "ALL_PROXY", arena);
    if (proxy) return proxy;
    proxy = odp_internet_proxy(address->origin, address->host, arena);
    *is_from_platform = proxy;
    return proxy;
}

/* libcurl's own message would quote the address, with its password. */
static odp_status check_proxy(const odp_route *route, odp_error *err)
{
    CURLU *url = curl_url();
    if (!url) return odp_fail_memory(err);
    CURLUcode code = curl_url_set(url, CURLUPART_URL, route->proxy, CURLU_NON_SUPPORT_SCHEME | CURLU_GUESS_SCHEME);
    curl_url_cleanup(url);
    if (code == CURLUE_OUT_OF_MEMORY) return odp_fail_memory(err);
    const char *scheme_end = strstr(route->proxy, "://");
    const char *host = scheme_end ? scheme_end + 3 : route->proxy;
    bool has_scheme = !scheme_end || sqlite3_strlike("http://%", route->proxy, 0) == 0 ||
                      sqlite3_strlike("https://%", route->proxy, 0) == 0 ||
                      sqlite3_strlike("socks%", route->proxy, 0) == 0;
    if (code == CURLUE_OK && has_scheme && !strchr(host + strcspn(host, "/?#"), '@')) return ODP_OK;
    return odp_fail_hint(err, ODP_USAGE, "write it as http://HOST:PORT; a logon in https_proxy must be percent-encoded",
                         "the address of the proxy %s is malformed", route->proxy_shown);
}

odp_status odp_route_choose(odp_settings *settings, const odp_address *address, odp_route *route, odp_error *err)
{
    bool is_from_platform = false;
    const char *proxy = *settings->proxy ? settings->proxy : usual_proxy(address, &is_from_platform, &settings->arena);
    if (settings->arena.failed) return odp_fail_memory(err);
    if (!proxy || odp_same_name(proxy, "none")) proxy = "";
    const char *logon_end = strrchr(proxy, '@');
    *route = (odp_route){address, proxy, logon_end ? logon_end + 1 : proxy, is_from_platform};
    if (*proxy) ODP_TRY(check_proxy(route, err));
    bool is_exposed = !address->is_tls && (!address->is_loopback || *proxy);
    if (!is_exposed || settings->logon_kind == ODP_LOGON_NONE || settings->allow_http) return ODP_OK;
    odp_error_set(err, ODP_USAGE, "the %s would travel to %s unencrypted%s",
                  settings->logon_kind == ODP_LOGON_BASIC ? "password" : "credentials", address->origin,
                  *proxy ? ", through a proxy" : "");
    return odp_set_remedy_for(err, ODP_REMEDY_ALLOW_HTTP, settings->system, NULL);
}
