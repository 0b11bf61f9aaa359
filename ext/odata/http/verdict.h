/* verdict.h - what a server made of the credentials of one request. */
#pragma once

typedef enum odp_verdict {
    ODP_VERDICT_NONE, /* they did not reach whoever judges them */
    ODP_VERDICT_PASSED,
    ODP_VERDICT_REFUSED,
    ODP_VERDICT_REDIRECTED,
    ODP_VERDICT_BARRED, /* the proxy refused its own logon, or TLS the client certificate */
} odp_verdict;
