#include "odata/config/secret.h"

#include "core/os/process.h"
#include "core/os/vault.h"
#include "core/sqlite.h"

enum {
    MOST_OUTPUT_BYTES = 64 << 10,
    SHORTEST_REDACTED = 6, /* redacting a shorter one out of ordinary words would give it away */
};

static const char **place_of(odp_settings *settings, const odp_setting *setting)
{
    return (const char **)((char *)settings + setting->offset);
}

static odp_status run_command(const char *command, odp_cancel cancel, odp_buf *output, odp_error *err)
{
    odp_process *process;
    odp_process_options options = {command, NULL, output, MOST_OUTPUT_BYTES, cancel, NULL};
    ODP_TRY(odp_process_start(&options, &process, err));
    odp_status rc = odp_process_finish(process, err);
    odp_process_close(process);
    return rc;
}

/* Password managers print notes after the first line. */
static const char *first_line(odp_buf *output, odp_arena *arena)
{
    const char *text = odp_buf_text(output);
    if (strncmp(text, "\xEF\xBB\xBF", 3) == 0) text += 3;
    return odp_arena_copy(arena, text, strcspn(text, "\r\n"));
}

odp_status odp_secret_from_command(const char *command, odp_cancel cancel, odp_arena *arena, const char **value,
                                   odp_error *err)
{
    odp_buf output = {0};
    odp_status rc = run_command(command, cancel, &output, err);
    const char *line = first_line(&output, arena);
    if (rc == ODP_OK && memchr(odp_buf_text(&output), 0, output.size))
        rc = odp_fail(err, ODP_ERROR, "what the command printed is not UTF-8 text");
    odp_buf_free(&output);
    if (!line) return odp_fail_memory(err);
    if (rc == ODP_OK && !*line) rc = odp_fail(err, ODP_ERROR, "the command printed nothing on its first line");
    if (rc == ODP_OK) *value = line;
    return rc;
}

static odp_status take_from_command(const odp_settings *settings, const odp_setting *secret, odp_cancel cancel,
                                    odp_arena *arena, const char **value, odp_error *err)
{
    const odp_setting *command = secret + 1;
    odp_status rc = odp_secret_from_command(settings->texts[command - odp_setting_table], cancel, arena, value, err);
    if (rc != ODP_ERROR) return rc;
    odp_hint(err, "run it by hand: it must print the secret and exit with 0; no logon was tried");
    return odp_context(err, "%s", odp_setting_label(settings, command->name).text);
}

static odp_status take_from_person(odp_settings *settings, const odp_setting *secret, const char *question,
                                   const odp_hooks *hooks, odp_error *err)
{
    odp_buf answer = {0};
    odp_status rc = hooks->prompt(question, &answer, err);
    const char *line = first_line(&answer, &settings->arena);
    odp_buf_free(&answer);
    if (!line) return odp_fail_memory(err);
    if (rc == ODP_OK) *place_of(settings, secret) = line;
    return rc;
}

odp_status odp_secret_seek(odp_settings *settings, const char *name, const char *question, const odp_hooks *hooks,
                           odp_cancel cancel, odp_error *err)
{
    const odp_setting *secret = odp_setting_find(name);
    if (**place_of(settings, secret)) return ODP_OK;
    if (**place_of(settings, secret + 1))
        return take_from_command(settings, secret, cancel, &settings->arena, place_of(settings, secret), err);
    return question && hooks->prompt ? take_from_person(settings, secret, question, hooks, err) : ODP_OK;
}

static odp_status require(odp_settings *settings, const char *name, const char *whose, const char *where,
                          const odp_hooks *hooks, odp_cancel cancel, odp_error *err)
{
    char question[512];
    sqlite3_snprintf(sizeof question, question, "%s%s%s at %s",
                     strstr(name, "password") ? "Password"
                     : *whose                 ? "Secret"
                                              : "Token",
                     *whose ? " of " : "", whose, where);
    odp_blank_controls(question);
    ODP_TRY(odp_secret_seek(settings, name, question, hooks, cancel, err));
    if (**place_of(settings, odp_setting_find(name))) return ODP_OK;
    odp_error_set(err, ODP_USAGE, "%s is not set", odp_setting_variable(settings, name).text);
    if (odp_vault_exists() && strcmp(name, "proxy_password") != 0)
        return odp_set_remedy_for(err, ODP_REMEDY_KEEP_SECRET, settings->system, NULL);
    return odp_set_remedy_for(err, ODP_REMEDY_NAME_SECRET_COMMAND, settings->system, odp_setting_find(name)[1].name);
}

const char *odp_secret_of_logon(odp_logon_kind kind)
{
    if (kind == ODP_LOGON_BEARER || kind == ODP_LOGON_HEADER) return "token";
    if (kind == ODP_LOGON_OAUTH) return "oauth_secret";
    return kind == ODP_LOGON_BASIC ? "password" : NULL;
}

bool odp_secret_is_needless(const odp_settings *settings)
{
    return settings->logon_kind == ODP_LOGON_OAUTH && settings->oauth_address.is_tls && *settings->certificate_file &&
           !*settings->oauth_secret && !*settings->oauth_secret_command;
}

const char *odp_secret_holder(const odp_settings *settings)
{
    if (settings->logon_kind == ODP_LOGON_OAUTH) return settings->oauth_client_id;
    return settings->logon_kind == ODP_LOGON_BASIC ? settings->user : "";
}

