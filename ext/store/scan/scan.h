/* scan.h - delivers the rows of a compressed table that may pass a plan's terms, one at a time and in the order that
 * the plan has promised. It reads the blocks until that has cost as much as a better way would, and then takes that: a
 * join index, or one that carries more columns. So no statement costs more than a few times what the best way does. */
#pragma once

#include "store/scan/grouping.h"
#include "store/scan/joinindex.h"

/* What the scans of one table share. Start with the cache and the hasher as their headers say, and the rest zeroed. */
typedef struct odp_scanned {
    odp_cache cache;
    odp_equality_hasher hasher;
    struct odp_plan_use *uses;
} odp_scanned;

/* Ends the statement: drops its indexes and lets go of the file. No scan may be under way. */
void odp_scanned_rest(odp_scanned *scanned);
void odp_scanned_free(odp_scanned *scanned);

/* Start with `scanned` set and the rest zeroed. */
typedef struct odp_scan {
    int at; /* among the cursor's found rows; after the last row there are none */
    /* Unless NULL, the current row is a record, with these columns in `values`. The cursor has not gone to it. */
    const odp_carried *carried;
    odp_value *values;
    uint32_t link;
    uint64_t *reads; /* by field: how often the plan has read it */

    odp_scanned *scanned;
    struct odp_plan_use *use;
    odp_joinindex *index; /* that it follows */
    odp_probe probe;
    odp_grouping *grouping;
    int64_t delivered;                     /* by the grouping */
    int64_t grouped_at, price_of_grouping; /* in the plan's effort */
    odp_terms terms;
    odp_cursor cursor;
} odp_scan;

/* Takes the arguments of the terms that have been parsed. The number tells their plan from the table's others. */
odp_status odp_scan_start(odp_scan *scan, int plan_number, sqlite3_value **arguments, odp_error *err);
odp_status odp_scan_fetch(odp_scan *scan, odp_error *err);

/* False if the next row takes odp_scan_fetch. */
static inline bool odp_scan_step(odp_scan *scan)
{
    return ++scan->at < scan->cursor.found_count;
}

static inline bool odp_scan_has_row(const odp_scan *scan)
{
    return scan->at < scan->cursor.found_count;
}

/* Leaves out the rest of the rows. */
static inline void odp_scan_finish(odp_scan *scan)
{
    scan->at = scan->cursor.found_count;
}

/* The first key field that the plan's equalities leave open, if the rows come in its order; else -1. For one plan it is
 * always the same field. */
int odp_scan_rising_column(const odp_scan *scan);

/* A cell of the current row, which lasts until any scan moves. False if it takes odp_scan_load. */
__attribute__((always_inline)) static inline bool odp_scan_cell(const odp_scan *scan, int column, odp_value *value,
                                                                odp_spelling *spelling)
{
    scan->reads[column]++;
    if (scan->carried) {
        int place = scan->carried->places[column];
        if (place) *value = scan->values[place - 1];
        return place;
    }
    const odp_cells *cells = odp_cursor_find(&scan->cursor, column);
    if (cells) *value = odp_cells_at(cells, scan->cursor.found[scan->at], spelling);
    return cells;
}

odp_status odp_scan_load(odp_scan *scan, int column, odp_value *value, odp_spelling *spelling, odp_error *err);
/* Moves the cursor to the current row's block, and returns its place there. */
int odp_scan_visit(odp_scan *scan);
int64_t odp_scan_rowid(odp_scan *scan);

/* The scan can be started again. */
void odp_scan_stop(odp_scan *scan);
void odp_scan_free(odp_scan *scan);
