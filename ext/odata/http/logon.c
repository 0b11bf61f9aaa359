#include "odata/http/logon.h"

#include "core/os/clock.h"
#include "core/os/thread.h"
#include "core/sqlite.h"
#include "odata/config/refusals.h"
#include "odata/config/secret.h"
#include "odata/http/oauth.h"

enum { WAIT_MS = 40 };

struct odp_logon {
    odp_profile profile;
    odp_account account;
    odp_monitor *monitor; /* guards the rest */
    int holders;
    bool is_proven;
    bool was_ever_proven;
    bool is_on_trial;
    bool is_renewing;
    odp_error refusal; /* its status is ODP_OK until there is one that the user's folder does not enforce */
    bool may_be_stale; /* the token has worked, or was fetched before this round of a schedule */
    odp_buf token;     /* of OAuth */
    odp_arena renewed; /* what token_command printed when it was run again; touched only while `is_renewing` */
    int token_number;
    int64_t renew_at_ms;
};

odp_status odp_logon_open(const char *system, const odp_given *given, odp_hooks hooks, odp_cancel cancel,
                          odp_logon **logon, odp_error *err)
{
    odp_logon *opened = odp_alloc(sizeof *opened);
    *logon = NULL;
    if (!opened || !(opened->monitor = odp_monitor_new())) {
        odp_free(opened);
        return odp_fail_memory(err);
    }
    opened->holders = 1;
    odp_status rc = odp_profile_load(system, given, hooks, cancel, &opened->profile, err);
    if (rc == ODP_OK) rc = odp_account_of(&opened->profile.settings, &opened->account, err);
    if (rc == ODP_OK)
        *logon = opened;
    else
        odp_logon_release(opened);
    return rc;
}

odp_logon *odp_logon_hold(odp_logon *logon)
{
    odp_monitor_enter(logon->monitor);
    logon->holders++;
    odp_monitor_leave(logon->monitor);
    return logon;
}

void odp_logon_release(odp_logon *logon)
{
    if (!logon) return;
    odp_monitor_enter(logon->monitor);
    bool is_last = --logon->holders == 0;
    odp_monitor_leave(logon->monitor);
    if (!is_last) return;
    odp_monitor_free(logon->monitor);
    odp_profile_free(&logon->profile);
    odp_buf_free(&logon->token);
    odp_arena_free(&logon->renewed);
    odp_free(logon);
}

odp_profile *odp_logon_profile(odp_logon *logon)
{
    return &logon->profile;
}

void odp_logon_doubt(odp_logon *logon)
{
    odp_monitor_enter(logon->monitor);
    logon->is_proven = false;
    logon->may_be_stale = true;
    odp_monitor_leave(logon->monitor);
}

/* NULL for a certificate or a Kerberos ticket, whose refusal locks nobody, and ends without a change that we see. */
static const char *secret_of(const odp_logon *logon)
{
    const odp_settings *settings = &logon->profile.settings;
    switch (settings->logon_kind) {
    case ODP_LOGON_BASIC: return settings->password;
    case ODP_LOGON_OAUTH: return *settings->oauth_secret ? settings->oauth_secret : NULL;
    case ODP_LOGON_BEARER:
    case ODP_LOGON_HEADER: return settings->token;
    default: return NULL;
    }
}

static odp_status fail_refused_before(const odp_settings *settings, int64_t since_ms, odp_error *err)
{
    char since[ODP_TIME_TEXT_BYTES];
    odp_civil civil = odp_civil_from_ms(since_ms - since_ms % 1000);
    odp_civil_format(&civil, since);
    const char *holder = odp_secret_holder(settings);
    odp_error_set(err, ODP_AUTH,
                  "nothing was sent: %s refused the logon%s%s with this %s on %s UTC, and a few failures lock a user",
                  odp_secret_origin(settings), *holder ? " of " : "", holder,
                  settings->logon_kind == ODP_LOGON_BASIC ? "password" : "secret", since);
    return odp_set_remedy_for(
        err, settings->has_secret_from_vault ? ODP_REMEDY_REPLACE_KEPT_SECRET : ODP_REMEDY_RETEST_LOGON,
        settings->system, NULL);
}

/* Before every request, since a password that has worked here may since have been refused to another process. */
static odp_status check_refusals(const odp_logon *logon, odp_error *err)
{
    const char *secret = secret_of(logon);
    int64_t since_ms;
    if (!secret || logon->profile.hooks.retests_logon) return ODP_OK;
    ODP_TRY(odp_refusals_find(&logon->account, secret, &since_ms, err));
    return since_ms ? fail_refused_before(&logon->profile.settings, since_ms, err) : ODP_OK;
}

/* Needs the lock. A refusal in the user's folder holds for as long as it is there, and any other for this logon's life.
 */
