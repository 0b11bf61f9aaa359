/* explore.h - the table-valued functions odp_sources and odp_describe. */
#pragma once

#include "sql/live/connection.h"

/* Returns an SQLite result code. */
int odp_explore_register(sqlite3 *db, odp_connection *connection);
