/* old_keys.h - the values that rows once had in the fields of a new key. A reader groups all records by that key, also
 * those from before it. A row that went from EUR to USD as one U is then two keys, and without a D for the EUR one it
 * would come back. */
#pragma once

#include "feed/run.h"

/* For a step that changes the key. Fails with ODP_DECISION if the history cannot supply all such values. */
odp_status feed_old_keys_check(const feed_step *step, odp_error *err);
/* Streams them in the step's earlier fields, of which only those of the old and the new key are filled. Borrows the
 * step. On failure *stream is NULL. */
odp_status feed_old_keys_open(const feed_step *step, odp_stream **stream, odp_error *err);
