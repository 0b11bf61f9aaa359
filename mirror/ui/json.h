/* json.h - what --json prints. */
#pragma once

#include <jansson.h>

#include "core/error.h"

/* Prints the document on one line and frees it. NULL counts as having run out of memory. */
odp_status cli_print_json(json_t *document, odp_error *err);
/* The same for an object, with the time now as its first member. */
odp_status cli_print_timed_json(json_t *members, odp_error *err);

/* Any bytes as a string, with U+FFFD for each one that is no UTF-8. NULL if out of memory. */
json_t *cli_json_bytes(const char *bytes, size_t size);
json_t *cli_json_text(const char *text);
/* Takes over the item. If either is NULL, or memory runs out, the list is freed and becomes NULL. */
void cli_json_append(json_t **list, json_t *item);
