/* load.h - reads a source whole, by an init or a snapshot, and puts it in place of the table's rows. */
#pragma once

#include "sync/job.h"

/* Under the job's settings. With `may_resume` it goes on with the pending load, if that one's rows still fit. The old
 * rows stay until the new ones are whole. */
odp_status odp_load(odp_job *job, bool may_resume, bool may_take_over, odp_error *err);
