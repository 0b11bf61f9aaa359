/* describe_mirror.h - describe, for the tables of a mirror. */
#pragma once

#include "commands/command.h"

/* Whether the first argument means a file, and not a source. */
bool cli_describes_mirror(const cli_call *call);
/* The table that the second argument names, or all of them. */
odp_status cli_describe_mirror(const cli_call *call, odp_error *err);
