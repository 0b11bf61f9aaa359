/* trace.h - the lines of a trace for one request. Only what is known to be harmless is shown, and never a body. */
#pragma once

#include <curl/curl.h>

#include "odata/config/hooks.h"

typedef struct odp_trace {
    const odp_hooks *hooks;
    int number;
    int64_t started_ms;
    bool is_private;
} odp_trace;

/* For CURLOPT_DEBUGFUNCTION, with an odp_trace. */
int odp_trace_headers(CURL *easy, curl_infotype kind, char *bytes, size_t size, void *context);
void odp_trace_end(const odp_trace *trace, CURL *easy, const char *outcome);
