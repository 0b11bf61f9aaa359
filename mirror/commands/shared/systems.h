/* systems.h - one client for each system that a command works with. So connections are reused, and a logon that has
 * been refused is never tried again. */
#pragma once

#include "commands/command.h"
#include "core/memory.h"
#include "odata/http/client.h"

/* The one way for a command to open a client: it follows --trace, may prompt on a terminal, and stops on Ctrl-C. */
odp_status cli_client_open(const cli_call *call, const char *system, odp_client **client, odp_error *err);
odp_hooks cli_hooks(const cli_call *call);

/* Start with `call` set and the rest zeroed. */
typedef struct cli_systems {
    const cli_call *call;
    struct cli_system *first;
} cli_systems;

/* The list owns the client. */
odp_status cli_systems_client(cli_systems *systems, const char *name, odp_client **client, odp_error *err);
/* The same for one thread's list, whose clients are clones of those in `shared`. The caller guards `shared`. */
odp_status cli_systems_clone(cli_systems *systems, cli_systems *shared, odp_cancel cancel, const char *name,
                             odp_client **client, odp_error *err);
void cli_systems_doubt_logons(cli_systems *systems);
void cli_systems_close(cli_systems *systems);
