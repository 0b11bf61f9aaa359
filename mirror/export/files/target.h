/* target.h - which files an export may replace. */
#pragma once

#include "core/error.h"

/* Refuses any mirror, the companion files of the one at `mirror_path`, and a database that has a journal. */
odp_status export_check_target(const char *path, const char *mirror_path, odp_error *err);
