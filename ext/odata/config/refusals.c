/* The file is {"salt": HEX, "accounts": {ID: {FINGERPRINT: MS_SINCE_1970, ...}, ...}}, with the oldest refusal first.
 */
#include "odata/config/refusals.h"

#include <sodium.h>
#include <stdio.h>

#include "core/os/clock.h"
#include "core/os/config.h"
#include "core/parse_json.h"
#include "odata/config/user_file.h"

enum {
    SALT_DIGITS = 32,
    MOST_PER_ACCOUNT = 16, /* each is one more chance in 65,536 that a new secret is taken for a refused one */
    TURN_MS = 30 * 1000,
    WRITER_MS = 10 * 1000,
};

static const int64_t YEAR_10000_MS = 253402300800000;

typedef struct refusal_file {
    odp_buf path;
    json_t *document; /* NULL if there is none to go by */
} refusal_file;

typedef struct fingerprint {
    char text[5];
} fingerprint;

/* Writes the first `digits` hexadecimal digits, at most 32, of a hash of the text. */
static void hash_text(const char *salt, const char *text, size_t digits, char *out)
{
    unsigned char hash[crypto_generichash_BYTES_MIN];
    crypto_generichash(hash, sizeof hash, (const unsigned char *)text, strlen(text), (const unsigned char *)salt,
                       strlen(salt));
    sodium_bin2hex(out, digits + 1, hash, digits / 2);
}

odp_status odp_account_of(const odp_settings *settings, odp_account *account, odp_error *err)
{
    if (sodium_init() < 0) return odp_fail(err, ODP_ERROR, "libsodium cannot start");
    odp_buf name = {0};
    if (settings->logon_kind == ODP_LOGON_OAUTH) {
        odp_buf_printf(&name, "%s\n%s\n%s\n%d", settings->oauth_address.origin, settings->oauth_address.target,
                       settings->oauth_client_id, settings->oauth_unencoded);
    } else {
        /* SAP ignores the letter case of a user. */
        odp_buf_printf(&name, "%s\n%s\n", settings->address.origin, settings->client);
        for (const char *at = settings->logon_kind == ODP_LOGON_BASIC ? settings->user : settings->header; *at; at++)
            odp_buf_byte(&name, *at >= 'a' && *at <= 'z' ? *at - 'a' + 'A' : *at);
    }
    hash_text("", odp_buf_text(&name), sizeof account->id - 1, account->id);
    odp_status rc = odp_buf_check(&name, err);
    odp_buf_free(&name);
    return rc;
}

/* A refusal comes at once, but a first page can take an hour. So those who wait long move on to another lock, which
 * again lets only one of them through. */
odp_status odp_refusals_take_turn(const odp_account *account, const odp_cancel *cancel, odp_lock **turn, odp_error *err)
{
    odp_status rc = ODP_LATER;
    for (int round = 0; rc == ODP_LATER; round++) {
        char name[64];
        snprintf(name, sizeof name, "logon-%s-%d.lock", account->id, round);
        rc = odp_user_file_lock(name, TURN_MS, cancel, turn, err);
    }
    return rc == ODP_ERROR ? ODP_OK : rc;
}

static json_t *accounts_in(const refusal_file *file)
{
    return json_object_get(file->document, "accounts");
}

static odp_status read_file(refusal_file *file, odp_error *err)
{
    bool has_folder = odp_config_path("refused-logons.json", &file->path);
    ODP_TRY(odp_buf_check(&file->path, err));
    if (!has_folder || odp_file_size(odp_buf_text(&file->path)) <= 0) return ODP_OK;
    odp_buf text = {0};
    odp_status rc = odp_config_read(odp_buf_text(&file->path), &text, err);
    if (rc == ODP_OK) rc = odp_parse_json(odp_buf_text(&text), text.size, 0, &file->document, NULL, err);
    odp_buf_free(&text);
    if (json_string_length(json_object_get(file->document, "salt")) != SALT_DIGITS ||
        !json_is_object(accounts_in(file))) {
        json_decref(file->document);
        file->document = NULL;
    }
    return rc == ODP_NOMEM ? rc : ODP_OK;
}

