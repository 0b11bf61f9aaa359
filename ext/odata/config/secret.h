/* secret.h - fetches a system's secrets: from the environment, the user's command, the vault, or the person. */
#pragma once

#include "odata/config/hooks.h"
#include "odata/config/settings.h"

/* Fills in the secret setting of that name, which stays empty if it has no source. `question` is NULL not to ask. */
odp_status odp_secret_seek(odp_settings *settings, const char *name, const char *question, const odp_hooks *hooks,
                           odp_cancel cancel, odp_error *err);
/* Runs a command of the user's. *value is the first line that it prints, and lies in the arena. */
odp_status odp_secret_from_command(const char *command, odp_cancel cancel, odp_arena *arena, const char **value,
                                   odp_error *err);
/* The name of the secret that this kind of logon needs, or NULL. */
const char *odp_secret_of_logon(odp_logon_kind kind);
/* Whether the logon is that of an OAuth client which has a certificate in place of a secret. */
bool odp_secret_is_needless(const odp_settings *settings);
/* Whose that secret is, which is empty for a token; and where it is sent. */
const char *odp_secret_holder(const odp_settings *settings);
const char *odp_secret_origin(const odp_settings *settings);
/* Fills in all that the system needs, or fails. */
odp_status odp_secrets_fetch(odp_settings *settings, bool uses_proxy, const odp_hooks *hooks, odp_cancel cancel,
                             odp_error *err);

/* Whether the token came from its command, which may print a newer one. */
bool odp_secret_token_is_renewable(const odp_settings *settings);
/* Runs that command again. *token lies in the arena. */
odp_status odp_secret_renew_token(const odp_settings *settings, odp_cancel cancel, odp_arena *arena, const char **token,
                                  odp_error *err);

/* Keeps the logon's secret in the vault, for this user and address alone. */
odp_status odp_secret_remember(const odp_settings *settings, odp_error *err);
/* Takes a system's secrets out of the vault. */
odp_status odp_secrets_forget(const char *system, odp_error *err);

/* Lists each form in which a server could repeat a header's value or a Basic logon. Either may be NULL. */
void odp_secret_note_sent(const char *value, const char *user, const char *password, odp_buf *secrets);
/* Overwrites them in a text. */
void odp_secret_redact(const odp_buf *secrets, char *text, size_t size);
