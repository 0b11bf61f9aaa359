/* mask_key.h - finds the key for pseudonyms. It comes from the user's environment or own folder, never from a mirror,
 * which only knows the id of the one key that all its tables are masked with. */
#pragma once

#include "core/mask.h"
#include "store/mirror.h"
#include "sync/watcher.h"

/* Fails with ODP_DECISION if the mirror has been masked with another key, or with one that is not to be found. If it
 * has not been masked and there is no key, `may_make` makes one and says so. */
odp_status odp_mask_key_fetch(const odp_mirror *mirror, bool may_make, const odp_watcher *watcher, odp_masker *masker,
                              odp_error *err);
