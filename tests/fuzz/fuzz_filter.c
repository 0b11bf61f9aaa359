/* A --filter is refused as bad usage, or can be matched and written as a $filter whose quotes pair up. */
#include "harness.h"
#include "sync/contract/row_filter.h"

static void use_selection(odp_row_filter *selection, const odp_field *field)
{
    odp_buf filter = {0};
    for (const odp_range *range = selection->ranges; range < selection->ranges + selection->range_count; range++) {
        bool matches = odp_row_filter_matches(selection, &range->low);
        if (range->has_low && !range->excludes_low && range->low.kind != ODP_NULL &&
            !(range->is_prefix && range->is_digits))
            REQUIRE(matches != selection->excludes);
    }
    odp_row_filters_send(selection, 1, selection->column, field, &filter);
    size_t quotes = 0;
    for (size_t i = 0; i < filter.size; i++) quotes += filter.data[i] == '\'';
    REQUIRE(quotes % 2 == 0 && selection->is_sent == (filter.size > 0));
    odp_buf_free(&filter);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    odp_error err;
    odp_arena arena = {0};
    odp_row_filter selection;
    char *text = fuzz_text(data, size);
    odp_status rc = odp_row_filter_parse(text, fuzz_schema(), &arena, &selection, &err);
    REQUIRE(rc == ODP_OK || rc == ODP_USAGE);
    fuzz_check_outcome(rc, &err);
    if (rc == ODP_OK) use_selection(&selection, &fuzz_schema()->fields[selection.column]);
    odp_arena_free(&arena);
    free(text);
    return 0;
}
