/* reconfigure.h - changes a table's settings, keeping its position wherever the rows already stored allow that. */
#pragma once

#include "sync/job.h"

/* The settings that a change starts from: those of the pending load, if there is one. */
odp_status sync_amend_base(odp_table *table, json_t **settings, odp_error *err);

/* Fails with ODP_DECISION, and changes nothing, where only a reload can do it and the job's options ask for none.
 * The job needs a client only if sync_settings_touch_rows says so. */
odp_status sync_amend(sync_job *job, const json_t *old, const json_t *settings, odp_error *err);
