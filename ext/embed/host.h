/* host.h - whether the connection that calls a command from SQL lets it run. The engine opens the file a second time,
 * with the host's own SQLite, so whatever the first connection holds on it would keep the engine waiting for ever. */
#pragma once

#include "embed/command.h"

/* Sets the command's path and wait, or says what is in the way. */
odp_status odp_host_find_file(sqlite3 *db, odp_command *command, odp_error *err);
/* Fails while a database other than temp is being read or written, which is when a file could be the caller. */
odp_status odp_host_check_at_rest(sqlite3 *db, const char *function, odp_error *err);
