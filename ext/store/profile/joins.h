/* joins.h - finds the fields of another table that a profile's fields would join to. Names and keys say which pairs are
 * worth a look, and the values decide: a sample of ours is looked for among all of theirs. */
#pragma once

#include "store/profile/profile.h"

/* Adds to the `joins` of the profile of `table`. */
odp_status odp_joins_find(odp_table_profile *profile, const odp_table *table, const odp_table *other,
                          const odp_cancel *cancel, odp_error *err);
