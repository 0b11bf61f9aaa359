#include "commands/shared/checkup.h"

#include <stdarg.h>
#include <stdio.h>

#include "commands/shared/systems.h"
#include "ui/remedies.h"

void cli_checkup_pass(cli_checkup *checkup, const char *step, const char *format, ...)
{
    char finding[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding, sizeof finding, format, arguments);
    va_end(arguments);
    checkup->hear(checkup->context, step, CLI_PASSED, finding, "");
}

void cli_checkup_warn(cli_checkup *checkup, const char *step, const odp_error *err)
{
    checkup->hear(checkup->context, step, CLI_WARNING, err->message, cli_hint_for(err).text);
}

odp_status cli_checkup_fail(cli_checkup *checkup, const char *step, const odp_error *err)
{
    if (checkup->status == ODP_OK) checkup->status = err->status;
    checkup->hear(checkup->context, step, CLI_FAILED, err->message, cli_hint_for(err).text);
    return err->status;
}

static const char *const step_names[] = {[ODP_STAGE_LOOKUP] = "name lookup",
                                         [ODP_STAGE_PROXY] = "proxy",
                                         [ODP_STAGE_CONNECTION] = "connection",
                                         [ODP_STAGE_TLS] = "TLS",
                                         [ODP_STAGE_KEY] = "TLS",
                                         [ODP_STAGE_LOGON] = "logon"};

static void pass_settings(cli_checkup *checkup, const odp_settings *settings)
{
    cli_checkup_pass(checkup, "settings", "system %s at %s (from %s), logon %s", settings->system,
                     settings->address.origin, odp_setting_label(settings, "url").text,
                     odp_logon_names[settings->logon_kind]);
}

/* One request passes through all of these, so where it stopped shows which of them work. */
static void pass_network(cli_checkup *checkup, const odp_route *route, odp_stage reached)
{
    const odp_address *address = route->address;
    if (reached > ODP_STAGE_LOOKUP)
        cli_checkup_pass(checkup, step_names[ODP_STAGE_LOOKUP], "%s was found",
                         *route->proxy ? "the proxy" : address->host);
    if (reached > ODP_STAGE_PROXY)
        cli_checkup_pass(checkup, step_names[ODP_STAGE_PROXY], "%s",
                         *route->proxy ? route->proxy_shown : "none is used");
    if (reached > ODP_STAGE_CONNECTION)
        cli_checkup_pass(checkup, step_names[ODP_STAGE_CONNECTION], "%s was reached", address->origin);
    if (reached > ODP_STAGE_KEY)
        cli_checkup_pass(checkup, step_names[ODP_STAGE_TLS], "%s",
                         address->is_tls ? "its certificate is trusted" : "not used: the address is plain HTTP");
}

static odp_status check_client(cli_checkup *checkup, const odp_settings *settings, const char *used, odp_error *err)
{
    const char *wanted = settings->client;
    if (*wanted && *used && strcmp(wanted, used) != 0) {
        odp_error_set(err, ODP_ERROR, "client %s was asked for, but SAP logged on to client %s", wanted, used);
        odp_hint(err, "ask whether the service (SICF) or a proxy before it fixes the client");
        return cli_checkup_fail(checkup, "client", err);
    }
    if (*wanted) {
        cli_checkup_pass(checkup, "client", "%s%s", wanted, *used ? ", as SAP confirms" : "");
        return ODP_OK;
    }
    odp_error_set(err, ODP_OK, "no client is set, so SAP uses its default%s%s", *used ? ", " : "", used);
    odp_hint(err, "name it, so that it cannot change: odp-mirror connect %s --client %s", settings->system,
             *used ? used : "NNN");
    cli_checkup_warn(checkup, "client", err);
    return ODP_OK;
}

/* Any web server can say 403 or 404, so the logon counts only if Gateway itself did, or a pasted service answers. */
static odp_status try_past_catalog(odp_client *client, odp_probe *probe, odp_error *err)
{
    if (probe->is_odata) return ODP_OK;
    odp_arena arena = {0};
    const char *service = odp_address_service(&odp_probe_profile(client)->settings.address, &arena);
    odp_status rc = service ? err->status : odp_fail_memory(err);
    if (service && *service) {
        rc = odp_probe_send(client, service, probe, err);
    } else if (service) {
        odp_context(err, "the logon cannot be tested, as the catalog does not answer");
        odp_hint(err,
                 "check the host and port; if the catalog is closed, give the whole address of a service as the URL");
    }
    odp_arena_free(&arena);
    return rc;
}

odp_status cli_checkup_system(cli_checkup *checkup, const cli_call *call, const char *system, const json_t *given,
                              odp_client **client, odp_error *err)
{
    odp_given flags = {given, cli_setting_flag};
    odp_hooks hooks = cli_hooks(call);
    hooks.retests_logon = true;
    odp_status rc = odp_probe_open(system, &flags, *call->cancel, hooks, client, err);
    if (rc != ODP_OK) return cli_checkup_fail(checkup, "settings", err);
    const odp_profile *profile = odp_probe_profile(*client);
    pass_settings(checkup, &profile->settings);

    odp_probe probe;
    odp_error closed = {0};
    rc = odp_probe_send(*client, NULL, &probe, err);
    bool is_denied = probe.http_status == 403 || probe.http_status == 404;
    if (rc == ODP_ERROR && (is_denied || (probe.is_odata && probe.http_status != 200))) {
        closed = *err;
        rc = try_past_catalog(*client, &probe, err);
    }
    if (rc == ODP_INTERRUPTED) return rc;
    if (probe.lacks_token) return cli_checkup_fail(checkup, "OAuth token", err);
    pass_network(checkup, &profile->gateway, probe.stage);
    if (rc != ODP_OK) return cli_checkup_fail(checkup, step_names[probe.stage], err);
    const char *user = odp_client_identity(*client)->user;
    cli_checkup_pass(checkup, "logon", "%s%s%s", user, *user ? " was " : "",
                     profile->settings.logon_kind == ODP_LOGON_NONE ? "not asked for" : "accepted");
    ODP_TRY(check_client(checkup, &profile->settings, probe.client, err));
    if (closed.status == ODP_OK) {
        cli_checkup_pass(checkup, "catalog", "open");
        return ODP_OK;
    }
    odp_context(&closed, "the catalog %s", is_denied ? "is closed" : "fails");
    odp_hint(&closed,
             "sources work by name without it; to search them, ask for access to /IWFND/CATALOGSERVICE, version 2");
    cli_checkup_warn(checkup, "catalog", &closed);
    return ODP_OK;
}
