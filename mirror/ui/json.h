/* json.h - what --json prints. */
#pragma once

#include <jansson.h>

#include "core/error.h"

/* Prints the document on one line and frees it. NULL counts as having run out of memory. */
odp_status cli_print_json(json_t *document, odp_error *err);
