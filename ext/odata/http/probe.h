/* probe.h - a client for testing a system: it takes settings that are not saved, and tells how far a request got. */
#pragma once

#include "odata/config/profile.h"
#include "odata/http/client.h"
#include "odata/http/stage.h"

/* `given` is as for odp_settings_load. */
odp_status odp_probe_open(const char *system, const odp_given *given, odp_cancel cancel, odp_hooks hooks,
                          odp_client **client, odp_error *err);
const odp_profile *odp_probe_profile(const odp_client *client);

typedef struct odp_probe {
    odp_stage stage;
    bool lacks_token; /* OAuth failed, so SAP itself was not tried */
    int http_status;  /* or 0 */
    bool is_odata;    /* Gateway itself answered, if only with an error, which it does after the logon */
    char client[4];   /* the one that SAP says it used, or empty */
} odp_probe;

/* One request with no retry, for the start of the catalog, or of $metadata if the root of a service is given. */
odp_status odp_probe_send(odp_client *client, const char *service, odp_probe *probe, odp_error *err);
