/* labels.h - the labels as label and status give them in --json. */
#pragma once

#include <jansson.h>

#include "store/history/labels.h"

/* NULL if out of memory. */
json_t *cli_labels_json(const odp_labels *labels);
