/* checksum.h - the checksums of the mirror's own rows, and those that tie a block to its place. docs/format.md
 * specifies them.
 *
 * Each statement that writes to those tables ends with RETURNING 'TABLE', * and runs through this file, which gives the
 * rows their checksums. It must update only rows that have been checked, or it would make a damaged one pass. */
#pragma once

#include "core/db.h"
#include "store/damage.h"

/* Gives the connection the SQL function odp_place_checksum. */
odp_status odp_checksum_register(sqlite3 *db, odp_error *err);

/* Runs such a statement, or one that returns nothing, and finalizes it. */
odp_status odp_checksum_finish(sqlite3_stmt *statement, odp_error *err);
/* The same from one statement's text, with SQLite's formats. */
odp_status odp_checksum_write(sqlite3 *db, odp_error *err, const char *format, ...);
/* For a mirror that had no checksums. */
odp_status odp_checksum_all_rows(sqlite3 *db, odp_error *err);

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
