/* settings.h - the address and logon settings of a named system, which come from local configuration alone. */
#pragma once

#include <jansson.h>

#include "odata/config/address.h"

typedef enum odp_logon_kind {
    ODP_LOGON_NONE,
    ODP_LOGON_BASIC,
    ODP_LOGON_BEARER,
    ODP_LOGON_HEADER,
    ODP_LOGON_CERTIFICATE,
    ODP_LOGON_OAUTH,
    ODP_LOGON_NEGOTIATE,
} odp_logon_kind;

/* In that order, and ending with NULL. */
extern const char *const odp_logon_names[];

/* Where a value came from. A later one overrides an earlier one. */
typedef enum odp_layer { ODP_LAYER_PRESET, ODP_LAYER_SAVED, ODP_LAYER_ENVIRONMENT, ODP_LAYER_GIVEN } odp_layer;

enum { ODP_SETTING_TOTAL = 31 };

typedef struct odp_label {
    char text[160];
} odp_label;

/* Settings that a front end was given for one run. */
typedef struct odp_given {
    const json_t *values;                 /* an object of texts, in which an empty one unsets its setting */
    odp_label (*label)(const char *name); /* what that front end calls a setting */
} odp_given;

/* No text is NULL: what is not set is empty. */
typedef struct odp_settings {
    const char *system;
    const char *prefix; /* of its variables: ODP_ or ODP_PRD_ */

    const char *url, *client, *language;
    const char *logon, *user, *password, *password_command;
    const char *header, *token, *token_command;
    const char *oauth_url, *oauth_client_id, *oauth_scope, *oauth_secret, *oauth_secret_command;
    const char *certificate_file, *key_file, *key_password, *key_password_command;
    const char *ca_file;
    const char *proxy, *proxy_user, *proxy_password, *proxy_password_command;
    int64_t retries, retry_delay_ms, connect_timeout_ms, timeout_ms, stall_timeout_ms;
    bool oauth_unencoded, allow_http;

    odp_address address, oauth_address;
    odp_logon_kind logon_kind;
    bool has_secret_from_vault;
    const char *texts[ODP_SETTING_TOTAL]; /* these two are in the order of odp_setting_table */
    odp_layer layers[ODP_SETTING_TOTAL];
    odp_label (*given_label)(const char *name);
    odp_arena arena;
} odp_settings;

typedef enum odp_setting_kind {
    ODP_SETTING_TEXT,
    ODP_SETTING_PATH,
    ODP_SETTING_SECRET, /* never saved or given; NAME_command follows it in the table */
    ODP_SETTING_COUNT,
    ODP_SETTING_DURATION,
    ODP_SETTING_TIMEOUT, /* a duration above zero */
    ODP_SETTING_SWITCH,
} odp_setting_kind;

typedef struct odp_setting {
    const char *name;
    odp_setting_kind kind;
    size_t offset;
    const char *preset;
    const char *owner; /* a saved value lapses when this earlier setting is overridden with another; or NULL */
    const char *help;
} odp_setting;

/* Ends with an entry that has no name. */
extern const odp_setting odp_setting_table[ODP_SETTING_TOTAL + 1];
/* NULL if there is none. */
const odp_setting *odp_setting_find(const char *name);

/* Names of systems and settings ignore letter case, and take - for _, as their variables must. */
bool odp_same_name(const char *a, const char *b);
/* Fails unless it is made of letters, digits, _ and -. Does not repeat the name, which may be a pasted secret. */
odp_status odp_system_name_check(const char *system, odp_error *err);

/* A NULL `system` is "default", and `given` may be NULL. Secrets are those of the environment so far.
 * Free *settings also after a failure. */
odp_status odp_settings_load(const char *system, const odp_given *given, odp_settings *settings, odp_error *err);
void odp_settings_free(odp_settings *settings);

/* What a message calls a setting, by where its value came from: ODP_PRD_CA_FILE, "the saved ca_file", or the
 * front end's label. */
odp_label odp_setting_label(const odp_settings *settings, const char *name);
odp_label odp_setting_variable(const odp_settings *settings, const char *name);
/* With an empty name, the prefix of the system's variables. */
odp_label odp_system_variable(const char *system, const char *name);
