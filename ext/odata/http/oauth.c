#include "odata/http/oauth.h"

#include "core/os/clock.h"
#include "core/parse_json.h"
#include "core/units.h"
#include "odata/http/http.h"
#include "odata/http/network.h"
#include "odata/http/url.h"

enum { MOST_REPLY_BYTES = 1 << 20, MARGIN_MS = 60 * 1000, LONGEST_LIFE_S = 366 * 24 * 3600 };

/* A token with no stated life is used until SAP turns it down. */
static int64_t useful_life_ms(const json_t *expires_in)
{
    double seconds = json_number_value(expires_in);
    int64_t spelled;
    if (json_is_string(expires_in) && odp_count_parse(json_string_value(expires_in), &spelled))
        seconds = (double)spelled;
    int64_t life_ms = (int64_t)((seconds > 0 && seconds < LONGEST_LIFE_S ? seconds : LONGEST_LIFE_S) * 1000);
    return life_ms - (life_ms / 2 < MARGIN_MS ? life_ms / 2 : MARGIN_MS);
}

/* Of the reply, only the error's code is shown: its description may repeat what was sent. */
static odp_status explain(const odp_profile *profile, const odp_transfer *transfer, const json_t *reply, odp_error *err)
{
    const odp_settings *settings = &profile->settings;
    const char *origin = settings->oauth_address.origin;
    int status = odp_transfer_status(transfer);
    const char *code = json_string_value(json_object_get(reply, "error"));
    if (!code || code[strspn(code, "abcdefghijklmnopqrstuvwxyz_")]) code = "";
    if (status == 407) return odp_network_fail_proxy_logon(settings, &profile->issuer, status, err);
    if (status == 400 || status == 401 || status == 403) {
        odp_error_set(err, ODP_AUTH, "%s refused the logon of the OAuth client %s (HTTP %d%s%s)", origin,
                      settings->oauth_client_id, status, *code ? ", " : "", code);
        if (!*settings->oauth_secret)
            return odp_hint(err,
                            "check the client's id, certificate and scopes; if it has a secret too, set %sOAUTH_SECRET",
                            settings->prefix);
        return odp_hint(err,
                        "check the client's id, secret and scopes, and that it may use client credentials; for a "
                        "secret with + or %%, some issuers need %sOAUTH_UNENCODED=%s",
                        settings->prefix, settings->oauth_unencoded ? "false" : "true");
    }
    bool may_pass = status == 408 || status == 429 || status >= 500;
    odp_error_set(err, may_pass ? ODP_LATER : ODP_ERROR, "%s sent no OAuth token (HTTP %d)", origin, status);
    if (!may_pass) return odp_hint(err, "%s must be the token endpoint", odp_setting_label(settings, "oauth_url").text);
    err->cause = ODP_CAUSE_TRANSIENT;
    err->retry_after_ms = odp_transfer_retry_after_ms(transfer);
    return odp_hint(err, "try again later");
}

/* RFC 6749 5.2 has other codes for a wrong scope or grant, which are mended without a new secret. */
static odp_verdict verdict_of(int status, const json_t *reply)
{
    const char *code = json_string_value(json_object_get(reply, "error"));
    if (status == 200) return ODP_VERDICT_PASSED;
    if (status == 401) return ODP_VERDICT_REFUSED;
    if (status != 400 && status != 403) return ODP_VERDICT_NONE;
    if (!code) return status == 400 ? ODP_VERDICT_REFUSED : ODP_VERDICT_NONE;
    return strcmp(code, "invalid_client") == 0 ? ODP_VERDICT_REFUSED : ODP_VERDICT_NONE;
}

static odp_status read_token(const odp_profile *profile, odp_transfer *transfer, odp_buf *body, odp_buf *token,
                             int64_t *renew_at_ms, odp_verdict *verdict, odp_error *err)
{
    int64_t asked_ms = odp_clock_steady_ms();
    odp_status rc = odp_transfer_read_to(transfer, MOST_REPLY_BYTES, err);
    int status = odp_transfer_status(transfer);
    if (rc != ODP_OK && (status < 400 || rc != ODP_LATER)) return rc;
    json_t *reply;
    ODP_TRY(odp_parse_json(odp_buf_text(body), body->size, 0, &reply, NULL, err));
    const char *text = json_string_value(json_object_get(reply, "access_token"));
    *verdict = verdict_of(status, reply);
    if (status == 200 && text && *text) {
        odp_buf_puts(token, text);
        *renew_at_ms = asked_ms + useful_life_ms(json_object_get(reply, "expires_in"));
        rc = odp_buf_check(token, err);
    } else {
        rc = explain(profile, transfer, reply, err);
    }
    json_decref(reply);
    return rc;
}

static void add_form_value(const char *name, const char *value, odp_buf *form)
{
    if (!*value) return;
    odp_buf_printf(form, "&%s=", name);
    odp_url_encode(value, strlen(value), "", form);
}

/* RFC 6749 2.3.1 has both parts of the Basic logon form-encoded, but not every issuer decodes them. Text that decoding
 * would not change goes as it is, which both kinds read alike. */
static const char *basic_part(const odp_settings *settings, const char *text, const char *special, odp_buf *encoded)
{
    if (settings->oauth_unencoded || !strpbrk(text, special)) return text;
    odp_url_encode(text, strlen(text), "", encoded);
    return odp_buf_text(encoded);
}

odp_status odp_oauth_fetch(odp_profile *profile, odp_cancel cancel, odp_buf *token, int64_t *renew_at_ms,
                           odp_verdict *verdict, odp_error *err)
{
    const odp_settings *settings = &profile->settings;
    const char *pasted = settings->oauth_address.target;
    odp_buf target = {0};
    odp_buf form = {0};
    odp_buf body = {0};
    odp_buf id = {0};
    odp_buf secret = {0};
    odp_http *http = NULL;
    odp_transfer *transfer = NULL;
    if (*pasted != '/') odp_buf_byte(&target, '/');
    odp_url_encode(pasted, strlen(pasted), "/?&=%;:+,$!", &target);
    odp_buf_puts(&form, "grant_type=client_credentials");
    add_form_value("scope", settings->oauth_scope, &form);
    odp_credentials credentials = {0};
    if (*settings->oauth_secret) {
        credentials.user = basic_part(settings, settings->oauth_client_id, "+%:", &id);
        credentials.password = basic_part(settings, settings->oauth_secret, "+%", &secret);
    } else {
        add_form_value("client_id", settings->oauth_client_id, &form); /* RFC 8705: the certificate proves it */
    }
    odp_request request = {.target = odp_buf_text(&target),
                           .accept = "application/json",
                           .form = odp_buf_text(&form),
                           .post = true,
                           .once = true};
    odp_status rc = target.failed || form.failed || id.failed || secret.failed ? odp_fail_memory(err) : ODP_OK;
    if (rc == ODP_OK) rc = odp_http_open(profile, &profile->issuer, cancel, &http, err);
    if (rc == ODP_OK) rc = odp_transfer_open(http, &request, &credentials, &body, &transfer, err);
    if (rc == ODP_OK) rc = read_token(profile, transfer, &body, token, renew_at_ms, verdict, err);
    odp_transfer_close(transfer);
    odp_http_close(http);
    odp_buf_free(&secret);
    odp_buf_free(&id);
    odp_buf_free(&body);
    odp_buf_free(&form);
    odp_buf_free(&target);
    return rc;
}
