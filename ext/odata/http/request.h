/* request.h - the client as the rest of odata/ uses it. */
#pragma once

#include "odata/http/client.h"
#include "odata/http/http.h"

/* Sends the request once, and succeeds when a reply of HTTP 200 that is no logon page has begun to fill `body`.
 * On failure *transfer is NULL. After one refused logon it fails without sending. */
odp_status odp_client_send(odp_client *client, const odp_request *request, odp_buf *body, odp_transfer **transfer,
                           odp_error *err);
