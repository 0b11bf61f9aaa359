/* naming.h - the names that a mirrored table may have, and giving it another. */
#pragma once

#include "store/tables/table.h"

odp_status odp_table_check_name(const char *name, odp_error *err);
/* Fails if the name, or that of a shadow table which it would need, is taken. */
odp_status odp_table_check_name_free(sqlite3 *db, const char *name, odp_error *err);
/* Within the caller's transaction. The user's views, indexes and triggers follow the table. Borrows the name. */
odp_status odp_table_rename(odp_table *table, const char *name, odp_error *err);
