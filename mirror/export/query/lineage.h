/* lineage.h - what a result's columns are made of. SQLite names the field behind a column only if nothing at all was
 * done to it, and in a UNION only that of one arm. */
#pragma once

#include "export/query/origins.h"

typedef enum export_work {
    EXPORT_KEPT,       /* each value is one that a field or a literal has: max(), coalesce(), UNION */
    EXPORT_ADDED,      /* sums and differences of amounts */
    EXPORT_CALCULATED, /* other arithmetic on them */
} export_work;

typedef struct export_lineage {
    odp_type type; /* a date, a timestamp or a time if all values are; else ODP_TYPE_ANY */
    int scale;     /* the most decimals that exact arithmetic would give, or -1 */
    export_work work;
    export_origin *amounts; /* the decimal fields that went into it */
    int amount_count;
    int usual_scale; /* the decimals that a reader expects, which are those of its amounts; -1 if it has none */
} export_lineage;

/* Fills one for each of the statement's columns, with lists in the arena. */
odp_status export_lineage_trace(sqlite3_stmt *statement, export_origins *origins, export_lineage *columns,
                                odp_arena *arena, odp_error *err);
