/* names.h - a list of texts, and the names of a statement's columns. */
#pragma once

#include "core/db.h"

/* Starts zeroed. */
typedef struct odp_names {
    const char **items;
    int count;
    size_t capacity;
    odp_arena arena;
} odp_names;

/* Adds each cell of a query's result, row by row, and NULL as empty text. Takes SQLite's formats. */
odp_status odp_names_select(sqlite3 *db, odp_names *names, odp_error *err, const char *format, ...);
void odp_names_free(odp_names *names);

/* -1 if the statement has no such column. */
int odp_names_find_column(sqlite3_stmt *statement, const char *name);
