#include "odata/config/settings.h"

#include "core/os/environment.h"
#include "core/sqlite.h"
#include "core/units.h"
#include "odata/config/saved.h"

/* The saved layer is NULL if there is none, or it is for another host. */
typedef struct layers {
    const json_t *given;
    const json_t *saved;
} layers;

static int index_of(const char *name)
{
    return (int)(odp_setting_find(name) - odp_setting_table);
}

static const char *text_in(const json_t *layer, const char *name)
{
    return json_string_value(json_object_get(layer, name));
}

/* A file of variables with Windows line ends must not spoil a password, whose blanks are its own. */
static const char *trimmed(const char *text, const odp_setting *setting, odp_arena *arena)
{
    const char *blanks = setting->kind == ODP_SETTING_SECRET ? "\r\n" : " \t\r\n";
    text += strspn(text, blanks);
    size_t size = strlen(text);
    while (size && strchr(blanks, text[size - 1])) size--;
    const char *copy = odp_arena_copy(arena, text, size);
    return copy ? copy : "";
}

/* Empty if it is not set. */
static const char *from_environment(odp_settings *settings, const char *name)
{
    const char *text = odp_environment_get(odp_setting_variable(settings, name).text, &settings->arena);
    return text ? trimmed(text, odp_setting_find(name), &settings->arena) : "";
}

static bool has_lapsed(const odp_settings *settings, const layers *from, const odp_setting *setting)
{
    if (!setting->owner) return false;
    int owner = index_of(setting->owner);
    const char *saved = text_in(from->saved, setting->owner);
    return settings->layers[owner] > ODP_LAYER_SAVED &&
           sqlite3_stricmp(settings->texts[owner], saved ? saved : "") != 0;
}

static void choose(odp_settings *settings, const layers *from, int index)
{
    const odp_setting *setting = &odp_setting_table[index];
    const char *texts[] = {
        [ODP_LAYER_PRESET] = setting->preset,
        [ODP_LAYER_SAVED] = has_lapsed(settings, from, setting) ? NULL : text_in(from->saved, setting->name),
        [ODP_LAYER_ENVIRONMENT] = from_environment(settings, setting->name),
        [ODP_LAYER_GIVEN] = text_in(from->given, setting->name),
    };
    int layer = texts[ODP_LAYER_GIVEN] && !*texts[ODP_LAYER_GIVEN] ? ODP_LAYER_PRESET : ODP_LAYER_GIVEN;
    while (layer > ODP_LAYER_PRESET && !(texts[layer] && *texts[layer])) layer--;
    settings->layers[index] = (odp_layer)layer;
    settings->texts[index] = *texts[layer] ? trimmed(texts[layer], setting, &settings->arena) : "";
}

static odp_status fail_other_host(const odp_settings *settings, const char *named, const char *what, const char *verb,
                                  const char *expected, odp_error *err)
{
    odp_error_set(err, ODP_USAGE, "%sURL names %s, but %s %s %s, so a secret could reach the wrong host",
                  settings->prefix, named, what, verb, expected);
    return ODP_USAGE;
}

