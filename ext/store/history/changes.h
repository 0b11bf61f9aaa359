/* changes.h - a table's history as lines of sync, time, operation, key, field, old and new. */
#pragma once

#include "core/texts.h"
#include "store/history/history.h"

enum { ODP_CHANGES_COLUMNS = 7 };

/* The syncs after `since` and up to `until`. With `since` below 0 it starts where the history does. */
typedef struct odp_span {
    int64_t since, until;
    odp_texts fields; /* the only ones of interest, if there are any */
} odp_span;

typedef struct odp_change_counts {
    int64_t inserted, updated, deleted, loaded;
} odp_change_counts;

/* Appends the value and returns true if it is a number. */
typedef bool odp_number_speller(const odp_field *field, const odp_value *value, odp_buf *out);

/* Streams what those syncs did. An insert or a delete has a line for each field that is neither NULL nor empty.
 * Borrows the table and the span's fields. `old` and `new` mix all fields. With `spell`, which may be NULL, a number
 * there is ODP_BIG_DECIMAL in its field's spelling. */
odp_status odp_changes_open(const odp_table *table, const odp_span *span, odp_number_speller *spell,
                            odp_stream **stream, odp_error *err);
/* Adds up the rows that each of those syncs changed, in whichever field, and reads none of them. */
odp_status odp_changes_count(const odp_table *table, const odp_span *span, odp_change_counts *counts, odp_error *err);
