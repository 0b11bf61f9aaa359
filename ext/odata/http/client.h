/* client.h - a logged-on conversation with one SAP system. One thread uses it at a time, for any number of open pages.
 *
 * A client and its clones share the secret, the OAuth token and a refusal. Until a logon has succeeded only one of
 * their requests is under way, so a wrong password is sent once; config/refusals.h carries that over to other clients
 * and processes. Keep one client per system for as long as the SQLite connection lives, also after it has failed: not
 * every refusal can be remembered in the user's folder. */
#pragma once

#include "core/error.h"
#include "odata/config/hooks.h"

typedef struct odp_client odp_client;

/* Who reads. A subscription belongs to these three, so a mirror records them. No text is NULL. */
typedef struct odp_identity {
    const char *origin; /* scheme, lower-case host, and the port unless it is the default */
    const char *client;
    const char *user;
} odp_identity;

/* Reads the settings of the named system (NULL is "default") and its secrets, and sends nothing.
 * On failure *client is NULL. */
odp_status odp_client_open(const char *system, odp_cancel cancel, odp_client **client, odp_error *err);
/* The same for a program that can log and ask. */
odp_status odp_client_open_with(const char *system, odp_cancel cancel, odp_hooks hooks, odp_client **client,
                                odp_error *err);
/* For another thread, with connections of its own. Any thread may call it, and the two may close in any order. */
odp_status odp_client_clone(const odp_client *client, odp_cancel cancel, odp_client **clone, odp_error *err);
/* For each round of a schedule, as the password may have expired: one request goes first again. A refusal stays. */
void odp_client_doubt_logon(odp_client *client);
/* From any thread: while it is set, whatever the client is waiting for ends with ODP_INTERRUPTED. */
void odp_client_break_off(odp_client *client, bool is_broken_off);
void odp_client_close(odp_client *client); /* accepts NULL */

const odp_identity *odp_client_identity(const odp_client *client);
/* SAP's clock in ms since 1970, from the Date of the last reply and the time since; our own before any reply. */
int64_t odp_client_server_time_ms(const odp_client *client);

/* Call it after the `failures`-th failure in a row, which *err describes. If the cause is worth another try and the
 * system's retries are not used up, it waits (with back-off, or as Retry-After says) and returns ODP_OK.
 * Otherwise it returns the status of *err. Worth a try: TRANSIENT, CANNOT_OPEN, PAGE_GONE, and DUMP once. */
odp_status odp_client_back_off(odp_client *client, int failures, odp_error *err);
