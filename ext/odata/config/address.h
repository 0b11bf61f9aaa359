/* address.h - takes apart an address as people paste it. */
#pragma once

#include "core/error.h"
#include "core/memory.h"

/* No text is NULL. */
typedef struct odp_address {
    const char *origin; /* scheme, lower-case host, and the port unless it is the default */
    const char *host;
    const char *target; /* path and query as pasted, from the first slash */
    bool is_tls;
    bool is_loopback;
} odp_address;

/* Without a scheme it is https. Messages call the address `label`, and never repeat it.
 * Every use of libcurl begins with an address, so this starts it. */
odp_status odp_address_parse(const char *text, const char *label, odp_arena *arena, odp_address *address,
                             odp_error *err);
/* Whether it has user:password@, or SAP's way of putting a password in the query. */
bool odp_address_holds_logon(const char *text);

/* These return empty text if there is none, and NULL if out of memory. */
const char *odp_address_option(const odp_address *address, const char *name, odp_arena *arena);
/* The path of the OData service that the address leads into, as plain text. */
const char *odp_address_service(const odp_address *address, odp_arena *arena);
