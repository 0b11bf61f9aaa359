/* key_map.h - a few bytes for each of SAP's keys that a delta touches, in bounded memory. Asking for a key that is not
 * there costs a hash, so a whole table can be held against it. */
#pragma once

#include "core/db.h"
#include "sync/contract/plan.h"

/* Starts zeroed. */
typedef struct odp_key_map {
    sqlite3 *db; /* NULL while it is empty */
    sqlite3_stmt *put, *get;
    uint8_t *bits; /* one is set for each key's hash */
    odp_buf key;
} odp_key_map;

/* `columns` are those of the key in `row`. */
odp_status odp_key_map_put(odp_key_map *map, odp_columns columns, odp_row row, odp_value value, odp_error *err);
/* *value is a blob that lasts until the next call, or NULL if the key is not there. */
odp_status odp_key_map_get(odp_key_map *map, odp_columns columns, odp_row row, odp_value *value, odp_error *err);
/* Within a transaction of the mirror: put a copy of the entries in odp_stage, and move those into a zeroed map. */
odp_status odp_key_map_stage(const odp_key_map *map, sqlite3 *db, int64_t owner, int64_t *count, odp_error *err);
odp_status odp_key_map_unstage(odp_key_map *map, sqlite3 *db, int64_t owner, int64_t count, odp_error *err);
void odp_key_map_free(odp_key_map *map);
