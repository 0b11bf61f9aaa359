/* reading.h - reads a statement's rows into memory. */
#pragma once

#include "query/run/rows.h"

/* Steps it to its end. Gives up past `most_rows`. Free the rows also after a failure. */
odp_status odp_rows_read(odp_rows *rows, sqlite3_stmt *statement, odp_budget *budget, int64_t most_rows,
                         odp_error *err);
