#include "odata/http/http.h"

#include <curl/curl.h>
#include <limits.h>
#include <stdio.h>

#include "core/os/clock.h"
#include "core/os/internet.h"
#include "core/sqlite.h"
#include "core/units.h"
#include "odata/config/secret.h"
#include "odata/http/gunzip.h"
#include "odata/http/network.h"
#include "odata/http/trace.h"
#include "odata/http/url.h"

enum {
    POLL_MS = 40,
    RECEIVE_BYTES = 512 << 10,
    ENOUGH_BYTES = 2 * RECEIVE_BYTES, /* left alone, libcurl reads for as long as the server keeps up */
    UNPACKED_BYTES = 256 << 10,
};

struct odp_http {
    odp_profile *profile;
    const odp_settings *settings;
    const odp_route *route;
    odp_cancel cancel;
    CURLSH *share;
};

/* Each has a multi handle of its own, so that one transfer stands still while another runs. */
struct odp_transfer {
    odp_http *http;
    CURLM *multi;
    CURL *easy;
    struct curl_slist *headers;
    odp_buf secrets; /* as they were sent; each ends in a NUL */
    odp_buf *body;
    odp_gunzip *gunzip; /* between libcurl and the body, if the reply is packed */
    uint64_t received, pause_at;
    bool is_paused;
    int sends; /* that were not answered with a challenge */
    odp_stage stage;
    odp_trace trace;
    bool is_received, is_complete;
    CURLcode result;
    char detail[CURL_ERROR_SIZE];
};

odp_status odp_http_open(odp_profile *profile, const odp_route *route, odp_cancel cancel, odp_http **http,
                         odp_error *err)
{
    static const curl_lock_data shared[] = {CURL_LOCK_DATA_CONNECT, CURL_LOCK_DATA_COOKIE, CURL_LOCK_DATA_DNS,
                                            CURL_LOCK_DATA_SSL_SESSION};
    if (!(*http = odp_alloc(sizeof **http))) return odp_fail_memory(err);
    **http = (odp_http){profile, &profile->settings, route, cancel, curl_share_init()};
    bool ready = (*http)->share;
    for (int i = 0; ready && i < ODP_COUNT(shared); i++)
        ready = curl_share_setopt((*http)->share, CURLSHOPT_SHARE, shared[i]) == CURLSHE_OK;
    if (ready) return ODP_OK;
    odp_http_close(*http);
    *http = NULL;
    return odp_fail_memory(err);
}

void odp_http_close(odp_http *http)
{
    if (!http) return;
    curl_share_cleanup(http->share);
    odp_free(http);
}

static bool is_packed(const odp_transfer *transfer)
{
    const char *encodings;
    for (int i = 0; (encodings = odp_transfer_header(transfer, "Content-Encoding", i)); i++)
        if (sqlite3_strlike("%gzip%", encodings, 0) == 0 || sqlite3_strlike("%deflate%", encodings, 0) == 0)
            return true;
    return false;
}

static size_t receive(char *bytes, size_t size, size_t count, void *context)
{
    odp_transfer *transfer = context;
    size *= count;
    transfer->is_paused = transfer->received >= transfer->pause_at;
    if (transfer->is_paused) return CURL_WRITEFUNC_PAUSE;
    if (size && !transfer->received && is_packed(transfer) && !(transfer->gunzip = odp_gunzip_new()))
        transfer->body->failed = true;
    if (transfer->gunzip)
        transfer->body->failed |= !odp_gunzip_add(transfer->gunzip, bytes, size);
    else
        odp_buf_add(transfer->body, bytes, size);
    transfer->received += size;
    return transfer->body->failed ? 0 : size;
}

