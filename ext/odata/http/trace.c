#include "odata/http/trace.h"

#include <stdarg.h>

#include "core/os/clock.h"
#include "core/sqlite.h"

static const char *const shown[] = {"GET ",
                                    "POST ",
                                    "CONNECT ",
                                    "HTTP/",
                                    "Host:",
                                    "Accept:",
                                    "Accept-Encoding:",
                                    "Prefer:",
                                    "Preference-Applied:",
                                    "Content-Type:",
                                    "Content-Length:",
                                    "Content-Encoding:",
                                    "Transfer-Encoding:",
                                    "Connection:",
                                    "Date:",
                                    "Server:",
                                    "Via:",
                                    "Retry-After:",
                                    "DataServiceVersion:",
                                    "MaxDataServiceVersion:",
                                    "sap-err-id:",
                                    "sap-perf-fesrec:",
                                    "sap-processing-info:"};
/* That these were there is worth knowing. */
static const char *const named[] = {
    "Authorization:", "Proxy-Authorization:", "WWW-Authenticate:", "Proxy-Authenticate:",
    "Cookie:",        "Set-Cookie:",          "X-CSRF-Token:",     "Location:"};

/* Any other option may hold a row's key: $filter in a read by ranges, and whatever SAP has put into a link. */
static const char *const harmless[] = {"$select=", "$orderby=",    "$top=",       "$skip=",       "$inlinecount=",
                                       "$format=", "!deltatoken=", "sap-client=", "sap-language="};

ODP_PRINTF(2, 3) static void say(const odp_trace *trace, const char *format, ...)
{
    char line[8192];
    int start = snprintf(line, sizeof line, "#%d ", trace->number);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + start, sizeof line - (size_t)start, format, arguments);
    va_end(arguments);
    odp_blank_controls(line);
    trace->hooks->trace(line);
}

static const char *find_start(const char *line, size_t size, const char *const *starts, int count)
{
    for (int i = 0; i < count; i++)
        if (strlen(starts[i]) <= size && sqlite3_strnicmp(line, starts[i], (int)strlen(starts[i])) == 0)
            return starts[i];
    return NULL;
}

static void say_private_request(const odp_trace *trace, const char *line, size_t size)
{
    odp_buf text = {0};
    for (size_t start = 0, end; start < size; start = end) {
        for (end = start + 1; end < size && !strchr("?& ", line[end]);) end++;
        bool is_option = line[start] == '?' || line[start] == '&';
        const char *equals = memchr(line + start, '=', end - start);
        bool hides =
            is_option && equals && !find_start(line + start + 1, end - start - 1, harmless, ODP_COUNT(harmless));
        odp_buf_add(&text, line + start, (size_t)((hides ? equals : line + end) - line) - start);
        if (hides) odp_buf_puts(&text, "=[removed]");
    }
    say(trace, "> %s", odp_buf_text(&text));
    odp_buf_free(&text);
}

int odp_trace_headers(CURL *easy, curl_infotype kind, char *bytes, size_t size, void *context)
{
    (void)easy;
    if (kind != CURLINFO_HEADER_IN && kind != CURLINFO_HEADER_OUT) return 0;
    char direction = kind == CURLINFO_HEADER_OUT ? '>' : '<';
    for (size_t start = 0, end; start < size; start = end + 1) {
        for (end = start; end < size && bytes[end] != '\r' && bytes[end] != '\n';) end++;
        const char *name = find_start(bytes + start, end - start, named, ODP_COUNT(named));
        if (name) say(context, "%c %s [removed]", direction, name);
        if (end - start > 4 && memcmp(bytes + start, "GET ", 4) == 0 && ((const odp_trace *)context)->is_private)
            say_private_request(context, bytes + start, end - start);
        else if (find_start(bytes + start, end - start, shown, ODP_COUNT(shown)))
            say(context, "%c %.*s", direction, (int)(end - start), bytes + start);
    }
    return 0;
}

static long long amount(CURL *easy, CURLINFO what)
{
    curl_off_t value = 0;
    curl_easy_getinfo(easy, what, &value);
    return value;
}

void odp_trace_end(const odp_trace *trace, CURL *easy, const char *outcome)
{
    say(trace, "%s after %lld ms and %lld bytes (name at %lld ms, connection %lld, TLS %lld, first byte %lld)", outcome,
        (long long)(odp_clock_steady_ms() - trace->started_ms), amount(easy, CURLINFO_SIZE_DOWNLOAD_T),
        amount(easy, CURLINFO_NAMELOOKUP_TIME_T) / 1000, amount(easy, CURLINFO_CONNECT_TIME_T) / 1000,
        amount(easy, CURLINFO_APPCONNECT_TIME_T) / 1000, amount(easy, CURLINFO_STARTTRANSFER_TIME_T) / 1000);
}
