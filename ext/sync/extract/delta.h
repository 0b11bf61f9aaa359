/* delta.h - brings a loaded table up to SAP's newest position. */
#pragma once

#include "sync/job.h"

/* All that comes before the first request: makes the rows fit the contract, and stores a delta that was held. */
odp_status odp_prepare_deltas(odp_job *job, odp_error *err);
/* Commits each delta together with its token. */
odp_status odp_read_deltas(odp_job *job, odp_error *err);
