/* functions.h - odp_add, odp_set, odp_sync, odp_verify, odp_remove, odp_secret and odp_last_result in SQL. */
#pragma once

#include "sql/live/connection.h"

int odp_command_functions_register(sqlite3 *db, odp_connection *connection);
