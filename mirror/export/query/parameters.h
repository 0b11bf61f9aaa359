/* parameters.h - named values for a statement, as a person types them. They are bound, and never become SQL. */
#pragma once

#include "core/db.h"

typedef struct export_parameter {
    const char *name; /* without the : before it */
    odp_value value;
    bool is_used; /* by a statement so far */
} export_parameter;

/* Starts zeroed. */
typedef struct export_parameters {
    export_parameter *items;
    int count;
    size_t capacity;
    odp_arena arena;
} export_parameters;

/* Copies both. A number in its plain spelling is a number, and anything else is text. A name that is taken, in any
 * letter case, is ODP_USAGE. */
odp_status export_parameters_add(export_parameters *parameters, const char *name, const char *typed, odp_error *err);
/* The same for NAME=VALUE. */
odp_status export_parameters_add_pair(export_parameters *parameters, const char *pair, odp_error *err);
/* Binds each of the statement's parameters, and gives it a place in any `values`, by SQLite's number less 1. Those that
 * have no value are named, as ODP_USAGE. The list may be NULL, and must outlive the statement. */
odp_status export_parameters_bind(export_parameters *parameters, sqlite3_stmt *statement, odp_value *values,
                                  odp_error *err);
void export_parameters_free(export_parameters *parameters);
