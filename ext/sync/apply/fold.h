/* fold.h - turns the sorted records for one key into the row that they leave. */
#pragma once

#include "core/batch.h"
#include "core/decimal.h"
#include "sync/contract/plan.h"

typedef enum sync_folding {
    SYNC_FOLD_DELTA, /* the records change the stored row */
    SYNC_FOLD_LOAD,  /* they are all there is to the row, and two for one key mean that the key is wrong */
    SYNC_FOLD_FILL,  /* they supply only the fields in slots from `first_new_slot`, for rows that exist */
} sync_folding;

/* Start with the first members set and the rest zeroed. */
typedef struct sync_fold {
    const sync_plan *plan;
    odp_stream *records; /* in key order, and in order of arrival within a key */
    sync_folding how;
    int first_new_slot;
    bool checks_own_key; /* against SAP's key, where the two differ */

    odp_row next; /* the first record of the next key; its batch is NULL after the last */
    odp_batch *copies[2], *result;
    int *measures;
    int measure_count;
    odp_decimal *totals;
    bool *has_total;
    bool has_dropped_fields;
    int *identifiers; /* the columns that are in SAP's key and not in ours */
    int identifier_count;
} sync_fold;

/* sync_fold_close is due even if this fails. */
odp_status sync_fold_open(sync_fold *fold, odp_error *err);
/* Takes all records with the key of `next`. `stored` is the table's row for that key, or has no batch. So has *row, if
 * no row is left. It is valid until the next call. */
odp_status sync_fold_take(sync_fold *fold, odp_row stored, odp_row *row, odp_error *err);
void sync_fold_close(sync_fold *fold);

odp_status sync_fail_duplicate(const odp_schema *schema, odp_row row, odp_error *err);
/* Whether two rows have the same exact values. */
bool sync_rows_equal(const odp_schema *schema, odp_row a, odp_row b);