/* A logon is for one host. Where layers name different ones, nothing of the lower layer may be used. */
static odp_status take_address(odp_settings *settings, layers *from, odp_error *err)
{
    odp_arena *arena = &settings->arena;
    const char *prefix = settings->prefix;
    int url = index_of("url");
    choose(settings, from, url);
    if (arena->failed) return odp_fail_memory(err);
    if (!*settings->texts[url]) {
        odp_error_set(err, ODP_USAGE, "the system '%s' has no address", settings->system);
        return odp_set_remedy_for(err, ODP_REMEDY_SET_ADDRESS, settings->system, NULL);
    }
    odp_address *address = &settings->address;
    odp_address other;
    ODP_TRY(odp_address_parse(settings->texts[url], odp_setting_label(settings, "url").text, arena, address, err));
    const char *variable = from_environment(settings, "url");
    if (settings->layers[url] == ODP_LAYER_GIVEN && *variable) {
        ODP_TRY(odp_address_parse(variable, odp_setting_variable(settings, "url").text, arena, &other, err));
        if (strcmp(other.origin, address->origin) != 0) {
            fail_other_host(settings, other.origin, odp_setting_label(settings, "url").text, "names", address->origin,
                            err);
            return odp_hint(err, "unset the %s variables, or give this system another name", prefix);
        }
    }
    const char *saved = text_in(from->saved, "url");
    if (settings->layers[url] == ODP_LAYER_SAVED || !from->saved) return ODP_OK;
    odp_error unusable;
    odp_status rc = saved ? odp_address_parse(saved, "", arena, &other, &unusable) : ODP_USAGE;
    if (rc == ODP_OK && strcmp(other.origin, address->origin) == 0) return ODP_OK;
    /* Secrets in the environment may be the saved system's, unless it says that someone else logs on. */
    const char *user = from_environment(settings, "user");
    bool has_own_logon =
        *from_environment(settings, "logon") || (*user && sqlite3_stricmp(user, text_in(from->saved, "user")) != 0);
    from->saved = NULL;
    if (rc == ODP_NOMEM) return odp_fail_memory(err);
    if (rc != ODP_OK || settings->layers[url] == ODP_LAYER_GIVEN || has_own_logon) return ODP_OK;
    fail_other_host(settings, address->origin, "the saved system", "is at", other.origin, err);
    return odp_hint(err, "unset %sURL; or, to do without the saved settings, also set %sLOGON, such as to basic",
                    prefix, prefix);
}

/* A pasted address may name the client, and reading another one instead would go unnoticed. */
static void take_from_address(odp_settings *settings, const char *name, const char *option)
{
    int index = index_of(name);
    odp_layer layer = settings->layers[index_of("url")];
    const char *value = odp_address_option(&settings->address, option, &settings->arena);
    if (!value || !*value || settings->layers[index] >= layer) return;
    settings->texts[index] = value;
    settings->layers[index] = layer;
}

/* Returns what the text should have been, or NULL if it is right. */
static const char *assign(odp_settings *settings, const odp_setting *setting, const char *text)
{
    void *place = (char *)settings + setting->offset;
    switch (setting->kind) {
    case ODP_SETTING_COUNT: return odp_count_parse(text, place) ? NULL : "a whole number";
    case ODP_SETTING_DURATION: return odp_duration_parse(text, place) ? NULL : "a duration such as 10ms, 30s or 15m";
    case ODP_SETTING_TIMEOUT:
        return odp_duration_parse(text, place) && *(int64_t *)place ? NULL : "a duration above zero, such as 30s";
    case ODP_SETTING_SWITCH: return odp_boolean_parse(text, place) ? NULL : "true or false";
    default: *(const char **)place = text; return NULL;
    }
}

static odp_status take_layers(odp_settings *settings, layers *from, odp_error *err)
{
    ODP_TRY(take_address(settings, from, err));
    for (int i = 0; i < ODP_SETTING_TOTAL; i++) choose(settings, from, i);
    take_from_address(settings, "client", "sap-client");
    take_from_address(settings, "language", "sap-language");
    if (settings->arena.failed) return odp_fail_memory(err);
    for (int i = 0; i < ODP_SETTING_TOTAL; i++) {
        const odp_setting *setting = &odp_setting_table[i];
        const char *expected = assign(settings, setting, settings->texts[i]);
        if (expected)
            return odp_fail(err, ODP_USAGE, "%s must be %s, not '%s'", odp_setting_label(settings, setting->name).text,
                            expected, settings->texts[i]);
    }
    return ODP_OK;
}

static odp_logon_kind implied_logon(const odp_settings *settings)
{
    if (*settings->oauth_url || *settings->oauth_client_id) return ODP_LOGON_OAUTH;
    if (*settings->header) return ODP_LOGON_HEADER;
    if (*settings->password || *settings->password_command) return ODP_LOGON_BASIC;
    if (*settings->token || *settings->token_command) return ODP_LOGON_BEARER;
    if (*settings->user) return ODP_LOGON_BASIC;
    return *settings->certificate_file ? ODP_LOGON_CERTIFICATE : ODP_LOGON_NONE;
}

