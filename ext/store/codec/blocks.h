/* blocks.h - streams the blocks that a query finds, one lookup at a time, so that the table may change in between. */
#pragma once

#include "core/batch.h"
#include "core/db.h"
#include "core/schema.h"

/* `find` yields position, data and ops of the first block whose position is above ?1, which starts as 0.
 * `consume`, unless NULL, runs with the position of each block that has been read. Takes over both, also on failure. */
odp_status odp_blocks_open(const odp_schema *schema, sqlite3_stmt *find, sqlite3_stmt *consume, odp_stream **stream,
                           odp_error *err);
