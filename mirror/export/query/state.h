/* state.h - sets up what a reader's connection shows. All of it comes before the first statement of the user's. */
#pragma once

#include "core/db.h"

#define EXPORT_PAST_DATABASE "past"

/* Makes the mirror's tables, the user's views and the exchange rates show an earlier state. `when` is as in
 * store/history/sync_ref.h. */
odp_status export_state_look_back(sqlite3 *db, const char *when, odp_error *err);
/* Shows such a state beside the present, as EXPORT_PAST_DATABASE. */
odp_status export_state_add_past(sqlite3 *db, const char *when, odp_error *err);
/* Attaches a second mirror, or any SQLite file, read only. */
odp_status export_state_attach(sqlite3 *db, const char *name, const char *path, odp_error *err);
