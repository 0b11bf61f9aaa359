/* prune.h - lets go of old history, within the caller's transaction. */
#pragma once

#include "store/tables/table.h"

/* Afterwards the state after `sync` is the oldest that can be shown. Labels of older syncs go too. */
odp_status odp_prune_history(sqlite3 *db, int64_t sync, odp_error *err);
/* Rewrites a compressed table whose blocks deltas have left short or scattered. */
odp_status odp_prune_repack(odp_table *table, odp_error *err);