static void stop_sending(odp_logon *logon, bool is_secret_refused, odp_error *err)
{
    odp_error trouble = {0};
    bool is_remembered = is_secret_refused && secret_of(logon) &&
                         odp_refusals_add(&logon->account, secret_of(logon), &trouble) == ODP_OK;
    size_t size = strlen(err->message);
    if (trouble.status != ODP_OK)
        sqlite3_snprintf((int)(sizeof err->message - size), err->message + size,
                         "; the next run will try again, because the refusal cannot be remembered: %s",
                         trouble.message);
    logon->is_proven = false;
    if (!is_remembered || logon->profile.hooks.retests_logon) logon->refusal = *err;
}

/* Needs the lock, which it gives up meanwhile. Fails once a logon was refused. */
static odp_status wait_while(odp_logon *logon, const bool *is_taken, odp_cancel cancel, odp_error *err)
{
    while (*is_taken && logon->refusal.status == ODP_OK) {
        odp_monitor_wait(logon->monitor, WAIT_MS);
        odp_monitor_leave(logon->monitor);
        odp_status rc = odp_cancel_check(&cancel, err);
        odp_monitor_enter(logon->monitor);
        ODP_TRY(rc);
    }
    if (logon->refusal.status != ODP_OK) *err = logon->refusal;
    return logon->refusal.status;
}

/* Needs the lock, which it gives up meanwhile. */
static odp_status fetch_token(odp_logon *logon, odp_cancel cancel, odp_pass *pass, odp_error *err)
{
    odp_buf token = {0};
    int64_t renew_at_ms = 0;
    logon->is_renewing = true;
    odp_monitor_leave(logon->monitor);
    odp_status rc = odp_oauth_fetch(&logon->profile, cancel, &token, &renew_at_ms, &pass->issuer, err);
    odp_monitor_enter(logon->monitor);
    logon->is_renewing = false;
    odp_monitor_wake_all(logon->monitor);
    odp_buf_free(&logon->token);
    logon->token = token;
    logon->token_number++;
    logon->renew_at_ms = rc == ODP_OK ? renew_at_ms : 0;
    if (rc == ODP_AUTH) stop_sending(logon, pass->issuer == ODP_VERDICT_REFUSED, err);
    return rc;
}

static odp_status set_bearer(odp_pass *pass, const char *token, odp_error *err)
{
    pass->bearer.size = 0;
    odp_buf_printf(&pass->bearer, "Bearer %s", token);
    pass->credentials = (odp_credentials){.header = "Authorization", .value = odp_buf_text(&pass->bearer)};
    return odp_buf_check(&pass->bearer, err);
}

/* Needs the lock. A pass that has a token gets a newer one. */
static odp_status take_token(odp_logon *logon, odp_cancel cancel, odp_pass *pass, odp_error *err)
{
    ODP_TRY(wait_while(logon, &logon->is_renewing, cancel, err));
    ODP_TRY(check_refusals(logon, err)); /* the renewal that was waited for may have been refused */
    pass->has_new_token = pass->token_number == logon->token_number || odp_clock_steady_ms() >= logon->renew_at_ms;
    if (pass->has_new_token) ODP_TRY(fetch_token(logon, cancel, pass, err));
    pass->token_number = logon->token_number;
    return set_bearer(pass, odp_buf_text(&logon->token), err);
}

/* Needs the lock. For a token that the user supplies. */
static odp_status set_token(const odp_settings *settings, odp_pass *pass, odp_error *err)
{
    pass->token = settings->token;
    if (settings->logon_kind == ODP_LOGON_BEARER) return set_bearer(pass, pass->token, err);
    pass->credentials = (odp_credentials){.header = settings->header, .value = pass->token};
    return ODP_OK;
}

/* Needs the lock, which it gives up meanwhile. Of the threads whose token has expired, the first runs the command. */
static odp_status rerun_token_command(odp_logon *logon, odp_cancel cancel, odp_pass *pass, bool *is_renewed,
                                      odp_error *err)
{
    odp_settings *settings = &logon->profile.settings;
    ODP_TRY(wait_while(logon, &logon->is_renewing, cancel, err));
    if (pass->token == settings->token) {
        const char *token;
        logon->is_renewing = true;
        odp_monitor_leave(logon->monitor);
        odp_status rc = odp_secret_renew_token(settings, cancel, &logon->renewed, &token, err);
        odp_monitor_enter(logon->monitor);
        logon->is_renewing = false;
        odp_monitor_wake_all(logon->monitor);
        ODP_TRY(rc);
        settings->token = token;
    }
    *is_renewed = strcmp(pass->token, settings->token) != 0;
    return set_token(settings, pass, err);
}

