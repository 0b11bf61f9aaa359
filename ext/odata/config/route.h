/* route.h - how an address is reached: directly, or through which proxy. */
#pragma once

#include "odata/config/settings.h"

typedef struct odp_route {
    const odp_address *address;
    const char *proxy;       /* empty for none; one from the usual variables may hold a logon */
    const char *proxy_shown; /* without that */
    bool is_from_platform;   /* the proxy is the one in Windows' settings */
} odp_route;

/* Fails if the system's credentials would leave this machine unencrypted without its leave.
 * The texts lie in the settings' arena. */
odp_status odp_route_choose(odp_settings *settings, const odp_address *address, odp_route *route, odp_error *err);
/* Whether a list as in no_proxy names the host: by itself, by a domain, by an IPv4 network or with a star. */
bool odp_route_is_exempt(const char *host, const char *list);