const char *odp_secret_origin(const odp_settings *settings)
{
    return settings->logon_kind == ODP_LOGON_OAUTH ? settings->oauth_address.origin : settings->address.origin;
}

/* A kept secret is bound to this, so that no variable can send it to another host. Free it with sqlite3_free. */
static char *vault_owner(const odp_settings *settings)
{
    const char *holder = odp_secret_holder(settings);
    return sqlite3_mprintf("%s at %s", *holder ? holder : "token", odp_secret_origin(settings));
}

static odp_status take_from_vault(odp_settings *settings, const odp_setting *secret, odp_error *err)
{
    if (!odp_vault_exists() || **place_of(settings, secret) || **place_of(settings, secret + 1)) return ODP_OK;
    odp_buf kept = {0};
    char *owner = vault_owner(settings);
    odp_status rc = owner ? odp_vault_read(odp_setting_variable(settings, secret->name).text, owner, &kept, err)
                          : odp_fail_memory(err);
    const char *line = first_line(&kept, &settings->arena);
    sqlite3_free(owner);
    odp_buf_free(&kept);
    if (!line) return odp_fail_memory(err);
    *place_of(settings, secret) = line;
    settings->has_secret_from_vault = *line;
    return rc;
}

odp_status odp_secret_remember(const odp_settings *settings, odp_error *err)
{
    const char *name = odp_secret_of_logon(settings->logon_kind);
    if (!name || odp_secret_is_needless(settings))
        return odp_fail(err, ODP_USAGE, "this kind of logon has no secret to remember");
    const char *secret = *(const char *const *)((const char *)settings + odp_setting_find(name)->offset);
    char *owner = vault_owner(settings);
    odp_status rc =
        owner ? odp_vault_write(odp_setting_variable(settings, name).text, owner, secret, err) : odp_fail_memory(err);
    sqlite3_free(owner);
    return rc;
}

odp_status odp_secrets_forget(const char *system, odp_error *err)
{
    for (const odp_setting *setting = odp_setting_table; setting->name; setting++)
        if (setting->kind == ODP_SETTING_SECRET)
            ODP_TRY(odp_vault_remove(odp_system_variable(system, setting->name).text, err));
    return ODP_OK;
}

static const char *without_scheme(const odp_settings *settings, const char *token)
{
    return settings->logon_kind == ODP_LOGON_BEARER && sqlite3_strnicmp(token, "Bearer ", 7) == 0 ? token + 7 : token;
}

bool odp_secret_token_is_renewable(const odp_settings *settings)
{
    return (settings->logon_kind == ODP_LOGON_BEARER || settings->logon_kind == ODP_LOGON_HEADER) &&
           *settings->token_command && !*settings->texts[odp_setting_find("token") - odp_setting_table];
}

odp_status odp_secret_renew_token(const odp_settings *settings, odp_cancel cancel, odp_arena *arena, const char **token,
                                  odp_error *err)
{
    ODP_TRY(take_from_command(settings, odp_setting_find("token"), cancel, arena, token, err));
    *token = without_scheme(settings, *token);
    return ODP_OK;
}

odp_status odp_secrets_fetch(odp_settings *settings, bool uses_proxy, const odp_hooks *hooks, odp_cancel cancel,
                             odp_error *err)
{
    odp_logon_kind kind = settings->logon_kind;
    const char *name = odp_secret_of_logon(kind);
    if (name && !hooks->skips_vault) ODP_TRY(take_from_vault(settings, odp_setting_find(name), err));
    if (name && (hooks->skips_vault || !odp_secret_is_needless(settings)))
        ODP_TRY(require(settings, name, odp_secret_holder(settings), odp_secret_origin(settings), hooks, cancel, err));
    settings->token = without_scheme(settings, settings->token);
    if (*settings->certificate_file) ODP_TRY(odp_secret_seek(settings, "key_password", NULL, hooks, cancel, err));
    if (!uses_proxy || !*settings->proxy_user) return ODP_OK;
    return require(settings, "proxy_password", settings->proxy_user, "the proxy", hooks, cancel, err);
}

void odp_secret_note_sent(const char *value, const char *user, const char *password, odp_buf *secrets)
{
    if (value) odp_buf_printf(secrets, "%s%c", strrchr(value, ' ') ? strrchr(value, ' ') + 1 : value, 0);
    if (!user) return;
    odp_buf logon = {0};
    odp_buf_printf(&logon, "%s:%s", user, password);
    odp_buf_base64(secrets, logon.data, logon.size);
    while (secrets->size && secrets->data[secrets->size - 1] == '=') secrets->size--; /* an echo may lack the padding */
    odp_buf_printf(secrets, "%c%s%c", 0, password, 0);
    secrets->failed |= logon.failed;
    odp_buf_free(&logon);
}

void odp_secret_redact(const odp_buf *secrets, char *text, size_t size)
{
    for (size_t start = 0, length; start < secrets->size; start += length + 1) {
        const char *secret = secrets->data + start;
        length = strlen(secret);
        for (size_t at = 0; length >= SHORTEST_REDACTED && at + length <= size; at++)
            if (memcmp(text + at, secret, length) == 0) memset(text + at, '*', length);
    }
}
