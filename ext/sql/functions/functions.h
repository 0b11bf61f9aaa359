/* functions.h - the extension's SQL functions. */
#pragma once

#include "core/value.h"

/* Ends the names of the twins of odp_amount and odp_convert that work at ODP_MOMENT_PAST. */
#define ODP_PAST_SUFFIX "_past"

int odp_sum_register(sqlite3 *db);
int odp_explain_register(sqlite3 *db);
int odp_text_functions_register(sqlite3 *db);
int odp_money_functions_register(sqlite3 *db, bool is_past);

/* Borrows the arguments' bytes. */
odp_status odp_function_arguments(int count, sqlite3_value **arguments, odp_value *values, odp_error *err);
/* Gives SQLite the result if `rc` is ODP_OK, and else the error. */
void odp_function_return(sqlite3_context *context, odp_status rc, const odp_value *result, const odp_error *err);
