/* delta.h - brings a loaded table up to SAP's newest position. */
#pragma once

#include "sync/job.h"

/* Commits each delta together with its token. */
odp_status odp_read_deltas(odp_job *job, odp_error *err);
