/* summary.h - facts about a table that take a look at the file to know. */
#pragma once

#include "core/amounts.h"
#include "store/tables/table.h"

/* Starts zeroed. */
typedef struct sync_summary {
    int64_t bytes;       /* of its rows and key; -1 if this SQLite cannot tell */
    int64_t raw_values;  /* in odp_raw */
    int64_t staged_rows; /* of a load that is not whole yet */

    /* Currencies without two decimals: those of its amounts, and those that stand beside amounts which SAP links to no
     * currency field, and which stay as sent. */
    odp_names currencies, unlinked_currencies;
    odp_form form;
    bool is_scrub_due;  /* values that were erased from this table or another are still in unused parts of the file */
    bool is_unanswered; /* an earlier release stored the amounts, as sent */
    bool has_old_decimals; /* the next sync restates some */
} sync_summary;

odp_status sync_summary_make(const odp_table *table, sync_summary *summary, odp_error *err);
void sync_summary_free(sync_summary *summary);