static odp_status take_logon_kind(odp_settings *settings, odp_error *err)
{
    int kind = *settings->logon ? 0 : (int)implied_logon(settings);
    while (*settings->logon && odp_logon_names[kind] && !odp_same_name(odp_logon_names[kind], settings->logon)) kind++;
    settings->logon_kind = (odp_logon_kind)kind;
    if (odp_logon_names[kind]) return ODP_OK;
    return odp_fail(err, ODP_USAGE, "%s must be basic, bearer, header, certificate, oauth, negotiate or none",
                    odp_setting_label(settings, "logon").text);
}

/* An attempt with half a logon would count towards locking the user. */
static odp_status require(const odp_settings *settings, odp_logon_kind kind, const char *name, odp_error *err)
{
    if (settings->logon_kind != kind || *settings->texts[index_of(name)]) return ODP_OK;
    odp_error_set(err, ODP_USAGE, "%s is not set, which %s logon needs", odp_setting_variable(settings, name).text,
                  odp_logon_names[kind]);
    return odp_set_remedy_for(err, ODP_REMEDY_GIVE_SETTING, settings->system, name);
}

static odp_status check_form(const odp_settings *settings, const char *name, bool is_right, const char *rule,
                             odp_error *err)
{
    return is_right ? ODP_OK : odp_fail(err, ODP_USAGE, "%s must %s", odp_setting_label(settings, name).text, rule);
}

static odp_status check(odp_settings *settings, odp_error *err)
{
    static const char header_letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-.";
    const char *client = settings->client;
    ODP_TRY(take_logon_kind(settings, err));
    ODP_TRY(require(settings, ODP_LOGON_BASIC, "user", err));
    ODP_TRY(require(settings, ODP_LOGON_HEADER, "header", err));
    ODP_TRY(require(settings, ODP_LOGON_CERTIFICATE, "certificate_file", err));
    ODP_TRY(require(settings, ODP_LOGON_OAUTH, "oauth_url", err));
    ODP_TRY(require(settings, ODP_LOGON_OAUTH, "oauth_client_id", err));
    ODP_TRY(check_form(settings, "client", !*client || (strspn(client, "0123456789") == 3 && !client[3]),
                       "be three digits, such as 100 or 010", err));
    ODP_TRY(check_form(settings, "user", !strchr(settings->user, ':'), "not hold a colon", err));
    ODP_TRY(check_form(settings, "proxy_user", !strchr(settings->proxy_user, ':'), "not hold a colon", err));
    ODP_TRY(check_form(settings, "proxy", !odp_address_holds_logon(settings->proxy),
                       "not hold a logon; that goes in proxy_user and proxy_password", err));
    ODP_TRY(check_form(settings, "header", !settings->header[strspn(settings->header, header_letters)],
                       "be the name of a header alone; its value is the token", err));
    ODP_TRY(check_form(settings, "url", settings->address.is_tls || settings->logon_kind != ODP_LOGON_CERTIFICATE,
                       "start with https for a client certificate", err));
    if (!*settings->oauth_url) return ODP_OK;
    return odp_address_parse(settings->oauth_url, odp_setting_label(settings, "oauth_url").text, &settings->arena,
                             &settings->oauth_address, err);
}

odp_status odp_settings_load(const char *system, const odp_given *given, odp_settings *settings, odp_error *err)
{
    *settings = (odp_settings){.given_label = given ? given->label : NULL};
    if (!system) system = "default";
    ODP_TRY(odp_system_name_check(system, err));
    if (!(settings->system = odp_arena_text(&settings->arena, system)) ||
        !(settings->prefix = odp_arena_text(&settings->arena, odp_setting_variable(settings, "").text)))
        return odp_fail_memory(err);
    odp_saved saved = {0};
    odp_status rc = odp_saved_read(&saved, err);
    if (rc == ODP_OK)
        rc = take_layers(settings, &(layers){given ? given->values : NULL, odp_saved_find(&saved, system)}, err);
    odp_saved_free(&saved);
    return rc == ODP_OK ? check(settings, err) : rc;
}

void odp_settings_free(odp_settings *settings)
{
    odp_arena_free(&settings->arena);
}
