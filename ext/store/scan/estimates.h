/* estimates.h - how many distinct values a column has, judged from a few blocks, so that joins can be priced. */
#pragma once

#include "store/tables/table.h"

/* Start with the first three set, and the rest zeroed. */
typedef struct odp_estimates {
    sqlite3 *db;
    const char *database;
    const odp_table *table; /* its name, fields and count of rows */
    double *distinct;       /* by field; 0 until it is asked for */
    bool lacks_memory;      /* SQLite ran out of it within a plan, which must then fail */
} odp_estimates;

/* A guess, if the blocks cannot be read: a plan never fails for that. */
double odp_estimates_distinct(odp_estimates *estimates, int column);
void odp_estimates_free(odp_estimates *estimates);
