/* oauth.h - gets an access token for the system's OAuth 2 client credentials. */
#pragma once

#include "odata/config/profile.h"
#include "odata/http/verdict.h"

/* Appends the token. *renew_at_ms is by the steady clock, a while before it expires. *verdict is about the
 * client's secret. */
odp_status odp_oauth_fetch(odp_profile *profile, odp_cancel cancel, odp_buf *token, int64_t *renew_at_ms,
                           odp_verdict *verdict, odp_error *err);
