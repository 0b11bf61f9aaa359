#include "core/os/internet.h"

#include "core/os/win32.h"

#include <wincrypt.h>
#include <winhttp.h>

#include "core/sqlite.h"

#define SEPARATORS "; \t\r\n"

static char *text_of(const wchar_t *wide, odp_arena *arena)
{
    odp_buf text = {0};
    if (wide) odp_win_add_text(&text, wide, -1);
    arena->failed |= text.failed;
    char *copy = odp_arena_text(arena, odp_buf_text(&text));
    odp_buf_free(&text);
    return copy;
}

/* Cuts the next entry off a list. NULL at its end. */
static char *next_entry(char **list)
{
    char *entry = *list + strspn(*list, SEPARATORS);
    *list = entry + strcspn(entry, SEPARATORS);
    if (**list) *(*list)++ = 0;
    return *entry ? entry : NULL;
}

/* An entry is <local>, or a pattern with stars that may have a scheme and a port. */
static bool is_exempt(const char *origin, const char *host, char *list)
{
    for (char *entry; list && (entry = next_entry(&list));) {
        if (sqlite3_stricmp(entry, "<local>") == 0 && !strpbrk(host, ".:")) return true;
        for (char *star = entry; (star = strchr(star, '*'));) *star = '%';
        if (sqlite3_strlike(entry, host, 0) == 0 || sqlite3_strlike(entry, origin, 0) == 0) return true;
        const char *authority = strstr(origin, "://") + 3;
        const char *scheme_end = strstr(entry, "://");
        if (sqlite3_strlike(entry, authority, 0) == 0) return true;
        if (scheme_end && sqlite3_strnicmp(entry, origin, (int)(authority - origin)) == 0 &&
            sqlite3_strlike(scheme_end + 3, host, 0) == 0)
            return true;
    }
    return false;
}

/* An entry is HOST:PORT, for every scheme, or SCHEME=HOST:PORT. */
static const char *first_for(const char *origin, char *list)
{
    int scheme_size = (int)strcspn(origin, ":");
    for (const char *entry; list && (entry = next_entry(&list));) {
        const char *equals = strchr(entry, '=');
        if (!equals) return entry;
        if (equals - entry == scheme_size && sqlite3_strnicmp(entry, origin, scheme_size) == 0) return equals + 1;
    }
    return NULL;
}

/* False if the script cannot be had, as is usual outside the company's network. */
static bool ask_script(const wchar_t *script, const char *origin, WINHTTP_PROXY_INFO *answer)
{
    enum { MOST_MS = 10000 };
    char url[512];
    sqlite3_snprintf(sizeof url, url, "%s/", origin);
    WINHTTP_AUTOPROXY_OPTIONS options = {
        .dwFlags = WINHTTP_AUTOPROXY_CONFIG_URL, .lpszAutoConfigUrl = script, .fAutoLogonIfChallenged = TRUE};
    HINTERNET session = WinHttpOpen(L"odp-mirror", WINHTTP_ACCESS_TYPE_NO_PROXY, NULL, NULL, 0);
    if (!session) return false;
    WinHttpSetTimeouts(session, MOST_MS, MOST_MS, MOST_MS, MOST_MS);
    bool has_answer = WinHttpGetProxyForUrl(session, odp_win_name_of(url).text, &options, answer);
    WinHttpCloseHandle(session);
    return has_answer;
}

/* "Automatically detect settings" is left out: it lets whatever network the laptop is in name a proxy. */
const char *odp_internet_proxy(const char *origin, const char *host, odp_arena *arena)
{
    WINHTTP_CURRENT_USER_IE_PROXY_CONFIG user = {0};
    WINHTTP_PROXY_INFO scripted = {0};
    if (!WinHttpGetIEProxyConfigForCurrentUser(&user)) return NULL;
    bool is_scripted = user.lpszAutoConfigUrl && ask_script(user.lpszAutoConfigUrl, origin, &scripted);
    char *proxies = text_of(is_scripted ? scripted.lpszProxy : user.lpszProxy, arena);
    char *exempt = text_of(is_scripted ? scripted.lpszProxyBypass : user.lpszProxyBypass, arena);
    wchar_t *texts[] = {user.lpszAutoConfigUrl, user.lpszProxy, user.lpszProxyBypass, scripted.lpszProxy,
                        scripted.lpszProxyBypass};
    for (int i = 0; i < ODP_COUNT(texts); i++) GlobalFree(texts[i]);
    return is_exempt(origin, host, exempt) ? NULL : first_for(origin, proxies);
}

/* Wine's Schannel ignores the request to verify. */
bool odp_internet_verifies_servers(void)
{
    return !GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "wine_get_version");
}

/* libcurl keeps such a key off the disk, and Schannel's TLS 1.3 handshake then ends in an access violation:
 * https://github.com/curl/curl/issues/17626 and https://github.com/curl/curl/pull/18900 */
bool odp_internet_takes_key_files_in_tls13(void)
{
    return false;
}

/* Windows trusts some roots only for other ends, such as signing code, and PEM could not say so. */
static bool vouches_for_servers(const CERT_CONTEXT *authority)
{
    union {
        CERT_ENHKEY_USAGE uses;
        char room[4096];
    } found;
    DWORD size = sizeof found;
    if (!CertGetEnhancedKeyUsage(authority, 0, &found.uses, &size) || !found.uses.cUsageIdentifier)
        return GetLastError() == (DWORD)CRYPT_E_NOT_FOUND; /* no limit is set */
    for (DWORD i = 0; i < found.uses.cUsageIdentifier; i++)
        if (strcmp(found.uses.rgpszUsageIdentifier[i], szOID_PKIX_KP_SERVER_AUTH) == 0) return true;
    return false;
}

void odp_internet_add_authorities(odp_buf *pem)
{
    odp_buf_byte(pem, '\n'); /* with no roots, nothing is trusted */
    HCERTSTORE roots = CertOpenSystemStoreW(0, L"ROOT");
    if (!roots) return;
    for (const CERT_CONTEXT *root = NULL; (root = CertEnumCertificatesInStore(roots, root));) {
        if (!vouches_for_servers(root)) continue;
        DWORD size = 2 * root->cbCertEncoded + 128;
        char *room = odp_buf_room(pem, size);
        if (room &&
            CryptBinaryToStringA(root->pbCertEncoded, root->cbCertEncoded, CRYPT_STRING_BASE64HEADER, room, &size))
            pem->size += size;
    }
    CertCloseStore(roots, 0);
}
