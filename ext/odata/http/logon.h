/* logon.h - what a client and its clones share, and the rule that keeps an SAP user from being locked: until a logon
 * has succeeded one request is under way at a time, and after a refusal none. For a password, token or OAuth
 * secret, both hold across the processes of this user. Safe on any thread. */
#pragma once

#include "core/os/file.h"
#include "odata/http/http.h"
#include "odata/http/verdict.h"

typedef struct odp_logon odp_logon;

/* The arguments are those of odp_profile_load. It lives until each holder has released it. */
odp_status odp_logon_open(const char *system, const odp_given *given, odp_hooks hooks, odp_cancel cancel,
                          odp_logon **logon, odp_error *err);
odp_logon *odp_logon_hold(odp_logon *logon);
void odp_logon_release(odp_logon *logon); /* accepts NULL */
odp_profile *odp_logon_profile(odp_logon *logon);
void odp_logon_doubt(odp_logon *logon);

/* Leave to send one request. Starts zeroed. */
typedef struct odp_pass {
    odp_credentials credentials;
    odp_buf bearer;    /* the value of its Authorization header */
    const char *token; /* one that the user supplies */
    int token_number;  /* of one from OAuth */
    bool has_new_token;
    bool is_trial;
    odp_lock *turn;      /* of a trial, among processes */
    odp_verdict gateway; /* set by the sender */
    odp_verdict issuer;  /* if an OAuth token was asked for */
} odp_pass;

/* Waits for its turn, and renews an OAuth token that is due. odp_logon_leave is due even if this fails. */
odp_status odp_logon_enter(odp_logon *logon, odp_cancel cancel, odp_pass *pass, odp_error *err);
/* After a refusal: whether that may just mean that the token has expired. If so, the pass has a new one. */
odp_status odp_logon_renew(odp_logon *logon, odp_cancel cancel, odp_pass *pass, bool *is_renewed, odp_error *err);
/* After our own key did not open: whether the person has now given its password. */
odp_status odp_logon_unlock_key(odp_logon *logon, odp_cancel cancel, const odp_pass *pass, bool *is_given,
                                odp_error *err);
/* Once the reply has begun or the request has failed. Remembers or clears a refusal, and returns `rc` unless a refusal
 * could not be cleared. */
odp_status odp_logon_leave(odp_logon *logon, odp_pass *pass, odp_status rc, odp_error *err);
