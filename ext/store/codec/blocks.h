/* blocks.h - streams the blocks that a query finds, one lookup at a time, so that the table may change in between. */
#pragma once

#include "core/batch.h"
#include "core/db.h"
#include "core/schema.h"

/* The last of a block's columns, for a "%s" in a query: format 1 lacks it. */
static inline const char *odp_blocks_checksum_column(bool has_checksums)
{
    return has_checksums ? ", checksum" : "";
}

/* Checks a row of position, data, ops, detail and checksum, as odp_checksum_place takes them. `data` and `ops` are
 * valid until the statement moves. */
odp_status odp_blocks_check_place(sqlite3_stmt *found, odp_value *data, odp_value *ops, odp_error *err);

/* `find` yields that row for the first block whose position is above ?1, which starts as 0.
 * `consume`, unless NULL, runs with the position of each block that has been read. Takes over both, also on failure. */
odp_status odp_blocks_open(const odp_schema *schema, sqlite3_stmt *find, sqlite3_stmt *consume, odp_stream **stream,
                           odp_error *err);
