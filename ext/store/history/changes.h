/* changes.h - a table's history as lines of sync, time, operation, key, field, old and new. */
#pragma once

#include "store/history/history.h"

enum { ODP_CHANGES_COLUMNS = 7 };

/* Appends the value and returns true if it is a number. */
typedef bool odp_number_speller(const odp_field *field, const odp_value *value, odp_buf *out);

/* Streams what the syncs after `since` and up to `until` did. With `since` below 0 it starts where the history does.
 * An insert or a delete has a line for each field that is neither NULL nor empty. Borrows the table.
 * `old` and `new` mix all fields. With `spell`, which may be NULL, a number there is ODP_BIG_DECIMAL in its field's
 * spelling.
 */
odp_status odp_changes_open(const odp_table *table, int64_t since, int64_t until, odp_number_speller *spell,
                            odp_stream **stream, odp_error *err);
