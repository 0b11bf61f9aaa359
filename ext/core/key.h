/* key.h - the order and identity of rows. */
#pragma once

#include "core/batch.h"
#include "core/schema.h"

/* Appends bytes that memcmp orders as SQLite orders the values of one column. No such string begins another. */
void odp_key_add_value(const odp_value *value, odp_buf *out);
/* Appends that for each key field. */
void odp_key_encode(const odp_schema *schema, odp_row row, odp_buf *out);
/* The size of the first `count` values of such a key, or of all that it has. */
size_t odp_key_prefix_size(const odp_value *key, int count);
int odp_key_compare(const odp_schema *schema, odp_row a, odp_row b);

/* Appends the key for a message: VBELN='0000004711', POSNR='000010'. */
void odp_key_describe(const odp_schema *schema, odp_row row, odp_buf *out);
/* Appends the key as a JSON array, which is how odp_raw and odp_changes name a row. */
void odp_key_json(const odp_schema *schema, odp_row row, odp_buf *out);
