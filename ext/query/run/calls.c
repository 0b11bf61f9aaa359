#include "query/run/calls.h"

#include "core/db.h"

enum { REMEMBERED_CALLS = 16384, REMEMBERED_BYTES = 4 << 20 };

odp_status odp_calculator_open(sqlite3 **calculator, odp_error *err)
{
    if (*calculator) return ODP_OK;
    int code = sqlite3_open_v2(":memory:", calculator, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    if (code != SQLITE_OK) return odp_db_fail(NULL, code, err);
    /* A chunk of huge results would be made before the budget hears of it. */
    sqlite3_limit(*calculator, SQLITE_LIMIT_LENGTH, REMEMBERED_BYTES / 16);
    return ODP_OK;
}

odp_status odp_calculate(sqlite3_stmt *statement, const odp_value *operands, int count, odp_arena *arena,
                         odp_value *result, odp_error *err)
{
    bool has_row;
    for (int i = 0; i < count; i++) {
        int code = odp_value_bind(&operands[i], statement, i + 1);
        if (code != SQLITE_OK) return odp_db_fail(NULL, code, err);
    }
    ODP_TRY(odp_db_step(statement, &has_row, err));
    odp_status rc = odp_db_column(statement, 0, result, err);
    if (rc == ODP_OK && result->size && !(result->bytes = odp_arena_copy(arena, result->bytes, result->size)))
        rc = odp_fail_memory(err);
    sqlite3_reset(statement);
    return rc;
}

odp_status odp_call_open(odp_call *call, sqlite3 **calculator, const char *sql, int operand_count, odp_budget *budget,
                         odp_error *err)
{
    call->operands = (odp_keys){.width = operand_count, .tells_kinds_apart = true, .share = {budget, 0}};
    call->share.budget = budget;
    ODP_TRY(odp_calculator_open(calculator, err));
    return odp_db_prepare(*calculator, &call->statement, err, "SELECT %s", sql);
}

odp_status odp_call_run(odp_call *call, const odp_vector *operands, int count, uint32_t *codes, odp_vector *result,
                        odp_error *err)
{
    odp_keys *known = &call->operands;
    if (known->count > REMEMBERED_CALLS || known->arena.bytes + call->arena.bytes > REMEMBERED_BYTES) {
        odp_keys_clear(known);
        odp_arena_reset(&call->arena);
    }
    uint32_t first = known->count;
    ODP_TRY(odp_keys_add(known, operands, count, codes, err));
    if (!odp_grow(&call->results, &call->capacity, known->count, sizeof *call->results)) return odp_fail_memory(err);
    for (size_t i = first; i < known->count; i++)
        ODP_TRY(odp_calculate(call->statement, known->values + i * known->width, known->width, &call->arena,
                              &call->results[i], err));
    *result = (odp_vector){call->results, codes, known->count};
    return odp_share_set(&call->share, call->arena.bytes, err);
}

void odp_call_close(odp_call *call)
{
    sqlite3_finalize(call->statement);
    odp_keys_free(&call->operands);
    odp_free(call->results);
    odp_arena_free(&call->arena);
    odp_share_release(&call->share);
}
