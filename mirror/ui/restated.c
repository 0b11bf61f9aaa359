#include "ui/restated.h"

#include "store/history/sync_ref.h"
#include "store/tables/table.h"
#include "sync/contract/amount_terms.h"
#include "ui/print.h"

/* The last sync that did so, or 0. Reading the table reports what is wrong with it. */
static int64_t restated_in(odp_table *table)
{
    odp_amount_terms terms;
    odp_error ignored;
    return odp_amount_terms_read(table->contract, &table->schema, &table->arena, &terms, &ignored) == ODP_OK
               ? terms.restated_in
               : 0;
}

void cli_note_restated_within(odp_table *table, const odp_span *span)
{
    int64_t restated = restated_in(table);
    if (restated && span->since < restated && restated <= span->until)
        cli_note("%s: its amounts in currencies without two decimals were restated in sync %lld, so not all of these "
                 "changes were made in SAP",
                 table->name, (long long)restated);
}

void cli_note_restated(sqlite3 *db, const char *name, int64_t sync)
{
    odp_table *table;
    odp_error ignored;
    if (odp_table_load(db, "main", name, &table, &ignored) != ODP_OK) return;
    int64_t restated = restated_in(table);
    if (table->first_sync <= sync && sync < restated)
        cli_note("%s: its amounts in currencies without two decimals were restated in sync %lld, and this earlier "
                 "state has the old values",
                 table->name, (long long)restated);
    odp_table_free(table);
}

odp_status cli_note_all_restated(sqlite3 *db, const char *when, odp_error *err)
{
    odp_names tables = {0};
    int64_t sync;
    ODP_TRY(odp_sync_ref_resolve(db, "main", when, ODP_DAY_END, &sync, err));
    odp_status rc = odp_table_names(db, "main", &tables, err);
    for (int i = 0; i < tables.count; i++) cli_note_restated(db, tables.items[i], sync);
    odp_names_free(&tables);
    return rc;
}
