/* checksum.h - the checksums of the mirror's own rows, and those that tie a block to its place. docs/format.md
 * specifies them.
 *
 * A writer's connection has temporary triggers that keep the checksum of each row that it writes, so no statement needs
 * to know of it. An update carries a mismatch along: writing to a damaged row never makes it pass. */
#pragma once

#include "core/db.h"
#include "store/damage.h"

/* Gives the connection the SQL functions odp_row_checksum and odp_place_checksum. */
odp_status odp_checksum_register(sqlite3 *db, odp_error *err);
/* These need the functions. The first sets the checksum of each row, for a mirror that had none. */
odp_status odp_checksum_all_rows(sqlite3 *db, odp_error *err);
odp_status odp_checksum_keep_rows(sqlite3 *db, odp_error *err);

/* Checks the current row of a SELECT * on one of the mirror's own tables. One of format 1 passes. */
odp_status odp_checksum_check_row(sqlite3_stmt *row, odp_error *err);
/* Runs such a SELECT, with SQLite's formats, and checks each row. Unless `value` is NULL, it gets the named column of
 * the last row, or 0. */
odp_status odp_checksum_select(sqlite3 *db, const char *column, int64_t *value, odp_error *err, const char *format,
                               ...);
/* Checks all rows of all tables that have checksums. */
odp_status odp_checksum_check_all(sqlite3 *db, odp_error *err);

/* What is stored beside a block. `detail` is a range's rows or a staged block's run; `ops` may be NULL. The low half of
 * the result is `head`, the checksum that the block begins with, so a place can be checked without its block. */
int64_t odp_checksum_place(const odp_value *position, int64_t detail, const odp_value *ops, uint32_t head);
uint32_t odp_checksum_head(const odp_value *block);
