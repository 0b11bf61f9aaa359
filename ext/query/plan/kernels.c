/* kernels.c - binds the calls of our own functions. */
#include "core/currency.h"
#include "core/decimal.h"
#include "query/plan/draft.h"

enum { MOST_CURRENCY_DECIMALS = 5 }; /* in SAP's list; a result with more is noticed */

static void close_kernel(void *resource)
{
    odp_kernel *kernel = *(odp_kernel **)resource;
    if (kernel) kernel->close(kernel->shared);
}

static void open_kernel(odp_query *query, odp_kernel *kernel)
{
    if (!kernel->open || kernel->shared) return;
    odp_kernel **held = odp_make_resource(query, &query->lasting, sizeof kernel, close_kernel);
    odp_require(query, kernel->open(kernel, query->db, &query->failure));
    *held = kernel;
}

/* A constant lets blocks be skipped, as in KUNNR = odp_pad(4711, 10). */
static odp_expr *compute_once(odp_draft *draft, const odp_expr *wanted)
{
    odp_query *query = draft->query;
    odp_value constants[ODP_MOST_OPERANDS];
    for (int i = 0; i < wanted->operand_count; i++) constants[i] = wanted->operands[i]->constant;
    return odp_expr_constant(draft, odp_value_of(query, query->db, wanted->sql, constants, wanted->operand_count));
}

/* Both sides of a CASE are computed for every row. A row that SQLite would not convert, perhaps for lack of a rate,
 * must not fail here. */
static odp_expr *guarded(odp_draft *draft, odp_expr *amount)
{
    odp_expr *null = odp_expr_constant(draft, (odp_value){0});
    for (const odp_guard *guard = draft->guard; guard; guard = guard->outer)
        amount =
            odp_expr_apply(draft, ODP_DO_IF, guard->test, guard->holds ? amount : null, guard->holds ? null : amount);
    return amount;
}

odp_expr *odp_bind_kernel(odp_draft *draft, odp_kernel *kernel, odp_expr wanted)
{
    bool is_constant = true;
    for (int i = 0; i < wanted.operand_count; i++) is_constant &= wanted.operands[i]->operation == ODP_DO_CONSTANT;
    if (is_constant) return compute_once(draft, &wanted);
    open_kernel(draft->query, kernel);
    for (int i = 0; kernel->takes_text && i < wanted.operand_count; i++)
        wanted.operands[i] = odp_expr_apply(draft, ODP_DO_TO_TEXT, wanted.operands[i], NULL, NULL);
    if (kernel->scales_amount) {
        int more_decimals = wanted.operands[0]->scale - ODP_USUAL_DECIMALS;
        wanted.scale = MOST_CURRENCY_DECIMALS + (more_decimals > 0 && wanted.operand_count == 2 ? more_decimals : 0);
        if (wanted.scale > ODP_DOUBLE_DIGITS) wanted.scale = -1;
        wanted.operands[0] = guarded(draft, wanted.operands[0]);
    }
    wanted.operation = ODP_DO_KERNEL;
    wanted.kernel = kernel;
    wanted.sql = NULL;
    return odp_expr_make(draft, wanted);
}
