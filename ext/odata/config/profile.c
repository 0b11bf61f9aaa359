#include "odata/config/profile.h"

#include <curl/curl.h>

#include "core/os/config.h"
#include "core/os/environment.h"
#include "core/os/file.h"
#include "core/os/internet.h"
#include "odata/config/secret.h"

static odp_status add_authorities(const char *path, const char *label, odp_buf *authorities, odp_error *err)
{
    size_t start = authorities->size;
    if (odp_config_read(path, authorities, err) != ODP_OK) return odp_context(err, "%s", label);
    odp_buf_byte(authorities, '\n');
    ODP_TRY(odp_buf_check(authorities, err));
    if (strstr(odp_buf_text(authorities) + start, "CERTIFICATE-----")) return ODP_OK;
    return odp_fail_hint(err, ODP_USAGE, "export it as Base-64, or convert it: openssl x509 -inform der -in FILE",
                         "%s: %s holds no certificate in PEM form", label, path);
}

static odp_status add_bundle_of_libcurl(odp_buf *authorities, odp_error *err)
{
    CURL *easy = curl_easy_init();
    if (!easy) return odp_fail_memory(err);
    char *path = NULL;
    curl_easy_getinfo(easy, CURLINFO_CAINFO, &path);
    odp_status rc =
        path && odp_file_size(path) > 0 ? add_authorities(path, "the system's trust store", authorities, err) : ODP_OK;
    curl_easy_cleanup(easy);
    return rc;
}

/* libcurl takes a private file in place of the system's, so the two are joined. */
static odp_status load_authorities(odp_profile *profile, odp_error *err)
{
    odp_settings *settings = &profile->settings;
    const char *store = odp_environment_get("SSL_CERT_FILE", &settings->arena);
    if (settings->arena.failed) return odp_fail_memory(err);
    if (store) ODP_TRY(add_authorities(store, "SSL_CERT_FILE", &profile->authorities, err));
    if (!store && (*settings->ca_file || !odp_internet_verifies_servers()))
        odp_internet_add_authorities(&profile->authorities);
    if (!*settings->ca_file) return odp_buf_check(&profile->authorities, err);
    if (!store) ODP_TRY(add_bundle_of_libcurl(&profile->authorities, err));
    return add_authorities(settings->ca_file, odp_setting_label(settings, "ca_file").text, &profile->authorities, err);
}

static odp_status check_file(const odp_settings *settings, const char *name, const char *path, odp_error *err)
{
    if (!*path || odp_file_size(path) >= 0) return ODP_OK;
    return odp_fail(err, ODP_USAGE, "%s: there is no file %s", odp_setting_label(settings, name).text, path);
}

odp_status odp_profile_load(const char *system, const odp_given *given, odp_hooks hooks, odp_cancel cancel,
                            odp_profile *profile, odp_error *err)
{
    odp_settings *settings = &profile->settings;
    *profile = (odp_profile){.hooks = hooks};
    ODP_TRY(odp_settings_load(system, given, settings, err));
    if (settings->logon_kind == ODP_LOGON_NEGOTIATE &&
        !(curl_version_info(CURLVERSION_NOW)->features & CURL_VERSION_SPNEGO))
        return odp_fail_hint(err, ODP_USAGE, "choose another kind of logon",
                             "this libcurl was built without Negotiate");
    ODP_TRY(odp_route_choose(settings, &settings->address, &profile->gateway, err));
    profile->issuer = profile->gateway;
    if (settings->logon_kind == ODP_LOGON_OAUTH)
        ODP_TRY(odp_route_choose(settings, &settings->oauth_address, &profile->issuer, err));
    bool uses_proxy = *profile->gateway.proxy || *profile->issuer.proxy;
    if (settings->address.is_tls || profile->issuer.address->is_tls || uses_proxy)
        ODP_TRY(load_authorities(profile, err));
    ODP_TRY(check_file(settings, "certificate_file", settings->certificate_file, err));
    ODP_TRY(check_file(settings, "key_file", settings->key_file, err));
    return odp_secrets_fetch(settings, uses_proxy, &hooks, cancel, err);
}

void odp_profile_free(odp_profile *profile)
{
    odp_settings_free(&profile->settings);
    odp_buf_free(&profile->authorities);
}
