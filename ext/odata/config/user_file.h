/* user_file.h - changes a JSON file in the user's configuration folder, which other processes may change too. */
#pragma once

#include <jansson.h>

#include "core/os/file.h"

/* Takes the lock of that name in the folder, which it makes if need be. Fails with ODP_LATER after `most_ms`.
 * On failure *lock is NULL. */
odp_status odp_user_file_lock(const char *name, int64_t most_ms, const odp_cancel *cancel, odp_lock **lock,
                              odp_error *err);
/* Replaces the file at one stroke, with one that only its owner can read. */
odp_status odp_user_file_write(const char *path, const json_t *document, odp_error *err);