static void free_file(refusal_file *file)
{
    odp_buf_free(&file->path);
    json_decref(file->document);
}

static fingerprint fingerprint_of(const refusal_file *file, const char *secret)
{
    fingerprint made;
    hash_text(json_string_value(json_object_get(file->document, "salt")), secret, sizeof made.text - 1, made.text);
    return made;
}

static int64_t refused_since_ms(const refusal_file *file, const odp_account *account, const char *secret)
{
    const json_t *refused = json_object_get(accounts_in(file), account->id);
    int64_t since_ms = refused ? json_integer_value(json_object_get(refused, fingerprint_of(file, secret).text)) : 0;
    return since_ms > 0 && since_ms < YEAR_10000_MS ? since_ms : 0;
}

odp_status odp_refusals_find(const odp_account *account, const char *secret, int64_t *since_ms, odp_error *err)
{
    refusal_file file = {0};
    odp_status rc = read_file(&file, err);
    *since_ms = refused_since_ms(&file, account, secret);
    free_file(&file);
    return rc;
}

static json_t *new_document(void)
{
    unsigned char bytes[SALT_DIGITS / 2];
    char salt[SALT_DIGITS + 1];
    randombytes_buf(bytes, sizeof bytes);
    return json_pack("{ss s{}}", "salt", sodium_bin2hex(salt, sizeof salt, bytes, sizeof bytes), "accounts");
}

static odp_status add_to(refusal_file *file, const odp_account *account, const char *secret, odp_error *err)
{
    if (!file->document && !(file->document = new_document())) return odp_fail_memory(err);
    json_t *refused = json_object_get(accounts_in(file), account->id);
    if (!json_is_object(refused)) {
        refused = json_object();
        if (json_object_set_new(accounts_in(file), account->id, refused) != 0) return odp_fail_memory(err);
    }
    if (json_object_set_new(refused, fingerprint_of(file, secret).text, json_integer(odp_clock_now_ms())) != 0)
        return odp_fail_memory(err);
    if (json_object_size(refused) > MOST_PER_ACCOUNT)
        json_object_del(refused, json_object_iter_key(json_object_iter(refused)));
    return ODP_OK;
}

static void remove_from(refusal_file *file, const odp_account *account, const char *secret)
{
    json_t *refused = json_object_get(accounts_in(file), account->id);
    json_object_del(refused, fingerprint_of(file, secret).text);
    if (!json_object_size(refused)) json_object_del(accounts_in(file), account->id);
}

/* Ctrl-C does not end the wait for the lock: the refusal has been counted all the same. */
static odp_status set_refused(const odp_account *account, const char *secret, bool is_refused, odp_error *err)
{
    refusal_file file = {0};
    odp_lock *lock;
    ODP_TRY(odp_user_file_lock("refused-logons.lock", WRITER_MS, &(odp_cancel){0}, &lock, err));
    odp_status rc = read_file(&file, err);
    if (rc == ODP_OK && is_refused != (refused_since_ms(&file, account, secret) != 0)) {
        if (is_refused)
            rc = add_to(&file, account, secret, err);
        else
            remove_from(&file, account, secret);
        if (rc == ODP_OK) rc = odp_user_file_write(odp_buf_text(&file.path), file.document, err);
    }
    free_file(&file);
    odp_lock_release(lock);
    return rc;
}

odp_status odp_refusals_add(const odp_account *account, const char *secret, odp_error *err)
{
    return set_refused(account, secret, true, err);
}

odp_status odp_refusals_remove(const odp_account *account, const char *secret, odp_error *err)
{
    int64_t since_ms;
    ODP_TRY(odp_refusals_find(account, secret, &since_ms, err));
    return since_ms ? set_refused(account, secret, false, err) : ODP_OK;
}
