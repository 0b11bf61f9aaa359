/* kept_rows.h - the rows of an odp_query that a join reads again and again, with an index on one column. SQLite builds
 * no index on a virtual table by itself. */
#pragma once

#include "query/run/index.h"

/* Starts zeroed. */
typedef struct odp_kept_rows {
    odp_budget budget;
    odp_rows rows;
    struct odp_column_index *indexes;
} odp_kept_rows;

/* Fails with ODP_DECISION if they are too many. */
odp_status odp_kept_rows_read(odp_kept_rows *kept, sqlite3_stmt *statement, odp_error *err);
/* Finds the rows whose column SQLite might call equal to the value: the first, or 0, and the next after each. */
odp_status odp_kept_rows_find(odp_kept_rows *kept, sqlite3 *db, int column, sqlite3_value *value, uint32_t *first,
                              const uint32_t **next, odp_error *err);
void odp_kept_rows_free(odp_kept_rows *kept);
