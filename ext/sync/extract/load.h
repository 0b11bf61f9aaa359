/* load.h - reads a source whole, by an init or a snapshot, and puts it in place of the table's rows. */
#pragma once

#include "sync/extract/load_checkpoint.h"
#include "sync/job.h"

/* Resumes the pending load where it can, and otherwise starts one, with the given settings. The old rows stay until
 * the new ones are whole. */
odp_status sync_load(sync_job *job, sync_pending *pending, const char *settings, odp_error *err);
