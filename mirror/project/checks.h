/* checks.h - a project's checks, each of which fails if it returns a row. */
#pragma once

#include "project/outputs.h"

/* Runs them all, and shows the first rows of those that fail, which is ODP_DIFFERENT. */
odp_status project_checks_run(project_outputs *outputs, odp_mirror *mirror, odp_error *err);
