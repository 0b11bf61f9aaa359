/* columns.h - the fields of a live table that one query needs, and the $select that asks for them. */
#pragma once

#include "sql/live/table.h"

/* Starts zeroed. */
typedef struct odp_live_columns {
    odp_schema schema; /* those that are used, their currencies, and the key, which messages need */
    int *places;       /* by SQLite's column number: the index in `schema`, or -1 */
    odp_buf select;    /* empty where all properties are asked for */
} odp_live_columns;

/* `used` is SQLite's colUsed. Once the table has reached its source, the facets are SAP's and not the file's. */
odp_status odp_live_columns_choose(odp_live_columns *columns, const odp_live_table *table, uint64_t used,
                                   odp_error *err);
void odp_live_columns_free(odp_live_columns *columns);
