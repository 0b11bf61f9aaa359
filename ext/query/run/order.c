#include "query/run/order.h"

typedef struct sorting {
    const odp_rows *rows;
    const odp_sort_key *keys, *keys_end;
    bool is_of_values; /* the items are codes of the one key's column, and not rows */
} sorting;

static inline int compare(const sorting *by, uint32_t a, uint32_t b)
{
    for (const odp_sort_key *key = by->keys; key < by->keys_end; key++) {
        const odp_rows_column *column = &by->rows->columns[key->column];
        uint32_t left = by->is_of_values ? a : column->codes[a], right = by->is_of_values ? b : column->codes[b];
        const odp_value *values = column->values.values;
        int order = left == right ? 0 : odp_sort_compare(key, &values[left], &values[right]);
        if (order) return order;
    }
    return 0;
}

/* Rows often arrive in order, or in the reverse of it; either takes one pass. */
static void merge_sort(const sorting *by, uint32_t *items, size_t count, uint32_t *spare)
{
    if (count < 2) return;
    size_t half = count / 2;
    merge_sort(by, items, half, spare);
    merge_sort(by, items + half, count - half, spare);
    if (compare(by, items[half - 1], items[half]) <= 0) return;
    bool is_reversed = compare(by, items[0], items[count - 1]) > 0;
    memcpy(spare, items, half * sizeof *items);
    for (size_t left = 0, right = half, to = 0; left < half; to++)
        items[to] = right < count && (is_reversed || compare(by, spare[left], items[right]) > 0) ? items[right++]
                                                                                                 : spare[left++];
}

static bool has_few_values(const odp_rows *rows, const odp_sort_key *key)
{
    return rows->columns[key->column].values.count < rows->count / 8;
}

/* Ranks the values of a column that has few, and deals the rows out by rank. */
static void counting_sort(const odp_rows *rows, const odp_sort_key *key, uint32_t *items, uint32_t *spare)
{
    const odp_rows_column *column = &rows->columns[key->column];
    uint32_t count = column->values.count;
    uint32_t *sorted = spare + rows->count, *rank = sorted + count, *place = rank + count;
    sorting by = {rows, key, key + 1, true};
    for (uint32_t i = 0; i < count; i++) sorted[i] = i;
    merge_sort(&by, sorted, count, spare);
    for (uint32_t i = 0; i < count; i++)
        rank[sorted[i]] = i && compare(&by, sorted[i - 1], sorted[i]) == 0 ? rank[sorted[i - 1]] : i;
    memset(place, 0, ((size_t)count + 1) * sizeof *place);
    for (uint32_t row = 1; row <= rows->count; row++) place[rank[column->codes[row]] + 1]++;
    for (uint32_t i = 1; i < count; i++) place[i] += place[i - 1];
    for (uint32_t i = 0; i < rows->count; i++) spare[place[rank[column->codes[items[i]]]]++] = items[i];
    memcpy(items, spare, rows->count * sizeof *items);
}

/* Leading keys of few values cut the rows into runs, which the other keys then sort one by one. */
static void sort_items(const odp_rows *rows, const odp_order *order, uint32_t *items, uint32_t *spare)
{
    const odp_sort_key *end = order->keys + order->count, *many = order->keys;
    while (many < end && has_few_values(rows, many)) many++;
    for (const odp_sort_key *key = many; key > order->keys; key--) counting_sort(rows, key - 1, items, spare);
    sorting by_few = {rows, order->keys, many, false}, by_rest = {rows, many, end, false};
    for (uint32_t first = 0, next = 0; many < end && first < rows->count; first = next) {
        while (next < rows->count && compare(&by_few, items[first], items[next]) == 0) next++;
        merge_sort(&by_rest, items + first, next - first, spare);
    }
}

odp_status odp_rows_sort(odp_rows *rows, const odp_order *order, odp_error *err)
{
    if (!order->count || rows->count < 2) return ODP_OK;
    size_t count = rows->count;
    uint32_t *items = odp_alloc((2 * count + count / 2 + 1) * sizeof *items);
    if (!items) return odp_fail_memory(err);
    uint32_t *spare = items + count;
    for (uint32_t i = 0; i < count; i++) items[i] = i + 1;
    sort_items(rows, order, items, spare);
    if (order->limit && order->limit < count) count = rows->count = order->limit;
    for (odp_rows_column *column = rows->columns; column < rows->columns + rows->width; column++) {
        for (size_t i = 0; i < count; i++) spare[i] = column->codes[items[i]];
        memcpy(column->codes + 1, spare, count * sizeof *spare);
    }
    odp_free(items);
    return ODP_OK;
}
