/* profile.h - all that requests to a system need from this machine: settings, secrets, routes and trust. */
#pragma once

#include <stdatomic.h>

#include "odata/config/hooks.h"
#include "odata/config/route.h"

typedef struct odp_profile {
    odp_settings settings;
    odp_hooks hooks;
    odp_route gateway;
    odp_route issuer;    /* of OAuth tokens */
    odp_buf authorities; /* PEM; empty for libcurl's own choice */
    atomic_int request_count;
} odp_profile;

/* Sends nothing, but may run the user's commands and prompt. Free the profile also after a failure. */
odp_status odp_profile_load(const char *system, const odp_given *given, odp_hooks hooks, odp_cancel cancel,
                            odp_profile *profile, odp_error *err);
void odp_profile_free(odp_profile *profile);
