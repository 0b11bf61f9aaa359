/* reread.h - reads an ordinary set again and again, until a pass is one whole reply or agrees with the pass before.
 * A set with neither $skip nor links is read as split.h says, if it can be.
 * No row is handed out before that: a pass is held in a scratch database. */
#pragma once

#include "core/db.h"
#include "odata/read/window.h"

typedef struct odp_reread odp_reread;

/* Borrows the windows and a scratch database with the tables of whole_schema.sql. The rows that are in `seen` have
 * been handed out already, and are left out. On failure *reread is NULL. */
odp_status odp_reread_open(odp_windows *windows, sqlite3 *db, odp_reread **reread, odp_error *err);
/* Reads one reply or hands out one batch, which the caller frees. After a failed request it can go on. */
odp_status odp_reread_next(odp_reread *reread, odp_batch **batch, bool *is_complete, odp_error *err);
void odp_reread_close(odp_reread *reread); /* accepts NULL */
