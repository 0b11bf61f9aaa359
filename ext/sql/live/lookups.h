/* lookups.h - all scans that one place in a statement makes of a live table. The first few go to SAP with their own
 * filters. Then the table is read once, with the conditions that have never changed, and that copy serves the rest. */
#pragma once

#include "sql/live/copy.h"
#include "sql/live/plan.h"
#include "sql/live/snapshot.h"

/* Starts zeroed. */
typedef struct odp_lookups {
    struct odp_lookup *by_plan; /* SQLite has a plan for each arm of an OR */
    odp_live_tally tally;
} odp_lookups;

/* Where one scan gets its rows: from SAP, from a copy, or from neither if no row can pass. */
typedef struct odp_live_rows {
    const odp_live_columns *columns;
    odp_stream *stream; /* for the caller to close, before the next scan starts */
    odp_live_copy *copy;
    bool has_row; /* of a copy, which has been searched */
} odp_live_rows;

/* Takes what xFilter is given. */
odp_status odp_lookups_scan(odp_lookups *lookups, odp_live_table *table, int plan_number, const char *plan_text,
                            sqlite3_value **arguments, odp_live_rows *rows, odp_error *err);
/* Leaves it zeroed. */
void odp_lookups_free(odp_lookups *lookups);
