/* host.h - whether the connection that calls a command from SQL lets it run. The engine opens the file a second time,
 * with the host's own SQLite, so whatever the first connection holds on it would keep the engine waiting for ever. */
#pragma once

#include "embed/command.h"

/* Sets the command's path and wait, or says what is in the way. */
odp_status odp_host_find_file(sqlite3 *db, odp_command *command, odp_error *err);
