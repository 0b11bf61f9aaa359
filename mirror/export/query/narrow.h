/* narrow.h - turns a statement that returns fields of compressed tables as they are into one that only says which rows
 * those are in. SQLite hands over one cell at a time, and a block gives whole columns at once. */
#pragma once

#include "sql/modules/block_table.h"

typedef struct export_place {
    int table; /* among those of the narrow statement; or -1 if that has the value itself */
    int field;
} export_place;

/* Starts zeroed. */
typedef struct export_narrow {
    sqlite3_stmt *statement; /* NULL where there is nothing to gain */
    int table_count;         /* its first columns, each an ODP_VTAB_ROW with a parameter for its listener */
    int value_count;         /* the others */
    int *value_columns;      /* for each of those, its column in the wide statement */
    export_place *places;    /* for each column of the wide statement */
} export_narrow;

/* The narrow statement has the same rows in the same order. It is of use only if each listener hears of just one row
 * before its first: none does if SQLite does not merge the SELECTs, or if the table is of another kind.
 * The wide one's parameters keep their names, and are not bound. Freeing is due even on failure. */
odp_status export_narrow_prepare(export_narrow *narrow, sqlite3_stmt *wide, odp_error *err);
void export_narrow_listen(const export_narrow *narrow, int table, odp_row_listener *listener);
void export_narrow_free(export_narrow *narrow);
