/* fold.h - walks sorted records key by key, and has the apply mode turn those of one key into the row that they leave.
 */
#pragma once

#include "core/decimal.h"
#include "sync/apply/classify.h"

typedef enum odp_folding {
    ODP_FOLD_DELTA,  /* the records change the stored row */
    ODP_FOLD_LOAD,   /* they are all there is to the row, and two for one key mean that the key is wrong */
    ODP_FOLD_FILL,   /* they supply only the new columns, for rows that exist */
    ODP_FOLD_REPLAY, /* they are a key's whole story, taken as it comes */
} odp_folding;

/* What is known when a delta is applied. */
typedef struct odp_delta_facts {
    bool may_repeat; /* the table may already hold what some records bring */
    bool negates;    /* the source negates what it takes back */
    bool may_be_old; /* some records may be older than a field that SAP has added */
} odp_delta_facts;

/* Start with the first members set and the rest zeroed. */
typedef struct odp_fold {
    const odp_plan *plan;
    odp_stream *records; /* in key order, and in order of arrival within a key */
    odp_folding how;
    odp_delta_facts facts;
    const bool *is_new; /* per column, for ODP_FOLD_FILL */
    bool is_snapshot;   /* a load that no delta will follow */

    odp_row next;         /* the first record of the next key; its batch is NULL after the last */
    int64_t taken;        /* records for the latest key */
    int64_t row_copies;   /* outside a delta: how many of those, at their end, are whole rows of an upsert */
    bool has_overwritten; /* some record has replaced or removed a row */
    bool has_strays;      /* some record has not met its own stored row */

    odp_batch *copies[2], *result;
    odp_columns measures;
    struct odp_fold_total {
        odp_decimal sum;
        bool has_value;
    } * totals; /* per measure */
    bool has_dropped_fields;
} odp_fold;

/* odp_fold_close is due even if this fails. */
odp_status odp_fold_open(odp_fold *fold, odp_error *err);
/* Takes all records with the key of `next`. `stored` is the table's row for that key, or has no batch. So has *row, if
 * no row is left. It is valid until the next call. */
odp_status odp_fold_take(odp_fold *fold, odp_row stored, odp_row *row, odp_error *err);
void odp_fold_close(odp_fold *fold);

/* For the apply modes. */

/* Moves on one record, and tells whether that has the same key. *kept is one of the key's records, and stays valid. */
odp_status odp_fold_step(odp_fold *fold, odp_row *kept, bool *is_same_key, odp_error *err);
/* Begins a row in `result`: the record's values, but the stored row's in columns that the record has no say in. */
void odp_fold_compose(odp_fold *fold, odp_row stored, odp_row record);
odp_status odp_fold_finish_row(odp_fold *fold, odp_row *row, odp_error *err);

/* Keys are matched by what SQL sees, and a time's fraction or a date's time of day can hide behind that. */
odp_status odp_fold_check_same_key(const odp_fold *fold, odp_row row, odp_error *err);
odp_status odp_fail_duplicate(const odp_schema *schema, odp_row row, odp_error *err);

static inline uint8_t odp_op_of(odp_row row)
{
    return row.batch->ops[row.index];
}
