/* saved.h - systems.json, the user's saved systems: an object that maps each name to an object of settings. */
#pragma once

#include <jansson.h>

#include "core/buf.h"

/* Starts zeroed. */
typedef struct odp_saved {
    odp_buf path; /* empty if the user has no configuration folder */
    json_t *systems;
} odp_saved;

/* No file is no systems. Afterwards settings are spelled as in odp_setting_table, and each value is text.
 * Free it also after a failure. */
odp_status odp_saved_read(odp_saved *saved, odp_error *err);
void odp_saved_free(odp_saved *saved);
/* Names are compared by odp_same_name. NULL if there is none. */
const json_t *odp_saved_find(const odp_saved *saved, const char *system);

/* Saves one system, or forgets it if `settings` is NULL, and keeps what other processes save meanwhile. */
odp_status odp_saved_put(const char *system, json_t *settings, const odp_cancel *cancel, odp_error *err);
