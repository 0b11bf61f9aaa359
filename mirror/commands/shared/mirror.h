/* mirror.h - opens a mirror for a command. */
#pragma once

#include "commands/command.h"
#include "store/mirror.h"

/* The file that the command's first argument names. */
odp_status cli_mirror_open(const cli_call *call, odp_access access, odp_mirror **mirror, odp_error *err);
