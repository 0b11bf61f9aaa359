#include "query/run/top.h"

#include "query/run/chunks.h"

enum { SPARE_ROWS = 256 };

odp_status odp_top_prune(const odp_plan *plan, odp_rows *result, odp_rows *last, odp_error *err)
{
    uint32_t limit = plan->order.limit;
    if (!limit || result->count < 2 * limit + SPARE_ROWS) return ODP_OK;
    ODP_TRY(odp_rows_sort(result, &plan->order, err));
    /* A copy leaves the values of the dropped rows behind. */
    odp_rows all = *result;
    *result = (odp_rows){0};
    odp_status rc = odp_rows_start(result, all.width, all.share.budget, err);
    if (rc == ODP_OK) rc = odp_rows_copy(result, &all, 1, limit, err);
    odp_rows_free(&all);
    if (rc != ODP_OK || !last) return rc;
    ODP_TRY(odp_rows_start(last, result->width, result->share.budget, err));
    return odp_rows_copy(last, result, limit, 1, err);
}

void odp_top_filter(odp_evaluator *evaluator, odp_chunk *chunk, const odp_rows *last)
{
    if (!last->count) return;
    const odp_plan *plan = evaluator->plan;
    bool is_before[ODP_CHUNK_ROWS] = {0};
    uint32_t places[ODP_CHUNK_ROWS];
    const uint32_t *tied = odp_own_codes;
    int tied_count = chunk->count;
    for (const odp_sort_key *key = plan->order.keys; tied_count && key < plan->order.keys + plan->order.count; key++) {
        const odp_vector vector = *odp_evaluate(evaluator, odp_expr_at(&plan->outputs, key->column), chunk);
        const odp_value bound = *odp_rows_cell(last, key->column, 1);
        int count = tied_count;
        tied_count = 0;
        for (int i = 0; i < count; i++) {
            uint32_t row = tied[i];
            int order = odp_sort_compare(key, odp_vector_at(&vector, (int)row), &bound);
            if (order < 0) is_before[row] = true;
            if (order == 0) places[tied_count++] = row;
        }
        tied = places;
    }
    int count = 0;
    for (int row = 0; row < chunk->count; row++)
        if (is_before[row]) places[count++] = (uint32_t)row;
    if (count < chunk->count) odp_chunk_pick(evaluator, chunk, chunk, places, count);
}
