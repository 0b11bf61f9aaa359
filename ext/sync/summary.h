/* summary.h - facts about a table that take a look at the file to know. */
#pragma once

#include "store/tables/table.h"

/* Starts zeroed. */
typedef struct sync_summary {
    int64_t bytes;        /* of its rows and key; -1 if this SQLite cannot tell */
    int64_t raw_values;   /* in odp_raw */
    int64_t staged_rows;  /* of a load that is not whole yet */
    odp_names currencies; /* those in it that do not have two decimals */
} sync_summary;

odp_status sync_summary_make(const odp_table *table, sync_summary *summary, odp_error *err);
void sync_summary_free(sync_summary *summary);
