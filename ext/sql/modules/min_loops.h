/* min_loops.h - finds the scans whose rows only go into min() of one column.
 *
 * SQLite asks a virtual table for no order there, unless the column is declared NOT NULL. So it would read all rows,
 * where on a plain table it stops at the first. A key may hold NULL, so we read the statement's program instead. */
#pragma once

#include "core/db.h"

/* *reads is how often SQLite has read the column of a row when it passes that to min(), and it reads it less often of
 * a row that it rejects. It is 0 unless each loop of the running statements with this plan does nothing else. */
odp_status odp_min_loops_find(sqlite3 *db, const char *plan, int column, int *reads, odp_error *err);
