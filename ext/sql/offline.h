/* offline.h - the modules and functions that read a mirror, none of which reach the network. */
#pragma once

#include "core/sqlite.h"

/* Returns an SQLite result code. */
int odp_offline_register(sqlite3 *db);
