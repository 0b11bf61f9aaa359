#include "sync/personal/mask_key.h"

#include <sodium.h>

#include "core/os/config.h"
#include "core/os/environment.h"
#include "odata/config/secret.h"
#include "odata/config/user_file.h"
#include "sql.h"
#include "store/names.h"

#define BLANKS " \t\r\n"
#define KEY_FILE "mask-key"
#define COMMAND_FILE "mask-key-command"

enum {
    SHORTEST_KEY_BYTES = 16, /* whoever has the mirror can test guesses against the key's id */
    LOCK_WAIT_MS = 10000,
};

typedef struct seeker {
    const char *key;
    const char *origin; /* of the key; while there is none, the file that would hold it, or NULL */
    odp_cancel cancel;
    odp_arena arena;
} seeker;

/* *text is the first line of one of the user's files, or NULL if there is no such file. */
static odp_status read_user_file(seeker *self, const char *name, const char **text, odp_error *err)
{
    odp_buf path = {0};
    odp_buf contents = {0};
    *text = NULL;
    if (!odp_config_path(name, &path)) return ODP_OK;
    self->origin = odp_arena_text(&self->arena, odp_buf_text(&path));
    odp_status rc = self->origin ? odp_buf_check(&path, err) : odp_fail_memory(err);
    if (rc == ODP_OK) rc = odp_config_check_private(self->origin, err);
    if (rc == ODP_OK) rc = odp_config_read(self->origin, &contents, err);
    const char *line = odp_buf_text(&contents);
    if (rc == ODP_OK && strlen(line) < contents.size)
        rc = odp_fail_hint(err, ODP_USAGE, "save it as UTF-8", "%s is not UTF-8 text", self->origin);
    if (rc == ODP_OK && !(*text = odp_arena_copy(&self->arena, line, strcspn(line, "\r\n")))) rc = odp_fail_memory(err);
    odp_buf_free(&path);
    odp_buf_free(&contents);
    return rc != ODP_OK && err->cause == ODP_CAUSE_NOT_FOUND ? ODP_OK : rc;
}

static odp_status seek(seeker *self, odp_error *err)
{
    self->key = odp_environment_get("ODP_MASK_KEY", &self->arena);
    const char *command = odp_environment_get("ODP_MASK_KEY_COMMAND", &self->arena);
    if (self->arena.failed) return odp_fail_memory(err);
    self->origin = self->key ? "ODP_MASK_KEY" : command ? "ODP_MASK_KEY_COMMAND" : NULL;
    if (self->key) return ODP_OK;
    if (!command) ODP_TRY(read_user_file(self, COMMAND_FILE, &command, err));
    if (!command) return read_user_file(self, KEY_FILE, &self->key, err);
    if (odp_secret_from_command(command, self->cancel, &self->arena, &self->key, err) != ODP_ERROR)
        return self->key ? ODP_OK : err->status;
    odp_hint(err, "run it by hand: it must print the mask key and exit with 0");
    return odp_context(err, "%s", self->origin);
}

static odp_status write_new_key(seeker *self, const odp_watcher *watcher, odp_error *err)
{
    unsigned char bytes[crypto_auth_hmacsha256_KEYBYTES];
    char hex[2 * sizeof bytes + 1];
    if (sodium_init() < 0) return odp_fail(err, ODP_ERROR, "libsodium cannot start");
    randombytes_buf(bytes, sizeof bytes);
    self->key = odp_arena_format(&self->arena, "%s\n", sodium_bin2hex(hex, sizeof hex, bytes, sizeof bytes));
    if (!self->key) return odp_fail_memory(err);
    ODP_TRY(odp_config_write(self->origin, self->key, err));
    odp_notice(watcher,
               "a new mask key is in %s; keep a copy where you keep passwords, as masked tables cannot be synced "
               "without it",
               self->origin);
    return ODP_OK;
}

/* Under a lock, or two first uses would each mask with a key of their own, and one key would be lost. */
static odp_status make_key(seeker *self, const odp_watcher *watcher, odp_error *err)
{
    odp_lock *lock;
    ODP_TRY(odp_user_file_lock(KEY_FILE ".lock", LOCK_WAIT_MS, &self->cancel, &lock, err));
    odp_status rc = read_user_file(self, KEY_FILE, &self->key, err);
    if (rc == ODP_OK && !self->key) rc = write_new_key(self, watcher, err);
    odp_lock_release(lock);
    return rc;
}

/* Blanks around the key do not count: editors and shells add them. */
static odp_status take_key(seeker *self, odp_masker *masker, odp_error *err)
{
    const char *key = self->key + strspn(self->key, BLANKS);
    size_t size = strlen(key);
    while (size && strchr(BLANKS, key[size - 1])) size--;
    if (size < SHORTEST_KEY_BYTES)
        return odp_fail_hint(err, ODP_USAGE, "use a random one, such as openssl rand -hex 32 prints",
                             "the mask key from %s has fewer than %d characters, so it could be guessed", self->origin,
                             SHORTEST_KEY_BYTES);
    key = odp_arena_copy(&self->arena, key, size);
    return key ? odp_masker_init(masker, key, err) : odp_fail_memory(err);
}

static odp_status advise_right_key(odp_error *err)
{
    return odp_hint(err, "put the key that it was masked with into ODP_MASK_KEY or your file " KEY_FILE
                         "; if that key is lost, remove the masked tables and add them again");
}

static odp_status fetch(seeker *self, odp_names ids, bool may_make, const odp_watcher *watcher, odp_masker *masker,
                        odp_error *err)
{
    ODP_TRY(seek(self, err));
    if (!self->key && ids.count) {
        odp_error_set(err, ODP_DECISION,
                      "the mirror's mask key is missing: ODP_MASK_KEY is not set, and there is no %s",
                      self->origin ? self->origin : "configuration folder");
        return advise_right_key(err);
    }
    if (!self->key && !may_make) return odp_fail(err, ODP_USAGE, "the mirror has no masked field, and there is no key");
    if (!self->key) ODP_TRY(make_key(self, watcher, err));
    ODP_TRY(take_key(self, masker, err));
    for (int i = 0; i < ids.count; i++) {
        if (strcmp(ids.items[i], masker->key_id) == 0) continue;
        odp_error_set(err, ODP_DECISION,
                      "the mirror was masked with another key than the one from %s, so equal values would no longer "
                      "be equal",
                      self->origin);
        return advise_right_key(err);
    }
    return ODP_OK;
}

odp_status odp_mask_key_fetch(const odp_mirror *mirror, bool may_make, const odp_watcher *watcher, odp_masker *masker,
                              odp_error *err)
{
    seeker self = {.cancel = mirror->host.cancel};
    odp_names ids = {0};
    odp_status rc = odp_names_select(mirror->db, &ids, err, "%s", odp_sql_mask_key_ids);
    if (rc == ODP_OK) rc = fetch(&self, ids, may_make, watcher, masker, err);
    if (rc != ODP_OK) *masker = (odp_masker){0};
    odp_names_free(&ids);
    odp_arena_free(&self.arena);
    return rc;
}
