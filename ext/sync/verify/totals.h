/* totals.h - exact totals of each amount, per currency or unit, in the mirror and in SAP. */
#pragma once

#include "core/batch.h"
#include "core/decimal.h"
#include "core/schema.h"

typedef enum sync_side { SYNC_IN_MIRROR, SYNC_IN_SAP, SYNC_SIDES } sync_side;

enum { SYNC_MOST_UNITS = 200 }; /* for one amount; further ones share a total */

typedef struct sync_total {
    odp_value unit; /* NULL if there is none */
    bool is_rest;   /* of all units that have no total of their own */
    odp_decimal sums[SYNC_SIDES];
} sync_total;

typedef struct sync_amount {
    const char *name;
    int scale;
    int column;
    int unit_column;    /* or -1 */
    sync_total *totals; /* in order of first use; none while all values are zero */
    size_t count, capacity;
} sync_amount;

/* Starts zeroed. */
typedef struct sync_totals {
    sync_amount *amounts;
    size_t count, capacity;
    odp_arena arena;
} sync_totals;

odp_status sync_totals_include(sync_totals *totals, const odp_schema *schema, int column, odp_error *err);
odp_status sync_totals_add(sync_totals *totals, sync_amount *amount, sync_side side, odp_row row, odp_error *err);
void sync_totals_free(sync_totals *totals);
