#include "core/mask.h"

#include <sodium.h>

static void write_mac(const odp_masker *masker, const char *bytes, size_t size, char *hex, size_t digits)
{
    unsigned char mac[crypto_auth_hmacsha256_BYTES];
    crypto_auth_hmacsha256_state state = masker->keyed;
    crypto_auth_hmacsha256_update(&state, (const unsigned char *)bytes, size);
    crypto_auth_hmacsha256_final(&state, mac);
    sodium_bin2hex(hex, digits + 1, mac, digits / 2);
}

odp_status odp_masker_init(odp_masker *masker, const char *key, odp_error *err)
{
    if (sodium_init() < 0) return odp_fail(err, ODP_ERROR, "libsodium cannot start");
    crypto_auth_hmacsha256_init(&masker->keyed, (const unsigned char *)key, strlen(key));
    write_mac(masker, "", 0, masker->key_id, ODP_KEY_ID_BYTES); /* the empty text has no pseudonym */
    return ODP_OK;
}

odp_status odp_masker_init_once(odp_masker *masker, odp_error *err)
{
    unsigned char key[crypto_auth_hmacsha256_KEYBYTES];
    if (sodium_init() < 0) return odp_fail(err, ODP_ERROR, "libsodium cannot start");
    randombytes_buf(key, sizeof key);
    *masker = (odp_masker){0};
    crypto_auth_hmacsha256_init(&masker->keyed, key, sizeof key);
    sodium_memzero(key, sizeof key);
    return ODP_OK;
}

odp_value odp_mask_value(const odp_masker *masker, const odp_value *value, char *text)
{
    odp_value clear = value->kind == ODP_TEXT_WITH_RAW ? odp_value_shown(value) : *value;
    if (!odp_value_has_bytes(&clear) || odp_value_is_initial(&clear)) return clear;
    write_mac(masker, clear.bytes, clear.size, text, ODP_PSEUDONYM_BYTES);
    return odp_bytes(clear.kind == ODP_BAD ? ODP_BAD : ODP_TEXT, text, ODP_PSEUDONYM_BYTES);
}

odp_status odp_mask_column(const odp_masker *masker, odp_batch *batch, int column, odp_error *err)
{
    const odp_column clear = batch->columns[column];
    odp_value *values = odp_arena_alloc(&batch->arena, (size_t)clear.value_count * sizeof *values);
    char *texts = odp_arena_alloc(&batch->arena, (size_t)clear.value_count * ODP_PSEUDONYM_BYTES + 1);
    if (!values || !texts) return odp_fail_memory(err);
    for (int i = 0; i < clear.value_count; i++, texts += ODP_PSEUDONYM_BYTES)
        values[i] = odp_mask_value(masker, &clear.values[i], texts);
    batch->columns[column] = (odp_column){.values = values, .codes = clear.codes, .value_count = clear.value_count};
    batch->encoded = (odp_value){0};
    return ODP_OK;
}

odp_status odp_mask_batch(const odp_masker *masker, const odp_schema *schema, odp_batch *batch, odp_error *err)
{
    size_t bytes = (size_t)batch->column_count * sizeof *batch->columns;
    odp_column *clear = odp_arena_alloc(&batch->arena, bytes);
    if (!clear) return odp_fail_memory(err);
    batch->clear = memcpy(clear, batch->columns, bytes);
    for (int column = 0; column < schema->count; column++)
        if (schema->fields[column].masked) ODP_TRY(odp_mask_column(masker, batch, column, err));
    return ODP_OK;
}

bool odp_is_pseudonym(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (!text[i] || !strchr("0123456789abcdef", text[i])) return false;
    return size == ODP_PSEUDONYM_BYTES;
}

bool odp_schema_has_masks(const odp_schema *schema)
{
    for (int i = 0; i < schema->count; i++)
        if (schema->fields[i].masked) return true;
    return false;
}
