/* refusals.h - the secrets that were refused, remembered in the user's folder so that no other process sends them.
 *
 * Of a secret only 16 bits are kept, which one guess in 65,536 matches. They depend on the secret and the file's one
 * salt alone: a refused password may be the right one, and its refusals in several clients must not add up to more. */
#pragma once

#include "core/os/file.h"
#include "odata/config/settings.h"

/* Stands for whatever counts failed logons: an address with a client and a user, or an issuer with an OAuth client. */
typedef struct odp_account {
    char id[33];
} odp_account;

odp_status odp_account_of(const odp_settings *settings, odp_account *account, odp_error *err);

/* Waits until no other process is trying a logon to the account. *turn stays NULL if the folder cannot be written. */
odp_status odp_refusals_take_turn(const odp_account *account, const odp_cancel *cancel, odp_lock **turn,
                                  odp_error *err);

/* *since_ms is when the secret was first refused, or 0. A file that is damaged or cannot be read holds no refusal. */
odp_status odp_refusals_find(const odp_account *account, const char *secret, int64_t *since_ms, odp_error *err);
odp_status odp_refusals_add(const odp_account *account, const char *secret, odp_error *err);
/* The account's other secrets stay refused. */
odp_status odp_refusals_remove(const odp_account *account, const char *secret, odp_error *err);
