/* mask.h - keyed pseudonyms: the first 96 bits of a text's HMAC-SHA-256, in hex. They are part of the file format. */
#pragma once

#include <sodium/crypto_auth_hmacsha256.h>

#include "core/batch.h"
#include "core/schema.h"

enum { ODP_KEY_ID_BYTES = 16 };

/* Holds what the key does, so it never leaves memory. Any thread may use one. */
typedef struct odp_masker {
    crypto_auth_hmacsha256_state keyed;
    char key_id[ODP_KEY_ID_BYTES + 1]; /* tells keys apart without giving them away; empty while it has none */
} odp_masker;

odp_status odp_masker_init(odp_masker *masker, const char *key, odp_error *err);
/* With a random key that is kept nowhere, so that nobody can ever tell what its pseudonyms stand for. */
odp_status odp_masker_init_once(odp_masker *masker, odp_error *err);

/* For a text, or a value that did not parse. One that odp_value_is_initial stays as it is, since SAP means "none" by
 * it. The result borrows from the value or from `text`, which has room for ODP_PSEUDONYM_BYTES and a NUL. */
odp_value odp_mask_value(const odp_masker *masker, const odp_value *value, char *text);
/* Masks each distinct value of a sealed batch's column. The clear ones are not overwritten, so they may be borrowed. */
odp_status odp_mask_column(const odp_masker *masker, odp_batch *batch, int column, odp_error *err);
/* The same for each masked field, and sets the batch's `clear`. */
odp_status odp_mask_batch(const odp_masker *masker, const odp_schema *schema, odp_batch *batch, odp_error *err);

bool odp_is_pseudonym(const char *text, size_t size);
bool odp_schema_has_masks(const odp_schema *schema);
