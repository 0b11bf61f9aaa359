/* order.h - puts rows in memory into order. Rows that tie keep theirs. */
#pragma once

#include "query/run/rows.h"

typedef struct odp_sort_key {
    int column;
    bool is_descending, has_nulls_first;
} odp_sort_key;

typedef struct odp_order {
    odp_sort_key *keys;
    int count;
    uint32_t limit; /* only so many rows are wanted; 0 for all */
} odp_order;

static inline int odp_sort_compare(const odp_sort_key *key, const odp_value *a, const odp_value *b)
{
    if ((a->kind == ODP_NULL) != (b->kind == ODP_NULL)) return (a->kind == ODP_NULL) == key->has_nulls_first ? -1 : 1;
    return key->is_descending ? odp_order_of(b, a) : odp_order_of(a, b);
}

/* Also drops the rows past the limit. */
odp_status odp_rows_sort(odp_rows *rows, const odp_order *order, odp_error *err);
