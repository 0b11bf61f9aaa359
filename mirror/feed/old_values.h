/* old_values.h - whether a change of fields leaves a reader with wrong values. A new field starts as NULL, so a row
 * where it stays NULL never changes, and its latest record still has whatever an earlier field of that name held. */
#pragma once

#include "feed/run.h"

/* Sets *is_stale if all rows must be sent again. Fails with ODP_DECISION if even that would not do. */
odp_status feed_old_values_find(const feed_step *step, bool clean_names, bool *is_stale, odp_error *err);
