/* difference.h - the net difference between two states of a table: a line for each key whose row differs. */
#pragma once

#include "store/history/changes.h"

/* The columns are operation, changed and the table's later fields. A delete has the row as it was at first. With
 * `shows_old`, each field outside the key is followed by its earlier value, and only those hold a deleted row.
 * A span that starts before the first load has all rows as inserts. Borrows the table and `cancel`. */
odp_status odp_difference_open(const odp_table *table, const odp_span *span, bool shows_old, const odp_cancel *cancel,
                               odp_stream **stream, odp_error *err);
/* Counts those lines. */
odp_status odp_difference_count(const odp_table *table, const odp_span *span, const odp_cancel *cancel,
                                odp_change_counts *counts, odp_error *err);
