/* statement.h - accepts a user's SQL only if it is one statement that reads. */
#pragma once

#include "core/db.h"

/* A mistake in the SQL is ODP_USAGE, and a mistyped table or column gets the nearest one suggested. Afterwards the
 * connection can attach no file. On failure *statement is NULL. */
odp_status export_statement_prepare(sqlite3 *db, const char *sql, sqlite3_stmt **statement, odp_error *err);