/* Needs the lock, which it gives up meanwhile. */
static odp_status wait_for_turn(odp_logon *logon, odp_cancel cancel, odp_pass *pass, odp_error *err)
{
    ODP_TRY(wait_while(logon, &logon->is_on_trial, cancel, err));
    logon->is_on_trial = pass->is_trial = !logon->is_proven;
    if (!pass->is_trial || !secret_of(logon)) return ODP_OK;
    odp_monitor_leave(logon->monitor);
    odp_status rc = odp_refusals_take_turn(&logon->account, &cancel, &pass->turn, err);
    odp_monitor_enter(logon->monitor);
    return rc;
}

/* Needs the lock. */
static odp_status admit(odp_logon *logon, odp_cancel cancel, odp_pass *pass, odp_error *err)
{
    const odp_settings *settings = &logon->profile.settings;
    ODP_TRY(wait_for_turn(logon, cancel, pass, err));
    ODP_TRY(check_refusals(logon, err));
    switch (settings->logon_kind) {
    case ODP_LOGON_OAUTH: return take_token(logon, cancel, pass, err);
    case ODP_LOGON_BEARER:
    case ODP_LOGON_HEADER: return set_token(settings, pass, err);
    case ODP_LOGON_BASIC:
        pass->credentials = (odp_credentials){.user = settings->user, .password = settings->password};
        break;
    default: pass->credentials.negotiates = settings->logon_kind == ODP_LOGON_NEGOTIATE;
    }
    return ODP_OK;
}

odp_status odp_logon_enter(odp_logon *logon, odp_cancel cancel, odp_pass *pass, odp_error *err)
{
    odp_monitor_enter(logon->monitor);
    odp_status rc = admit(logon, cancel, pass, err);
    odp_monitor_leave(logon->monitor);
    return rc;
}

odp_status odp_logon_renew(odp_logon *logon, odp_cancel cancel, odp_pass *pass, bool *is_renewed, odp_error *err)
{
    odp_monitor_enter(logon->monitor);
    *is_renewed = pass->token_number && !pass->has_new_token && logon->was_ever_proven;
    odp_status rc = *is_renewed ? take_token(logon, cancel, pass, err) : ODP_OK;
    if (logon->may_be_stale && odp_secret_token_is_renewable(&logon->profile.settings))
        rc = rerun_token_command(logon, cancel, pass, is_renewed, err);
    odp_monitor_leave(logon->monitor);
    return rc;
}

/* Before any success a trial is the only request, so no other thread reads the settings' secrets. */
odp_status odp_logon_unlock_key(odp_logon *logon, odp_cancel cancel, const odp_pass *pass, bool *is_given,
                                odp_error *err)
{
    odp_settings *settings = &logon->profile.settings;
    odp_monitor_enter(logon->monitor);
    bool may_ask = pass->is_trial && !logon->was_ever_proven && !*settings->key_password;
    odp_monitor_leave(logon->monitor);
    if (may_ask)
        ODP_TRY(odp_secret_seek(settings, "key_password", "Password of the client certificate", &logon->profile.hooks,
                                cancel, err));
    *is_given = may_ask && *settings->key_password;
    return ODP_OK;
}

static odp_status clear_refusal(const odp_logon *logon, odp_status rc, odp_error *err)
{
    odp_error trouble;
    if (odp_refusals_remove(&logon->account, secret_of(logon), &trouble) == ODP_OK) return rc;
    *err = trouble;
    if (err->status != ODP_NOMEM) err->status = ODP_AUTH;
    return odp_context(err, "the logon works, but its earlier refusal cannot be cleared");
}

odp_status odp_logon_leave(odp_logon *logon, odp_pass *pass, odp_status rc, odp_error *err)
{
    bool is_oauth = logon->profile.settings.logon_kind == ODP_LOGON_OAUTH;
    odp_monitor_enter(logon->monitor);
    /* With single sign-on, SAP may answer a wrong password with a redirect, and still count it against the user. */
    bool is_refused = pass->gateway == ODP_VERDICT_REFUSED ||
                      (pass->gateway == ODP_VERDICT_REDIRECTED && pass->credentials.user && !logon->is_proven);
    if (rc == ODP_OK) logon->is_proven = logon->was_ever_proven = logon->may_be_stale = true;
    if (is_refused || pass->gateway == ODP_VERDICT_BARRED) stop_sending(logon, is_refused && !is_oauth, err);
    if (is_refused && rc != ODP_AUTH)
        logon->refusal = *err; /* a caller that asks another way still reports the redirect */
    if (logon->profile.hooks.retests_logon && secret_of(logon) &&
        (is_oauth ? pass->issuer : pass->gateway) == ODP_VERDICT_PASSED)
        rc = clear_refusal(logon, rc, err);
    if (pass->is_trial) logon->is_on_trial = false;
    odp_monitor_wake_all(logon->monitor);
    odp_monitor_leave(logon->monitor);
    odp_lock_release(pass->turn);
    odp_buf_free(&pass->bearer);
    return rc;
}
