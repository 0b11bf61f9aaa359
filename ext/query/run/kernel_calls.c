#include "query/run/kernel_calls.h"

#include "query/run/amounts.h"

odp_status odp_kernel_calls_run(odp_kernel_calls *calls, const odp_expr *expr, const odp_vector *operands, int count,
                                odp_value *values, uint32_t *codes, odp_vector *result, odp_error *err)
{
    odp_kernel_call *call = &calls->call;
    const odp_kernel *kernel = call->kernel = expr->kernel;
    odp_classes classes;
    call->argument_count = expr->operand_count;
    if (kernel->memo_bytes && !call->memo && !(call->memo = odp_alloc(kernel->memo_bytes))) return odp_fail_memory(err);
    odp_arena_reset(&calls->arena);
    odp_classes_find(operands, expr->operand_count, count, &classes);
    for (int i = 0; i < classes.count; i++) {
        odp_value arguments[ODP_MOST_OPERANDS], *value = &values[i];
        for (int at = 0; at < expr->operand_count; at++)
            arguments[at] = *odp_vector_at(&operands[at], (int)classes.first_row[i]);
        ODP_TRY(kernel->compute(call, arguments, value, err));
        if (!value->size) continue;
        if (!(value->bytes = odp_arena_copy(&calls->arena, value->bytes, value->size))) return odp_fail_memory(err);
        ODP_TRY(odp_share_set(&calls->share, calls->arena.bytes, err));
    }
    if (expr->is_summed && !odp_amounts_have_scale(values, classes.count, expr->scale))
        return odp_give_up(err, "a converted amount has unusually many decimals");
    if (classes.count < count) memcpy(codes, classes.of_row, (size_t)count * sizeof *codes);
    *result = (odp_vector){values, classes.count < count ? codes : odp_own_codes, (uint32_t)classes.count};
    return ODP_OK;
}

void odp_kernel_calls_close(odp_kernel_calls *calls)
{
    odp_kernel_call *call = &calls->call;
    if (call->memo && call->kernel->empty_memo) call->kernel->empty_memo(call->memo);
    odp_free(call->memo);
    odp_buf_free(&call->room);
    odp_arena_free(&calls->arena);
    odp_share_release(&calls->share);
}
