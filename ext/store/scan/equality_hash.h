/* equality_hash.h - a hash that is equal for any two values that SQLite might call equal, under any built-in collation.
 * A virtual table is not told which affinity a comparison has: 7 matches '007' in a join, but not as a literal. */
#pragma once

#include "core/db.h"

/* Start with `db` set and the rest zeroed. */
typedef struct odp_equality_hasher {
    sqlite3 *db;
    sqlite3_stmt *cast;
} odp_equality_hasher;

/* `as_number` is for a text column that is compared with a number, and must be the same for both sides. */
odp_status odp_equality_hash(odp_equality_hasher *hasher, const odp_value *value, bool as_number, uint64_t *hash,
                             odp_error *err);
void odp_equality_hasher_close(odp_equality_hasher *hasher);

/* Errs on the side of yes. */
bool odp_may_spell_number(const odp_value *text);
