/* remedies.h - the ways out of a command's error, as calls and options that SQL and the C API have. */
#pragma once

#include "embed/command.h"

odp_wording *odp_wording_for(odp_verb verb);
