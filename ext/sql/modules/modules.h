/* modules.h - what the store adds to SQL. */
#pragma once

#include "store/tables/table.h"

extern const sqlite3_module odp_store_module, odp_asof_module, odp_changes_module, odp_query_module, odp_summary_module;

/* Loads a mirrored table that SQL names as TABLE or DATABASE.TABLE, from the first mirror that has it. */
odp_status odp_find_mirrored(sqlite3 *db, const char *name, odp_table **table, odp_error *err);
/* Keeps one state of a mirror in view, over many statements, until *hold is finalized. */
odp_status odp_hold_mirror(sqlite3 *db, const char *database, sqlite3_stmt **hold, odp_error *err);

/* odp_speed_up(), and the module and function that its statements use. */
int odp_speed_up_register(sqlite3 *db);
