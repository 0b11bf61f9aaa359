/* systems.h - the SAP systems of one SQLite connection or one handle of the C API: the secrets that the program has
 * given, and the clients. All clients of a system share one logon, and so a refusal. Safe on any thread. */
#pragma once

#include "odata/http/client.h"

typedef struct odp_systems odp_systems;

odp_systems *odp_systems_new(void);          /* NULL if out of memory */
void odp_systems_free(odp_systems *systems); /* accepts NULL */

/* One client for each system and each context of a `cancel`. It lives as long as `systems`. */
odp_status odp_systems_client(odp_systems *systems, const char *system, odp_cancel cancel, odp_client **client,
                              odp_error *err);
/* Gives later clients a secret, ahead of the environment's and of any command. An empty one is taken back. No message
 * repeats an argument, since the caller may have mixed them up. */
odp_status odp_systems_give_secret(odp_systems *systems, const char *system, const char *name, const char *secret,
                                   odp_error *err);
/* odp_client_doubt_logon for all. */
void odp_systems_doubt_logons(odp_systems *systems);
