/* origins.h - finds the mirrored field behind a column of SQL, in any of a connection's databases and moments. */
#pragma once

#include "store/tables/table.h"

typedef struct export_origin {
    const char *database; /* in which SQL finds the table */
    const odp_table *table;
    int64_t sync;           /* whose state SQL shows, or -1 for now */
    const odp_field *field; /* as it was then */
} export_origin;

/* Starts with only `db` set. */
typedef struct export_origins {
    sqlite3 *db;
    struct export_known_table *known;
} export_origins;

/* Any name may be NULL, and so are `table` and `field` unless they are mirrored. They last as long as the list. */
odp_status export_origins_find(export_origins *origins, const char *database, const char *table, const char *column,
                               export_origin *origin, odp_error *err);
void export_origins_free(export_origins *origins);
