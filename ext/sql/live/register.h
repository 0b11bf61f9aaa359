/* register.h - the module odp and the function odp_allow. */
#pragma once

#include "sql/live/connection.h"

/* Returns an SQLite result code. */
int odp_live_register(sqlite3 *db, odp_connection *connection);
