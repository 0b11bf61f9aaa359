#include "query/run/spans.h"

#include "core/key.h"

enum { TASK_BLOCKS = 16, LARGE_TABLE_BLOCKS = 512 };

static int compare_keys(const odp_value *a, const odp_value *b)
{
    return odp_bytes_compare(a->bytes, a->size, b->bytes, b->size);
}

odp_value odp_block_bound(const odp_stored *stored, size_t block, bool is_start, int prefix)
{
    odp_value key = is_start && block == 0 ? stored->first_key : stored->ranges.items[block - is_start].last_key;
    key.size = (uint32_t)odp_key_prefix_size(&key, prefix);
    return key;
}

static bool overlap(const odp_spans *spans, const odp_value *low, const odp_value *high, bool are_keys)
{
    for (const odp_span *span = spans->items; span < spans->items + spans->count; span++) {
        const odp_value *from = are_keys ? &span->low_key : &span->low, *to = are_keys ? &span->high_key : &span->high;
        if ((from->kind == ODP_NULL || odp_value_compare(from, high) <= 0) &&
            (to->kind == ODP_NULL || odp_value_compare(to, low) >= 0))
            return true;
    }
    return false;
}

bool odp_spans_admit_keys(const odp_source *source, size_t block)
{
    for (int i = 0; i < source->spans.count; i++) {
        const odp_spans *spans = source->spans.items[i];
        if (spans->key_place < 0) continue;
        /* A field is in order only while the fields before it stay the same. */
        odp_value before = odp_block_bound(source->stored, block, true, spans->key_place);
        odp_value after = odp_block_bound(source->stored, block, false, spans->key_place);
        if (compare_keys(&before, &after) != 0) continue;
        odp_value low = odp_block_bound(source->stored, block, true, spans->key_place + 1);
        odp_value high = odp_block_bound(source->stored, block, false, spans->key_place + 1);
        low = odp_bytes(ODP_BLOB, low.bytes + before.size, low.size - before.size);
        high = odp_bytes(ODP_BLOB, high.bytes + before.size, high.size - before.size);
        if (!overlap(spans, &low, &high, true)) return false;
    }
    return true;
}

bool odp_spans_admit_head(const odp_source *source, const odp_block *block)
{
    for (int i = 0; i < source->spans.count; i++) {
        const odp_spans *spans = source->spans.items[i];
        odp_value low, high;
        if (odp_block_range(block, source->stored->table->schema.fields[spans->column].slot, &low, &high) &&
            !overlap(spans, &low, &high, false))
            return false;
    }
    return true;
}

/* The first block whose end has a prefix past `bound`, or with `is_inclusive` not before it; the last if none has. */
static size_t block_reaching(const odp_stored *stored, const odp_value *bound, int prefix, bool is_inclusive)
{
    size_t low = 0, high = stored->ranges.count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        odp_value end = odp_block_bound(stored, middle, false, prefix);
        int order = compare_keys(&end, bound);
        if (order > 0 || (order == 0 && is_inclusive))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Fewer where each brings many blocks of a larger table with it. */
static size_t task_blocks(const odp_plan *plan)
{
    size_t own = plan->scanned->stored->ranges.count, most = own;
    for (int i = 0; i < plan->joins.count; i++) {
        const odp_join *join = plan->joins.items[i];
        if (join->shared_prefix && join->source->stored->ranges.count > most) most = join->source->stored->ranges.count;
    }
    return ((most > LARGE_TABLE_BLOCKS ? 2 * TASK_BLOCKS : TASK_BLOCKS) * own + most - 1) / most;
}

odp_stretch odp_task_stretch(const odp_plan *plan, size_t first, size_t *next)
{
    const odp_stored *stored = plan->scanned->stored;
    size_t count = stored->ranges.count;
    *next = first + task_blocks(plan);
    if (*next >= count) return (odp_stretch){first, count - 1};
    if (!plan->group_prefix) return (odp_stretch){first, *next - 1};
    /* Two tasks share the block in which the prefix changes. */
    odp_value bound = odp_block_bound(stored, *next - 1, false, plan->group_prefix);
    *next = block_reaching(stored, &bound, plan->group_prefix, false);
    return (odp_stretch){first, *next};
}

odp_stretch odp_join_stretch(const odp_plan *plan, const odp_join *join, odp_stretch scanned)
{
    odp_value low = odp_block_bound(plan->scanned->stored, scanned.first, true, join->shared_prefix);
    odp_value high = odp_block_bound(plan->scanned->stored, scanned.last, false, join->shared_prefix);
    return (odp_stretch){block_reaching(join->source->stored, &low, join->shared_prefix, true),
                         block_reaching(join->source->stored, &high, join->shared_prefix, false)};
}
