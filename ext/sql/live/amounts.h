/* amounts.h - the amounts of one query on a live table. Rows stay as SAP sent them, and an amount takes its true form
 * when SQLite reads it, so that only one which the query uses can make it fail. */
#pragma once

#include "core/amounts.h"
#include "sql/live/table.h"

/* Starts zeroed. */
typedef struct odp_live_amounts {
    odp_amount_columns columns;
    odp_form answer;
    bool is_wide;
    odp_currencies currencies;
    odp_evidence evidence; /* in the rows that have arrived */
    odp_arena arena;
} odp_live_amounts;

/* Whether the table's amounts are wide, as SAP declares them now, or else as it did. */
bool odp_live_is_wide(const odp_live_table *table);
/* Whether SAP's values in this column may not be the ones that SQLite gets, so that neither SAP nor a copy can search
 * it. */
bool odp_live_may_shift(const odp_live_table *table, const odp_schema *schema, int column);

/* Borrows the schema. The decimals are those of a mirror in the table's database or in main. */
odp_status odp_live_amounts_open(odp_live_amounts *amounts, const odp_live_table *table, const odp_schema *schema,
                                 const char *origin, odp_error *err);
void odp_live_amounts_close(odp_live_amounts *amounts);
void odp_live_amounts_survey(odp_live_amounts *amounts, const odp_batch *rows);

/* By how many places the point of an amount other than zero moves. Fails rather than guess. */
odp_status odp_live_amount_places(const odp_live_amounts *amounts, const odp_value *currency, int *places,
                                  odp_error *err);
