/* dependents.h - the user's indexes, triggers and views, which must outlive the rebuilding of a table. */
#pragma once

#include "store/tables/table.h"

/* Starts zeroed. */
typedef struct odp_dependents {
    odp_names objects; /* three texts for each index and trigger: type, name, SQL */
    odp_names readers; /* the same for each view and stored odp_query that works, with a SELECT that tries it */
} odp_dependents;

/* Fails, naming it, if the user has added a column. */
odp_status odp_dependents_save(const odp_table *table, odp_dependents *saved, odp_error *err);
/* Only the views and stored queries. */
odp_status odp_dependents_save_readers(const odp_table *table, odp_dependents *saved, odp_error *err);
/* Fails, naming them, if there are indexes or triggers: a virtual table can have none. */
odp_status odp_dependents_refuse(const odp_table *table, const odp_dependents *saved, odp_error *err);
/* Fails, naming it, if one cannot be made again or a view no longer works. */
odp_status odp_dependents_restore(const odp_table *table, const odp_dependents *saved, odp_error *err);
void odp_dependents_free(odp_dependents *saved);
