#include "odata/http/systems.h"

#include "core/os/thread.h"
#include "odata/http/probe.h"

typedef struct open_client {
    struct open_client *next;
    const struct known_system *system;
    int secrets_version;
    const void *user;
    odp_client *client;
} open_client;

typedef struct known_system {
    struct known_system *next;
    json_t *secrets;
    int secrets_version; /* clients of earlier ones stay open for the scans that use them */
    char name[];
} known_system;

struct odp_systems {
    odp_monitor *monitor;
    known_system *known;
    open_client *clients;
};

odp_systems *odp_systems_new(void)
{
    odp_systems *systems = odp_alloc(sizeof *systems);
    if (systems && (systems->monitor = odp_monitor_new())) return systems;
    odp_free(systems);
    return NULL;
}

void odp_systems_free(odp_systems *systems)
{
    if (!systems) return;
    for (open_client *open; (open = systems->clients); odp_free(open)) {
        systems->clients = open->next;
        odp_client_close(open->client);
    }
    for (known_system *system; (system = systems->known); odp_free(system)) {
        systems->known = system->next;
        json_decref(system->secrets);
    }
    odp_monitor_free(systems->monitor);
    odp_free(systems);
}

static odp_status find_system(odp_systems *systems, const char *name, known_system **system, odp_error *err)
{
    for (*system = systems->known; *system; *system = (*system)->next)
        if (odp_same_name((*system)->name, name)) return ODP_OK;
    ODP_TRY(odp_system_name_check(name, err));
    size_t size = strlen(name) + 1;
    if (!(*system = odp_alloc(sizeof **system + size))) return odp_fail_memory(err);
    memcpy((*system)->name, name, size);
    (*system)->next = systems->known;
    systems->known = *system;
    return ODP_OK;
}

static odp_label label_secret(const char *name)
{
    (void)name;
    return (odp_label){"the secret from odp_secret"};
}

static odp_status find_client(odp_systems *systems, const char *name, odp_cancel cancel, odp_client **client,
                              odp_error *err)
{
    known_system *system;
    const odp_client *sibling = NULL;
    ODP_TRY(find_system(systems, name, &system, err));
    for (const open_client *open = systems->clients; open; open = open->next) {
        if (open->system != system || open->secrets_version != system->secrets_version) continue;
        sibling = open->client;
        if (open->user != cancel.context) continue;
        *client = open->client;
        return ODP_OK;
    }
    open_client *open = odp_alloc(sizeof *open);
    if (!open) return odp_fail_memory(err);
    odp_given given = {system->secrets, label_secret};
    odp_status rc = sibling ? odp_client_clone(sibling, cancel, client, err)
                            : odp_probe_open(name, &given, cancel, (odp_hooks){0}, client, err);
    *open = (open_client){systems->clients, system, system->secrets_version, cancel.context, *client};
    if (rc == ODP_OK)
        systems->clients = open;
    else
        odp_free(open);
    return rc;
}

odp_status odp_systems_client(odp_systems *systems, const char *system, odp_cancel cancel, odp_client **client,
                              odp_error *err)
{
    *client = NULL;
    odp_monitor_enter(systems->monitor);
    odp_status rc = find_client(systems, system, cancel, client, err);
    odp_monitor_leave(systems->monitor);
    return rc;
}

/* The same secret again keeps its clients, which may know of a refusal that the user's folder does not. */
static odp_status keep_secret(known_system *system, const char *name, const char *secret, odp_error *err)
{
    const char *old = json_string_value(json_object_get(system->secrets, name));
    if (strcmp(old ? old : "", secret) == 0) return ODP_OK;
    if (!system->secrets) system->secrets = json_object();
    if (!*secret)
        json_object_del(system->secrets, name);
    else if (json_object_set_new(system->secrets, name, json_string_nocheck(secret)) != 0)
        return odp_fail_memory(err);
    system->secrets_version++;
    return ODP_OK;
}

odp_status odp_systems_give_secret(odp_systems *systems, const char *system, const char *name, const char *secret,
                                   odp_error *err)
{
    const odp_setting *setting = name ? odp_setting_find(name) : NULL;
    if (!setting || setting->kind != ODP_SETTING_SECRET)
        return odp_fail_hint(err, ODP_USAGE,
                             "all other settings come from odp-mirror connect or from the ODP_ variables",
                             "a secret is one of password, token, oauth_secret, key_password and proxy_password");
    known_system *known;
    odp_monitor_enter(systems->monitor);
    odp_status rc = find_system(systems, system ? system : "default", &known, err);
    if (rc == ODP_OK) rc = keep_secret(known, setting->name, secret ? secret : "", err);
    odp_monitor_leave(systems->monitor);
    return rc;
}

void odp_systems_doubt_logons(odp_systems *systems)
{
    odp_monitor_enter(systems->monitor);
    for (const open_client *open = systems->clients; open; open = open->next) odp_client_doubt_logon(open->client);
    odp_monitor_leave(systems->monitor);
}
