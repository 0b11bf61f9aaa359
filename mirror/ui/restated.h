/* restated.h - tells the person who looks at an earlier state, or at changes, that amounts have since been put right.
 */
#pragma once

#include "store/history/changes.h"

/* Says nothing unless they were, after this sync. */
void cli_note_restated(sqlite3 *db, const char *name, int64_t sync);
/* The same for each table, at a moment as the person named it. */
odp_status cli_note_all_restated(sqlite3 *db, const char *when, odp_error *err);
/* Says nothing unless they were, by one of the span's syncs. */
void cli_note_restated_within(odp_table *table, const odp_span *span);
