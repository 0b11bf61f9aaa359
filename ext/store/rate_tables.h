/* rate_tables.h - finds a mirror's copies of SAP's exchange rates, factors and rate types by their fields, and reads
 * them. */
#pragma once

#include "core/rates.h"
#include "store/tables/table.h"

/* Whether odp_convert reads the table, or will once it is loaded. */
bool odp_table_holds_rates(const odp_table *table);

/* Fills zeroed rates with those of the state after `sync`, or of now if that is negative, and seals them. *has_tables
 * tells whether the mirror has such a table today. Free the rates even if this fails. */
odp_status odp_rate_tables_read(sqlite3 *db, const char *database, int64_t sync, odp_rates *rates, bool *has_tables,
                                odp_error *err);
