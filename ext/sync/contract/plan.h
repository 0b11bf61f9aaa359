/* plan.h - a contract resolved against today's $metadata, with all that reading records under it takes. */
#pragma once

#include "core/batch.h"
#include "core/mask.h"
#include "sync/contract/contract.h"

typedef struct odp_columns {
    int *items;
    int count;
} odp_columns;

/* Starts zeroed. */
typedef struct odp_plan {
    const odp_source *source;
    odp_contract contract;
    odp_schema wire; /* the contract's fields, followed by the ODQ_ pair unless the table keeps it */
    int mode_column, counter_column, record_mode_column, arrival_column; /* in `wire`, or -1 */
    odp_columns amounts;
    odp_amount_columns currency_amounts; /* those to which the form of amounts applies */
    bool filters_amounts, keys_amounts;  /* a filter, or our key or SAP's, has one of those */
    odp_columns sap_key;                 /* none unless every row has all of it */
    bool key_holds_sap_key;              /* so that no two of SAP's rows should fall under one of our keys */
    bool has_own_key;                    /* with other fields than SAP's */
    bool filters_can_change;             /* a filter for all reads names a field that does not identify a row */
    bool is_record_mode_named;
    const char *least_filter; /* the part of the contract's $filter that the service requires, or NULL */
    odp_masker masker;        /* the job sets it, if a field is masked */
} odp_plan;

/* To be freed even on failure. Borrows the source. `stored` is NULL where there are no rows yet. Unless `is_load`, its
 * rows are to stay, and whatever its load had to guess is taken from it. */
odp_status odp_plan_make(odp_plan *plan, const odp_source *source, const odp_table_settings *settings,
                         const odp_contract *stored, bool is_load, odp_error *err);
void odp_plan_free(odp_plan *plan);
/* Turns an ODP_USAGE about settings that were stored earlier, which is no mistake of this command's, into a decision.
 */
odp_status odp_fail_stored_settings(odp_error *err);

/* The same fields under another key, for naming and sorting rows. It borrows both, and is not freed. */
odp_schema odp_schema_keyed_by(const odp_schema *schema, odp_columns key);

/* The first of the filters from `first` to before `end` that the row fails, or NULL. A value that is missing or does
 * not parse fails none: its row stays, to be stopped at or let through as the user chose. With `keys_only`, a field
 * that SAP may have blanked fails none either, nor does an amount that passes under either of the forms that are still
 * open. */
const odp_row_filter *odp_plan_failed_filter(const odp_plan *plan, int first, int end, odp_row row, bool keys_only);
bool odp_plan_is_inside_load_filter(const odp_plan *plan, odp_row row);

/* For rows as they come from SAP: notes what their amounts show, decides the form if this is the moment for it, and
 * gives them that form. This changes the plan's terms, and widens its fields. */
odp_status odp_plan_take_amounts(odp_plan *plan, odp_batch *rows, bool *matters, odp_error *err);

/* Loads of these read setup tables, which are only as fresh as their last filling. */
bool odp_reads_setup_tables(const odp_source *source);
