/* sync.h - brings one table up to date, by a load, by deltas, or by both. */
#pragma once

#include "sync/job.h"

/* `settings` is NULL, or new ones that take effect with the reload that the options ask for.
 * After a failure the table in memory is spent, and the stored one is whole and has the error noted. */
odp_status sync_table(sync_job *job, const char *settings, odp_error *err);

/* Ends the table's subscription if it is still ours, and tells what it found. */
typedef enum sync_ending { SYNC_HAD_NONE, SYNC_ENDED, SYNC_LEFT_ALONE } sync_ending;
odp_status sync_end_subscription(sync_job *job, sync_ending *ending, odp_error *err);
