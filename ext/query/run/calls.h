/* calls.h - has SQLite compute an expression, once for each distinct tuple of operands. */
#pragma once

#include "query/run/keys.h"

/* Opens a connection with nothing but SQLite's own functions, for one thread, unless *calculator is open already. */
odp_status odp_calculator_open(sqlite3 **calculator, odp_error *err);
/* Runs a SELECT of one value, and copies that into the arena. */
odp_status odp_calculate(sqlite3_stmt *statement, const odp_value *operands, int count, odp_arena *arena,
                         odp_value *result, odp_error *err);

/* Starts zeroed. */
typedef struct odp_call {
    sqlite3_stmt *statement;
    odp_keys operands;
    odp_value *results; /* by the number of the operands */
    size_t capacity;
    odp_arena arena;
    odp_share share;
} odp_call;

odp_status odp_call_open(odp_call *call, sqlite3 **calculator, const char *sql, int operand_count, odp_budget *budget,
                         odp_error *err);
/* The result has its codes in `codes`, and is valid until the next run. */
odp_status odp_call_run(odp_call *call, const odp_vector *operands, int count, uint32_t *codes, odp_vector *result,
                        odp_error *err);
void odp_call_close(odp_call *call);
