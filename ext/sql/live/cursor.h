/* cursor.h - the methods that run a scan of a live table. */
#pragma once

#include "core/sqlite.h"

int odp_live_open(sqlite3_vtab *table, sqlite3_vtab_cursor **out);
int odp_live_close(sqlite3_vtab_cursor *base);
int odp_live_filter(sqlite3_vtab_cursor *base, int plan_number, const char *plan, int count, sqlite3_value **values);
int odp_live_next(sqlite3_vtab_cursor *base);
int odp_live_eof(sqlite3_vtab_cursor *base);
int odp_live_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column);
