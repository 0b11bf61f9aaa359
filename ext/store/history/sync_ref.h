/* sync_ref.h - turns what people say about a moment into the number of the sync whose state that is. */
#pragma once

#include "core/db.h"

/* A whole day is a span: as of a day means at its end, while since or before a day means at its start. */
typedef enum odp_day_edge { ODP_DAY_END, ODP_DAY_START } odp_day_edge;

/* Takes a sync's number, a label, last, now, today, yesterday, or a date with or without a time, which is local unless
 * it ends with Z. *sync is 0 for a moment before the first sync that the mirror still knows. */
odp_status odp_sync_ref_resolve(sqlite3 *db, const char *database, const char *when, odp_day_edge edge, int64_t *sync,
                                odp_error *err);
/* Whether `when` is a word for the newest sync, whichever that is. */
bool odp_sync_ref_means_newest(const char *when);
/* Whether `when` has a meaning of its own, or is empty, so that it cannot be a label. */
bool odp_sync_ref_is_number_or_time(const char *when);
/* The oldest sync whose state is kept; 0 if nothing has been pruned. */
odp_status odp_sync_ref_oldest(sqlite3 *db, const char *database, int64_t *sync, odp_error *err);
/* Fails if prune has removed what it takes to show the state after this sync. */
odp_status odp_sync_ref_require_kept(sqlite3 *db, const char *database, int64_t sync, odp_error *err);

/* Fails as damage unless the sync has a sound row in odp_syncs. */
odp_status odp_sync_ref_check(sqlite3 *db, const char *database, int64_t sync, odp_error *err);
