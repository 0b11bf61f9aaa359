/* classify.h - decides what each record from SAP does to the table, and stops at one that it would have to guess about.
 */
#pragma once

#include "core/batch.h"
#include "sync/contract/plan.h"

/* Start with the first members set and the rest zeroed. */
typedef struct sync_meaning {
    const sync_plan *plan;
    bool is_delta;
    bool ignores_load_filter;
    bool select_has_grown; /* the subscription was made for fewer fields */
    int64_t rows_before;   /* arrival numbers go on from here */
    int64_t kept;          /* records so far that are not skipped */
} sync_meaning;

/* Sets the batch's ops to ODP_OP_PUT, DELETE, BEFORE (in a sum table: adds, but describes the row as it was) or SKIP.
 * Afterwards no cell is ODP_ABSENT, and only --ignore-unexpected leaves any ODP_BAD. */
odp_status sync_meaning_read(sync_meaning *meaning, odp_batch *batch, odp_error *err);
/* What the change mode, counter and record mode of a row say: ODP_OP_PUT, DELETE or BEFORE. */
odp_status sync_meaning_image(const sync_meaning *meaning, odp_row row, uint8_t *op, odp_error *err);
/* Makes rows of another table the records of an append table that follow record number `before`. */
odp_status sync_meaning_adopt(const sync_plan *plan, odp_batch *batch, int64_t before, odp_error *err);
