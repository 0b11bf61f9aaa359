/* reshape.h - gives a loaded table other fields or another storage, within the caller's transaction. The user's
 * indexes, triggers and views survive, or the call says which cannot and fails. Each call saves the table. */
#pragma once

#include "store/mirror.h"
#include "store/tables/erasure.h"
#include "store/tables/table.h"

/* The same fields in the same order, with the same types, make up the key. */
bool odp_schema_same_key(const odp_schema *a, const odp_schema *b);

/* Records a step if anything differs. Rows keep the values of the slots that stay; with another key, none are kept. */
odp_status odp_reshape_fields(odp_table *table, const odp_schema *schema, int64_t sync, odp_error *err);
odp_status odp_reshape_storage(odp_table *table, const char *storage, odp_error *err);
/* Writes the rows again as they are, as tightly as a load does. */
odp_status odp_reshape_afresh(odp_table *table, odp_error *err);

/* Rewrites the rows and the current layout, of which `erased` is the erasure. It records no step. */
odp_status odp_reshape_erased(odp_table *table, const odp_schema *erased, const odp_erasure *erasure, odp_error *err);
/* Outside a transaction, and changing nothing: fails as they would for the user's objects. */
odp_status odp_reshape_try(odp_mirror *mirror, const odp_table *table, const odp_schema *schema, const char *storage,
                           odp_error *err);
