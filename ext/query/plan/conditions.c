/* conditions.c - finds what follows from an OR over several tables: what all its branches have in common, such as a
 * join, and what they ask of each table alone. */
#include "query/plan/draft.h"

static bool is_connective(const odp_expr *expr)
{
    return expr->operation == ODP_DO_AND || expr->operation == ODP_DO_OR;
}

static bool implies(odp_query *query, const odp_expr *expr, const odp_expr *part)
{
    odp_count_step(query);
    if (expr == part || !is_connective(expr)) return expr == part;
    bool left = implies(query, expr->operands[0], part);
    return left == (expr->operation == ODP_DO_AND) ? left : implies(query, expr->operands[1], part);
}

/* What must hold of one source for `expr` to be true, or NULL for nothing. */
static odp_expr *implied_of(odp_draft *draft, odp_expr *expr, uint32_t source)
{
    odp_count_step(draft->query);
    if (expr->sources == source) return expr;
    if (!is_connective(expr)) return NULL;
    odp_expr *left = implied_of(draft, expr->operands[0], source);
    odp_expr *right = implied_of(draft, expr->operands[1], source);
    if (left && right) return odp_expr_apply(draft, expr->operation, left, right, NULL);
    return expr->operation == ODP_DO_OR ? NULL : left ? left : right;
}

void odp_add_implied(odp_draft *draft)
{
    for (int i = 0, count = draft->conditions.count; i < count; i++) {
        odp_expr *condition = odp_expr_at(&draft->conditions, i), *first = condition;
        if (condition->operation != ODP_DO_OR || __builtin_popcount(condition->sources) < 2) continue;
        while (first->operation == ODP_DO_OR) first = first->operands[0];
        odp_list parts = {0};
        odp_add_conditions(draft, &parts, first);
        for (int at = 0; at < parts.count; at++)
            if (implies(draft->query, condition, parts.items[at]))
                odp_list_include(draft->query, &draft->conditions, parts.items[at]);
        for (uint32_t left = condition->sources; left; left &= left - 1) {
            odp_expr *implied = implied_of(draft, condition, left & (0 - left));
            if (implied) odp_add_conditions(draft, &draft->conditions, implied);
        }
    }
}
