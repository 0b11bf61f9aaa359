/* network.h - says why libcurl could not complete a request, and what may mend that. */
#pragma once

#include <curl/curl.h>

#include "odata/config/route.h"
#include "odata/http/stage.h"

typedef struct odp_mishap {
    const odp_settings *settings;
    const odp_route *route;
    CURL *easy;
    CURLcode code;
    const char *detail;
} odp_mishap;

/* Never returns ODP_OK. */
odp_status odp_network_explain(const odp_mishap *mishap, odp_stage *stage, odp_error *err);
odp_status odp_network_fail_proxy_logon(const odp_settings *settings, const odp_route *route, int http_status,
                                        odp_error *err);
odp_status odp_network_fail_certificate(const odp_settings *settings, const odp_route *route, const char *detail,
                                        odp_error *err);
