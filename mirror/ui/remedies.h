/* remedies.h - the next step after an error, in the tool's words. */
#pragma once

#include "core/error.h"

typedef struct cli_hint {
    char text[768]; /* empty if there is no next step */
} cli_hint;

cli_hint cli_hint_for(const odp_error *err);
