/* erase.h - takes fields, or their clear values, out of all that a table has and had. Steps keep their ids and their
 * rows, so each earlier state is what it would be had the table always been so. The pages that this frees or leaves
 * slack in still hold old values: see scrub.h. */
#pragma once

#include "store/tables/erasure.h"
#include "store/tables/table.h"

/* Why a feed cannot go on, in odp_feeds.passed. The numbers are part of the file format. */
enum { ODP_PASSED_BY_PRUNE = 1, ODP_PASSED_BY_ERASURE };

/* Adds to a schema each field that the table has or had, the newest of each name. */
odp_status odp_erase_list_fields(const odp_table *table, odp_schema *fields, odp_error *err);
/* As odp_erasure_effect, over all of the table's layouts. */
odp_status odp_erase_survey(const odp_table *table, const odp_erasure *erasure, unsigned *effect, odp_error *err);

/* These need a write transaction. */

/* Rewrites the rows, odp_raw, the layouts and the history. If there was anything to erase, it records a step in `sync`,
 * by which whatever was made from the table shows as out of date. */
odp_status odp_erase_table(odp_table *table, const odp_erasure *erasure, int64_t sync, odp_error *err);
/* Rewrites the runs that `owner` has staged with these fields, up to *mark unless that is NULL, and moves the mark. */
odp_status odp_erase_staged(sqlite3 *db, int64_t owner, const odp_schema *fields, const odp_erasure *erasure,
                            int64_t *mark, odp_error *err);
