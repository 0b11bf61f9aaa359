/* arguments.h - the arguments of virtual tables and table-valued functions. */
#pragma once

#include "core/memory.h"
#include "core/value.h"

/* An argument of CREATE VIRTUAL TABLE without its quotes, if it has any. NULL if out of memory. */
char *odp_argument_unquote(const char *text, odp_arena *arena);

enum { ODP_READ_BUT_NOT_GIVEN = 1 << 8 }; /* in idxNum, shifted by the argument's number */

/* xBestIndex for a function whose `count` arguments are the hidden columns from `first` on. xFilter gets those that
 * were given, in order, and idxNum has a bit for each. It is for xFilter to refuse a call without the first `required`:
 * SQLite also plans each side of an OR by itself, without the arguments. */
int odp_arguments_take(sqlite3_index_info *info, int first, int count, int required);
/* For xFilter: refuses a query that reads an argument which was not given. As NULL, that would make a condition on it
 * drop every row. */
odp_status odp_arguments_check(int given, const char *const *names, const char *example, odp_error *err);

enum { ODP_MOST_ARGUMENTS = 3 };

/* Those of one call of a table-valued function. Starts zeroed. */
typedef struct odp_arguments {
    sqlite3_value *values[ODP_MOST_ARGUMENTS]; /* NULL where none was given */
    const char *texts[ODP_MOST_ARGUMENTS];     /* NULL for SQL's NULL as well */
} odp_arguments;

/* Copies what xFilter got for the `count` arguments. Free them also after a failure. */
odp_status odp_arguments_keep(odp_arguments *arguments, int count, int given, sqlite3_value **values, odp_error *err);
void odp_arguments_free(odp_arguments *arguments);
/* xColumn for a hidden column. */
void odp_arguments_result(const odp_arguments *arguments, int index, sqlite3_context *context);
/* SQLite merges the scans for `system = 'a' OR system = 'b'` by rowid, so the arguments are part of it. */
int64_t odp_arguments_rowid(const odp_arguments *arguments, int64_t row_number);
