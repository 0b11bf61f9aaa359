/* copy.h - a snapshot in a scratch database, compressed, where lookups find their rows as in a mirrored table. */
#pragma once

#include "core/batch.h"
#include "store/scan/terms.h"

typedef struct odp_live_copy odp_live_copy;

/* Reads `rows` to the end. The terms are those of all later searches. On failure *copy is NULL. */
odp_status odp_live_copy_make(odp_stream *rows, const odp_terms *terms, odp_live_copy **copy, odp_error *err);
void odp_live_copy_free(odp_live_copy *copy); /* accepts NULL */

/* Both move to a row that may pass the terms, if there is one more. */
odp_status odp_live_copy_search(odp_live_copy *copy, sqlite3_value **arguments, bool *has_row, odp_error *err);
odp_status odp_live_copy_next(odp_live_copy *copy, bool *has_row, odp_error *err);

/* The current row, valid until the next call. A cell costs less, since it decodes only its own column. */
odp_status odp_live_copy_cell(odp_live_copy *copy, int column, const odp_value **cell, odp_error *err);
odp_status odp_live_copy_row(odp_live_copy *copy, odp_row *row, odp_error *err);
