#include "query/run/chunks.h"

odp_status odp_chunk_open(odp_evaluator *evaluator, odp_chunk *chunk, odp_error *err)
{
    for (int i = 0; i < ODP_MOST_SOURCES; i++) {
        if (i >= evaluator->plan->sources->count && i != ODP_GROUP_SOURCE) continue;
        chunk->rows[i] = odp_arena_alloc(&evaluator->arena, ODP_CHUNK_ROWS * sizeof(uint32_t));
        if (!chunk->rows[i]) return odp_fail_memory(err);
    }
    return ODP_OK;
}

void odp_chunk_fill(odp_evaluator *evaluator, odp_chunk *chunk, int source, uint32_t first, int count)
{
    uint32_t *rows = chunk->rows[source];
    for (int i = 0; i < count; i++) rows[i] = first + (uint32_t)i;
    chunk->count = count;
    chunk->sources = 1U << source;
    chunk->stamp = ++evaluator->stamp;
}

static void pick(uint32_t *to, const uint32_t *from, const uint32_t *places, int count)
{
    for (int i = 0; i < count; i++) to[i] = from[places[i]];
}

void odp_chunk_pick(odp_evaluator *evaluator, odp_chunk *to, const odp_chunk *from, const uint32_t *places, int count)
{
    for (uint32_t left = from->sources; left; left &= left - 1)
        pick(to->rows[__builtin_ctz(left)], from->rows[__builtin_ctz(left)], places, count);
    to->count = count;
    to->sources = from->sources;
    to->stamp = ++evaluator->stamp;
}

void odp_chunk_filter(odp_evaluator *evaluator, odp_chunk *chunk, const odp_list *conditions, uint32_t *companions)
{
    for (int i = 0; chunk->count && i < conditions->count; i++) {
        const odp_vector truths = *odp_evaluate(evaluator, odp_expr_at(conditions, i), chunk);
        if (truths.value_count == 1 && truths.values->integer) continue;
        uint32_t places[ODP_CHUNK_ROWS];
        int passed = 0;
        for (int row = 0, count = truths.value_count > 1 ? chunk->count : 0; row < count; row++) {
            places[passed] = (uint32_t)row;
            passed += (int)odp_vector_at(&truths, row)->integer;
        }
        if (passed >= chunk->count) continue;
        odp_chunk_pick(evaluator, chunk, chunk, places, passed);
        if (companions) pick(companions, companions, places, passed);
    }
}
