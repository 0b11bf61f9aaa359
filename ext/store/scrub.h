/* scrub.h - gets the bytes of deleted values out of a mirror's files: free pages, slack in pages, and the log.
 *
 * That takes VACUUM, which cannot be part of the transaction that deletes them. So that transaction leaves the empty
 * table odp_scrub_due, which outlasts a kill and goes when the work is done. */
#pragma once

#include "store/mirror.h"

/* Within that transaction. */
odp_status odp_scrub_order(sqlite3 *db, odp_error *err);
odp_status odp_scrub_is_due(sqlite3 *db, bool *is_due, odp_error *err);
/* Outside a transaction; does nothing unless it is due. Fails with ODP_LATER if a reader still needs the old pages
 * after `wait_ms`. */
odp_status odp_scrub(odp_mirror *mirror, int64_t wait_ms, odp_error *err);
