/* lookups.c - finds the SELECTs that SQLite answers by a few lookups of keys, where a summary would read whole tables.
 */
#include "query/plan/draft.h"
#include "query/run/spans.h"

enum { SMALL_TABLE_BLOCKS = 32, NARROW_BLOCKS = 2, FEW_ROWS = 256, FEW_MATCHES = 16 };

#define MOST_TRIED_PAIRS 2e7

static bool is_column(const odp_expr *expr, const odp_source *source, int column)
{
    return expr->operation == ODP_DO_COLUMN && expr->source == source->number && expr->column == column;
}

static bool is_large(const odp_source *source)
{
    return source->stored && source->stored->ranges.count > SMALL_TABLE_BLOCKS;
}

static bool is_narrow(const odp_source *source)
{
    if (!is_large(source)) return source->rows && source->rows->count <= FEW_ROWS;
    int admitted = 0;
    for (size_t block = 0; admitted <= NARROW_BLOCKS && block < source->stored->ranges.count; block++)
        admitted += odp_spans_admit_keys(source, block);
    return admitted <= NARROW_BLOCKS;
}

static bool equates(const odp_list *conditions, const odp_source *source, int column, uint32_t reached)
{
    for (int i = 0; i < conditions->count; i++) {
        const odp_expr *test = odp_expr_at(conditions, i);
        for (int side = 0; odp_is_equality(test) && side < 2; side++)
            if (is_column(test->operands[side], source, column) && !(test->operands[!side]->sources & ~reached))
                return true;
    }
    return false;
}

/* Whether so many fields of the key leave about a block of rows or less. */
static bool is_selective(const odp_stored *stored, int prefix)
{
    size_t changes = 0;
    prefix -= stored->table->schema.key_count - stored->key_count;
    for (size_t block = 0; prefix > 0 && block < stored->ranges.count; block++) {
        odp_value start = odp_block_bound(stored, block, true, prefix),
                  end = odp_block_bound(stored, block, false, prefix);
        changes += !odp_value_equal(&start, &end);
    }
    return changes > stored->ranges.count / 2;
}

static bool subquery_equates(const odp_draft *inner, int column, uint32_t reached)
{
    for (int i = 0; i < inner->probes.count; i++)
        if (is_column(inner->plan.keys.items[i], inner->sources.items[0], column) &&
            !(odp_expr_at(&inner->probes, i)->sources & ~reached))
            return true;
    return false;
}

static bool can_look_up(const odp_draft *draft, const odp_source *source, uint32_t reached)
{
    const odp_source *table = source->subquery ? source->subquery->sources.items[0] : source;
    if (!table->stored) return false;
    const odp_schema *schema = &table->stored->table->schema;
    int prefix = 0;
    for (; prefix < schema->key_count; prefix++) {
        int column = schema->keys[prefix];
        if (source->subquery ? !subquery_equates(source->subquery, column, reached)
                             : !equates(source->is_outer ? &source->on : &draft->conditions, source, column, reached) &&
                                   !equates(&source->filters, source, column, 0))
            break;
    }
    return prefix == schema->key_count || is_selective(table->stored, prefix);
}

void odp_require_no_lookups(const odp_draft *draft)
{
    uint32_t reached = 0, large = 0;
    for (int i = 0; i < draft->sources.count; i++) {
        const odp_source *source = draft->sources.items[i];
        if (!source->is_outer && is_narrow(source))
            reached |= 1U << i;
        else if (is_large(source->subquery ? source->subquery->sources.items[0] : source))
            large |= 1U << i;
    }
    for (uint32_t before = 0; large && reached != before;) {
        before = reached;
        for (int i = 0; i < draft->sources.count; i++)
            if (!(reached >> i & 1) && can_look_up(draft, draft->sources.items[i], reached)) reached |= 1U << i;
    }
    if (large && !(large & ~reached)) odp_decline(draft->query, "SQLite can look its few rows up by their keys");
}

static bool is_bounded_on_both_sides(const odp_list *conditions, const odp_source *source, int column)
{
    int bounds = 0;
    for (int i = 0; i < conditions->count; i++) {
        const odp_expr *test = odp_expr_at(conditions, i);
        bool is_less = test->outcomes & ODP_IF_LESS, is_greater = test->outcomes & ODP_IF_GREATER;
        for (int side = 0; test->operation == ODP_DO_COMPARE && is_less != is_greater && side < 2; side++)
            if (is_column(test->operands[side], source, column)) bounds |= 1 << (is_less ^ side);
    }
    return bounds == 3;
}

static bool has_key_range(const odp_draft *draft, const odp_list *conditions)
{
    for (int i = 0; i < draft->sources.count; i++) {
        const odp_source *source = draft->sources.items[i];
        for (int key = 0; source->stored && key < source->stored->key_count; key++)
            if (is_bounded_on_both_sides(conditions, source, source->stored->keys[key])) return true;
    }
    return false;
}

void odp_require_few_pairs(const odp_draft *draft, const odp_join *join, const odp_list *conditions)
{
    const odp_source *source = join->source;
    double matches =
        source->kept_rows ? (double)source->kept_rows->count / (join->index.key_count + 0.5) : (double)ODP_BATCH_ROWS;
    if (matches <= FEW_MATCHES || matches * (double)draft->plan.scanned->row_count <= MOST_TRIED_PAIRS) return;
    if (has_key_range(draft, conditions)) odp_decline(draft->query, "%s is joined by a range of keys", source->name);
    if (!join->probes.count) odp_decline(draft->query, "%s is joined without an equality", source->name);
}
