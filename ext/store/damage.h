/* damage.h - the error for a file that is not as we wrote it. */
#pragma once

#include "core/error.h"

#define odp_fail_damaged(err, ...) \
    odp_fail_hint(err, ODP_CORRUPT, "restore the file from a copy, or load the table into a new mirror", __VA_ARGS__)
