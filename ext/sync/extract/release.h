/* release.h - ends a subscription that a table has no more use for. */
#pragma once

#include "sync/job.h"

/* Ends it if it is still the one of the table or of its pending load, and says in the outcome how it went. */
odp_status odp_release_subscription(odp_job *job, odp_error *err);
/* The same for a table that is now read without delta, which then forgets it. A subscription that cannot be ended
 * harms no rows, so that is only a notice. */
odp_status odp_release_unused_subscription(odp_job *job, odp_error *err);
