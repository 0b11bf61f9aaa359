/* completion.h - turns the commands' declarations into a script for bash. Running out of memory shows in `out`. */
#pragma once

#include "core/buf.h"

void cli_completion_bash(odp_buf *out);
