/* connection.h - what the live tables of one SQLite connection share: clients, and the right to use them. */
#pragma once

#include "core/sqlite.h"
#include "odata/http/systems.h"

typedef struct odp_connection odp_connection;

/* NULL if out of memory. It lives until each holder has released it. */
odp_connection *odp_connection_new(sqlite3 *db);
odp_connection *odp_connection_hold(odp_connection *connection);
void odp_connection_release(void *connection);

odp_systems *odp_connection_systems(const odp_connection *connection);
/* Whether sqlite3_interrupt has been called. Only for the thread of a running statement. */
bool odp_connection_is_interrupted(const odp_connection *connection);
/* One per system, so that a refused logon stops all of its tables. It stops waiting on sqlite3_interrupt. */
odp_status odp_connection_client(odp_connection *connection, const char *system, odp_client **client, odp_error *err);

/* Lets the tables of a database read one source, or any if `system` and `source` are NULL. It holds for the file
 * that is attached under that name now. */
odp_status odp_connection_allow(odp_connection *connection, const char *database, const char *system,
                                const char *source, odp_error *err);
bool odp_connection_allows(const odp_connection *connection, const char *database, const char *system,
                           const char *source);

/* DIRECTONLY stops a file's views and triggers, but not its virtual tables: an FTS table can name a function as its
 * content or to unpack it, and SQLite cannot tell us who is asking. Finds a database, not yet allowed, that stores a
 * virtual table which names the function; or NULL. */
odp_status odp_connection_find_caller(const odp_connection *connection, const char *function, const char **database,
                                      odp_error *err);