static int allow_one_send(void *context, char *remote_address, char *local_address, int remote_port, int local_port)
{
    (void)remote_address, (void)local_address, (void)remote_port, (void)local_port;
    odp_transfer *transfer = context;
    return transfer->sends++ ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

/* With Negotiate, or a proxy's logon, libcurl sends the request again, and SAP has not acted on the first. */
static bool is_challenge(int status)
{
    return status == 401 || status == 407;
}

static size_t notice_challenge(char *line, size_t size, size_t count, void *context)
{
    odp_transfer *transfer = context;
    bool ends_headers = size * count <= 2 && (*line == '\r' || *line == '\n');
    if (ends_headers && is_challenge(odp_transfer_status(transfer))) transfer->sends = 0;
    return size * count;
}

static bool add_header(odp_transfer *transfer, const char *name, const char *value)
{
    if (!value) return true;
    odp_buf line = {0};
    odp_buf_printf(&line, "%s: %s", name, value);
    if (!line.failed) odp_blank_controls(line.data);
    struct curl_slist *headers = line.failed ? NULL : curl_slist_append(transfer->headers, line.data);
    if (headers) transfer->headers = headers;
    odp_buf_free(&line);
    return headers;
}

#define SET(option, value)                                               \
    do {                                                                 \
        CURLcode code = curl_easy_setopt(transfer->easy, option, value); \
        if (code != CURLE_OK) return code;                               \
    } while (0)

static CURLcode apply_proxy(odp_transfer *transfer, const odp_settings *settings)
{
    SET(CURLOPT_PROXY, transfer->http->route->proxy);
    SET(CURLOPT_NOPROXY, "");
    SET(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    /* As in a browser, the company's proxy may ask for the Windows logon, which an empty user stands for. */
    bool uses_windows_logon = !*settings->proxy_user && transfer->http->route->is_from_platform;
    SET(CURLOPT_PROXYAUTH, (long)(uses_windows_logon ? CURLAUTH_NEGOTIATE | CURLAUTH_NTLM : CURLAUTH_ANY));
    if (uses_windows_logon) SET(CURLOPT_PROXYUSERPWD, ":");
    if (!*settings->proxy_user) return CURLE_OK;
    SET(CURLOPT_PROXYUSERNAME, settings->proxy_user);
    SET(CURLOPT_PROXYPASSWORD, settings->proxy_password);
    return CURLE_OK;
}

static CURLcode apply_tls(odp_transfer *transfer, const odp_settings *settings)
{
    /* Schannel alone asks whether a certificate is revoked, and a laptop often cannot reach that list. */
    SET(CURLOPT_SSL_OPTIONS, (long)CURLSSLOPT_REVOKE_BEST_EFFORT);
    SET(CURLOPT_PROXY_SSL_OPTIONS, (long)CURLSSLOPT_REVOKE_BEST_EFFORT);
    const odp_buf *authorities = &transfer->http->profile->authorities;
    if (authorities->size) {
        struct curl_blob blob = {authorities->data, authorities->size, CURL_BLOB_NOCOPY};
        SET(CURLOPT_CAINFO_BLOB, &blob);
        if (sqlite3_strlike("https:%", transfer->http->route->proxy, 0) == 0) SET(CURLOPT_PROXY_CAINFO_BLOB, &blob);
    }
    const char *file = settings->certificate_file;
    if (!*file) return CURLE_OK;
    if (!odp_internet_takes_key_files_in_tls13())
        SET(CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2 | (long)CURL_SSLVERSION_MAX_TLSv1_2);
    SET(CURLOPT_SSLCERT, file);
    if (sqlite3_strlike("%.p12", file, 0) == 0 || sqlite3_strlike("%.pfx", file, 0) == 0)
        SET(CURLOPT_SSLCERTTYPE, "P12");
    if (*settings->key_file) SET(CURLOPT_SSLKEY, settings->key_file);
    SET(CURLOPT_KEYPASSWD, settings->key_password); /* even if empty, or OpenSSL would prompt by itself */
    return CURLE_OK;
}

static CURLcode apply_credentials(odp_transfer *transfer, const odp_credentials *credentials)
{
    if (!credentials->user && !credentials->negotiates) return CURLE_OK;
    SET(CURLOPT_HTTPAUTH, (long)(credentials->negotiates ? CURLAUTH_NEGOTIATE : CURLAUTH_BASIC));
    SET(CURLOPT_USERNAME, credentials->user ? credentials->user : "");
    SET(CURLOPT_PASSWORD, credentials->user ? credentials->password : "");
    return CURLE_OK;
}

static CURLcode apply_trace(odp_transfer *transfer, const odp_request *request, odp_profile *profile)
{
    if (!profile->hooks.trace) return CURLE_OK;
    transfer->trace =
        (odp_trace){&profile->hooks, ++profile->request_count, odp_clock_steady_ms(), request->is_private};
    SET(CURLOPT_DEBUGFUNCTION, odp_trace_headers);
    SET(CURLOPT_DEBUGDATA, &transfer->trace);
    SET(CURLOPT_VERBOSE, 1L);
    return CURLE_OK;
}

static CURLcode configure(odp_transfer *transfer, const odp_request *request, const odp_credentials *credentials,
                          const char *url)
{
    const odp_settings *settings = transfer->http->settings;
    const odp_route *route = transfer->http->route;
    /* A V3 service then sends the JSON of V2. It would refuse its $metadata under that limit. */
    bool is_for_v2 = route == &transfer->http->profile->gateway && odp_request_wants_json(request);
    if (!add_header(transfer, "MaxDataServiceVersion", is_for_v2 ? "2.0" : NULL) ||
        !add_header(transfer, "Accept", request->accept) || !add_header(transfer, "Prefer", request->prefer) ||
        !add_header(transfer, "X-CSRF-Token", request->csrf_token) ||
        !add_header(transfer, credentials->header, credentials->value))
        return CURLE_OUT_OF_MEMORY;
    SET(CURLOPT_URL, url);
    /* Short of memory, libcurl silently drops a URL's query, which turns a later page into a first one. So we give it
     * the request line too, except where a proxy reads that, and wants it in another form. */
    if (route->address->is_tls || !*route->proxy) SET(CURLOPT_REQUEST_TARGET, url + strlen(route->address->origin));
    SET(CURLOPT_CONNECTTIMEOUT_MS,
        (long)(settings->connect_timeout_ms < INT_MAX ? settings->connect_timeout_ms : INT_MAX));
    SET(CURLOPT_HTTPHEADER, transfer->headers);
    SET(CURLOPT_SHARE, transfer->http->share);
    SET(CURLOPT_COOKIEFILE, ""); /* keeps cookies, in memory only */
    SET(CURLOPT_NOSIGNAL, 1L);
    SET(CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    SET(CURLOPT_USERAGENT, "odp-mirror/" ODP_VERSION);
    SET(CURLOPT_ACCEPT_ENCODING, "gzip");
    SET(CURLOPT_HTTP_CONTENT_DECODING, 0L);
    SET(CURLOPT_TCP_KEEPALIVE, 1L); /* firewalls drop a connection that is silent while SAP extracts */
    SET(CURLOPT_BUFFERSIZE, (long)RECEIVE_BYTES);
    SET(CURLOPT_ERRORBUFFER, transfer->detail);
    SET(CURLOPT_WRITEFUNCTION, receive);
    SET(CURLOPT_WRITEDATA, transfer);
    SET(CURLOPT_FRESH_CONNECT, (long)request->fresh);
    if (request->post) SET(CURLOPT_COPYPOSTFIELDS, request->form ? request->form : "");
    if (request->once) {
        SET(CURLOPT_PREREQFUNCTION, allow_one_send);
        SET(CURLOPT_PREREQDATA, transfer);
        SET(CURLOPT_HEADERFUNCTION, notice_challenge);
        SET(CURLOPT_HEADERDATA, transfer);
    }
    CURLcode result = apply_proxy(transfer, settings);
    if (result == CURLE_OK) result = apply_tls(transfer, settings);
    if (result == CURLE_OK) result = apply_credentials(transfer, credentials);
    return result == CURLE_OK ? apply_trace(transfer, request, transfer->http->profile) : result;
}

static odp_status prepare(odp_transfer *transfer, const odp_request *request, const odp_credentials *credentials,
                          odp_error *err)
{
    const odp_http *http = transfer->http;
    odp_buf url = {0};
    odp_buf_printf(&url, "%s%s", http->route->address->origin, request->target);
    if (http->route == &http->profile->gateway) {
        odp_url_add_option("sap-client", http->settings->client, &url);
        odp_url_add_option("sap-language", http->settings->language, &url);
    }
    transfer->multi = curl_multi_init();
    transfer->easy = curl_easy_init();
    CURLcode code = CURLE_OUT_OF_MEMORY;
    if (transfer->multi && transfer->easy && !url.failed)
        code = configure(transfer, request, credentials, odp_buf_text(&url));
    odp_buf_free(&url);
    if (code == CURLE_OUT_OF_MEMORY) return odp_fail_memory(err);
    if (code != CURLE_OK) return odp_fail(err, ODP_ERROR, "libcurl: %s", curl_easy_strerror(code));
    return curl_multi_add_handle(transfer->multi, transfer->easy) == CURLM_OK ? ODP_OK : odp_fail_memory(err);
}

odp_status odp_transfer_open(odp_http *http, const odp_request *request, const odp_credentials *credentials,
                             odp_buf *body, odp_transfer **transfer, odp_error *err)
{
    if (!(*transfer = odp_alloc(sizeof **transfer))) return odp_fail_memory(err);
    **transfer = (odp_transfer){.http = http, .body = body, .stage = ODP_STAGE_LOGON};
    odp_secret_note_sent(credentials->value, credentials->user, credentials->password, &(*transfer)->secrets);
    odp_status rc = odp_buf_check(&(*transfer)->secrets, err);
    if (rc == ODP_OK) rc = prepare(*transfer, request, credentials, err);
    if (rc == ODP_OK) return ODP_OK;
    odp_transfer_close(*transfer);
    *transfer = NULL;
    return rc;
}

void odp_transfer_close(odp_transfer *transfer)
{
    if (!transfer) return;
    if (transfer->trace.hooks) {
        const char *outcome = transfer->is_complete ? "complete" : "left";
        odp_trace_end(&transfer->trace, transfer->easy,
                      transfer->result ? curl_easy_strerror(transfer->result) : outcome);
    }
    if (transfer->multi && transfer->easy) curl_multi_remove_handle(transfer->multi, transfer->easy);
    curl_easy_cleanup(transfer->easy);
    curl_multi_cleanup(transfer->multi);
    curl_slist_free_all(transfer->headers);
    odp_gunzip_free(transfer->gunzip);
    odp_buf_free(&transfer->secrets);
    odp_free(transfer);
}

void odp_transfer_redact(const odp_transfer *transfer, char *text, size_t size)
{
    odp_secret_redact(&transfer->secrets, text, size);
}

static odp_status explain_result(odp_transfer *transfer, odp_error *err)
{
    if (transfer->result == CURLE_OUT_OF_MEMORY || transfer->body->failed) return odp_fail_memory(err);
    odp_mishap mishap = {transfer->http->settings, transfer->http->route, transfer->easy, transfer->result,
                         *transfer->detail ? transfer->detail : curl_easy_strerror(transfer->result)};
    return odp_network_explain(&mishap, &transfer->stage, err);
}

static bool reply_has_begun(const odp_transfer *transfer)
{
    int status = odp_transfer_status(transfer);
    return status && (!is_challenge(status) || transfer->body->size);
}

static odp_status fail_silent(const odp_transfer *transfer, int64_t limit_ms, odp_error *err)
{
    const odp_settings *settings = transfer->http->settings;
    bool has_begun = reply_has_begun(transfer);
    char limit[ODP_DURATION_TEXT_BYTES];
    odp_error_set(err, ODP_LATER, "%s %s %s", transfer->http->route->address->origin,
                  has_begun ? "stalled in its reply for" : "did not answer within",
                  odp_duration_format(limit_ms, limit));
    odp_hint(err, "try again later, or raise %s%sTIMEOUT", settings->prefix, has_begun ? "STALL_" : "");
    err->cause = ODP_CAUSE_TRANSIENT;
    return ODP_LATER;
}

static odp_status check_multi(CURLMcode code, odp_error *err)
{
    if (code == CURLM_OUT_OF_MEMORY) return odp_fail_memory(err);
    return code == CURLM_OK ? ODP_OK : odp_fail(err, ODP_ERROR, "libcurl: %s", curl_multi_strerror(code));
}

static odp_status take_from_socket(odp_transfer *transfer, odp_error *err)
{
    uint64_t received_before = transfer->received;
    if (transfer->is_paused) {
        /* Take all that libcurl held back, the rest of one read: pausing again would have it copied again. */
        transfer->is_paused = false;
        transfer->pause_at = UINT64_MAX;
        transfer->result = curl_easy_pause(transfer->easy, CURLPAUSE_CONT);
        if (transfer->result != CURLE_OK || transfer->received > received_before) return ODP_OK;
    }
    transfer->pause_at = received_before + ENOUGH_BYTES;
    int count;
    ODP_TRY(check_multi(curl_multi_perform(transfer->multi, &count), err));
    const CURLMsg *message = curl_multi_info_read(transfer->multi, &count);
    if (message) {
        transfer->result = message->data.result;
        transfer->is_received = transfer->result == CURLE_OK;
    }
    return ODP_OK;
}

/* Also after the connection has failed, since what came before may be a logon page, which must not be retried. */
static void unpack(odp_transfer *transfer)
{
    if (!transfer->gunzip) return;
    size_t size_before = transfer->body->size;
    odp_status rc = odp_gunzip_read(transfer->gunzip, UNPACKED_BYTES, transfer->body);
    bool is_cut =
        transfer->is_received && transfer->body->size == size_before && !odp_gunzip_is_whole(transfer->gunzip);
    if (transfer->result != CURLE_OK || (rc == ODP_OK && !is_cut)) return;
    transfer->result = rc == ODP_NOMEM ? CURLE_OUT_OF_MEMORY : CURLE_BAD_CONTENT_ENCODING;
    snprintf(transfer->detail, sizeof transfer->detail, "its gzip data is damaged or incomplete");
}

static odp_status advance(odp_transfer *transfer, odp_error *err)
{
    size_t size_before = transfer->body->size;
    unpack(transfer);
    if (transfer->body->size == size_before && !transfer->is_received && transfer->result == CURLE_OK) {
        ODP_TRY(take_from_socket(transfer, err));
        unpack(transfer);
    }
    transfer->is_complete = transfer->is_received && transfer->result == CURLE_OK &&
                            (!transfer->gunzip || odp_gunzip_is_whole(transfer->gunzip));
    return ODP_OK;
}

/* Only time spent in here counts as silence, so a slow reader never looks like a stalled server. */
odp_status odp_transfer_read(odp_transfer *transfer, odp_error *err)
{
    const odp_settings *settings = transfer->http->settings;
    size_t size_before = transfer->body->size;
    int64_t since_ms = odp_clock_steady_ms();
    bool has_begun = reply_has_begun(transfer);
    for (;;) {
        ODP_TRY(odp_cancel_check(&transfer->http->cancel, err));
        ODP_TRY(advance(transfer, err));
        if (transfer->result != CURLE_OK) return explain_result(transfer, err);
        if (transfer->is_complete || transfer->body->size > size_before) return ODP_OK;
        if (!has_begun && reply_has_begun(transfer)) {
            has_begun = true;
            since_ms = odp_clock_steady_ms();
        }
        int64_t limit_ms = has_begun ? settings->stall_timeout_ms : settings->timeout_ms;
        if (odp_clock_steady_ms() - since_ms >= limit_ms) return fail_silent(transfer, limit_ms, err);
        ODP_TRY(check_multi(curl_multi_poll(transfer->multi, NULL, 0, POLL_MS, NULL), err));
    }
}

odp_status odp_transfer_read_to(odp_transfer *transfer, size_t size, odp_error *err)
{
    while (transfer->body->size < size && !transfer->is_complete) ODP_TRY(odp_transfer_read(transfer, err));
    return ODP_OK;
}

odp_stage odp_transfer_stage(const odp_transfer *transfer)
{
    return transfer->stage;
}

bool odp_transfer_is_complete(const odp_transfer *transfer)
{
    return transfer->is_complete;
}

int odp_transfer_status(const odp_transfer *transfer)
{
    long status = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    return status < 200 ? 0 : (int)status;
}

const char *odp_transfer_header(const odp_transfer *transfer, const char *name, int index)
{
    struct curl_header *header;
    CURLHcode code = curl_easy_header(transfer->easy, name, (size_t)index, CURLH_HEADER, -1, &header);
    return code == CURLHE_OK ? header->value : NULL;
}

int64_t odp_transfer_retry_after_ms(const odp_transfer *transfer)
{
    curl_off_t seconds = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_RETRY_AFTER, &seconds);
    return seconds <= 0 ? 0 : (seconds < INT_MAX ? seconds : INT_MAX) * 1000;
}

int64_t odp_transfer_date_ms(const odp_transfer *transfer)
{
    const char *date = odp_transfer_header(transfer, "Date", 0);
    int64_t seconds = date ? curl_getdate(date, NULL) : 0;
    return seconds > 0 && seconds < INT64_MAX / 2000 ? seconds * 1000 : 0;
}
