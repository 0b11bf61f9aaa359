/* errors.h - errors in the words of SQL. */
#pragma once

#include "core/error.h"

/* For SQLite callbacks: replaces *message with the cause and the next step, and returns SQLite's code for the status.
 */
int odp_error_to_sqlite(const odp_error *err, char **message);
int odp_status_to_sqlite(odp_status status);
/* An odp_wording. */
const char *odp_statement_wording(const odp_error *err, char *room);
