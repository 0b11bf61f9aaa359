#include "commands/shared/systems.h"

#include <string.h>

#include "core/os/prompt.h"
#include "odata/config/settings.h"
#include "ui/print.h"

struct cli_system {
    struct cli_system *next;
    odp_client *client;
    char name[];
};

odp_hooks cli_hooks(const cli_call *call)
{
    return (odp_hooks){.trace = cli_given(call, "trace") ? cli_trace : NULL,
                       .prompt = odp_prompt_secret,
                       .skips_vault = strcmp(call->command->name, "connect") == 0 && cli_given(call, "remember")};
}

odp_status cli_client_open(const cli_call *call, const char *system, odp_client **client, odp_error *err)
{
    return odp_client_open_with(system, *call->cancel, cli_hooks(call), client, err);
}

static odp_client *find(const cli_systems *systems, const char *name)
{
    const struct cli_system *system = systems->first;
    while (system && !odp_same_name(system->name, name)) system = system->next;
    return system ? system->client : NULL;
}

static odp_status keep(cli_systems *systems, const char *name, odp_client **client, odp_error *err)
{
    size_t size = strlen(name) + 1;
    struct cli_system *system = odp_alloc(sizeof *system + size);
    if (!system) {
        odp_client_close(*client);
        *client = NULL;
        return odp_fail_memory(err);
    }
    memcpy(system->name, name, size);
    system->client = *client;
    system->next = systems->first;
    systems->first = system;
    return ODP_OK;
}

odp_status cli_systems_client(cli_systems *systems, const char *name, odp_client **client, odp_error *err)
{
    if ((*client = find(systems, name))) return ODP_OK;
    ODP_TRY(cli_client_open(systems->call, name, client, err));
    return keep(systems, name, client, err);
}

odp_status cli_systems_clone(cli_systems *systems, cli_systems *shared, odp_cancel cancel, const char *name,
                             odp_client **client, odp_error *err)
{
    odp_client *original;
    if ((*client = find(systems, name))) return ODP_OK;
    ODP_TRY(cli_systems_client(shared, name, &original, err));
    ODP_TRY(odp_client_clone(original, cancel, client, err));
    return keep(systems, name, client, err);
}

void cli_systems_doubt_logons(cli_systems *systems)
{
    for (struct cli_system *system = systems->first; system; system = system->next)
        odp_client_doubt_logon(system->client);
}

void cli_systems_close(cli_systems *systems)
{
    while (systems->first) {
        struct cli_system *system = systems->first;
        systems->first = system->next;
        odp_client_close(system->client);
        odp_free(system);
    }
}
