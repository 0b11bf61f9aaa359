#include "sql/live/conditions.h"

#include "odata/read/filter.h"
#include "odata/read/literal.h"

enum { LONGEST_FILTER_BYTES = 1200 }; /* up to three times that in a URL */

static bool is_bound(odp_test test)
{
    return test == ODP_TEST_LT || test == ODP_TEST_LE || test == ODP_TEST_GT || test == ODP_TEST_GE;
}

bool odp_live_may_send(const odp_term *term, const odp_field *field)
{
    return !term->is_collated && term->planned != ODP_TEST_NULL && odp_filter_takes(field, is_bound(term->planned));
}

/* A loose term compares a text column with numbers, which many spellings equal. */
static bool has_exact_values(const odp_term *term)
{
    return term->test != ODP_TEST_NONE && !term->is_loose && term->count > 0 && term->values[0].kind != ODP_NULL;
}

/* SAP takes one selection for a field: an equality if there is a safe one, else the narrowest bounds. */
static void add_field(const odp_terms *terms, uint32_t chosen, int column, const odp_field *field, odp_buf *filter)
{
    const odp_value *low = NULL;
    const odp_value *high = NULL;
    for (int i = 0; i < terms->count; i++) {
        const odp_term *term = &terms->items[i];
        if (term->column != column || !(chosen >> i & 1) || !odp_live_may_send(term, field) || !has_exact_values(term))
            continue;
        if (term->test == ODP_TEST_IN) {
            if (odp_filter_add_values(filter, field, term->values, term->count)) return;
        } else if (term->test == ODP_TEST_GT || term->test == ODP_TEST_GE) {
            if (!low || odp_value_compare(term->values, low) > 0) low = term->values;
        } else if (!high || odp_value_compare(term->values, high) < 0) {
            high = term->values;
        }
    }
    odp_filter_add_range(filter, field, low, high, ODP_DIGITS_AS_TEXT);
}

/* Where SAP requires a filter, a text is sent that would not be worth the doubt to save work: an empty one, a GUID. */
static void add_field_or_text(const odp_terms *terms, uint32_t chosen, int column, const odp_field *field,
                              odp_buf *filter)
{
    size_t size = filter->size;
    add_field(terms, chosen, column, field, filter);
    if (!field->required_in_filter || (field->edm != ODP_EDM_STRING && field->edm != ODP_EDM_GUID)) return;
    for (int i = 0; i < terms->count && filter->size == size; i++) {
        const odp_term *term = &terms->items[i];
        if (term->column == column && chosen >> i & 1 && !term->is_collated && has_exact_values(term) &&
            term->test == ODP_TEST_IN && term->count == 1 && term->values->kind == ODP_TEXT)
            odp_literal_add_equality(filter, field, term->values);
    }
}

static bool is_first_on_its_column(const odp_terms *terms, int index)
{
    for (int i = 0; i < index; i++)
        if (terms->items[i].column == terms->items[index].column) return false;
    return true;
}

odp_status odp_live_write_filter(const odp_terms *terms, uint32_t chosen, const odp_schema *schema, odp_buf *filter,
                                 odp_error *err)
{
    filter->size = 0;
    for (int i = 0; i < terms->count; i++) {
        if (!is_first_on_its_column(terms, i)) continue;
        int column = terms->items[i].column;
        size_t size = filter->size;
        add_field_or_text(terms, chosen, column, &schema->fields[column], filter);
        if (filter->size > LONGEST_FILTER_BYTES && !schema->fields[column].required_in_filter) filter->size = size;
    }
    return odp_buf_check(filter, err);
}

odp_status odp_live_write_required(const odp_terms *terms, uint32_t chosen, const odp_schema *schema,
                                   const odp_source *source, odp_buf *filter, odp_error *err)
{
    const odp_schema *declared = &source->schema;
    odp_arena arena = {0};
    odp_texts missing = {0};
    filter->size = 0;
    for (const odp_field *field = declared->fields; field < declared->fields + declared->count; field++) {
        if (!field->required_in_filter) continue;
        int column = odp_schema_find(schema, field->name);
        size_t size = filter->size;
        if (column >= 0) add_field_or_text(terms, chosen, column, &schema->fields[column], filter);
        if (filter->size == size) odp_texts_add(&missing, field->name, &arena);
    }
    odp_status rc = arena.failed ? odp_fail_memory(err) : odp_buf_check(filter, err);
    if (rc == ODP_OK && source->requires_filter && !filter->size)
        rc = odp_live_write_filter(terms, chosen, schema, filter, err);
    if (rc == ODP_OK && (missing.count || (source->requires_filter && !filter->size)))
        rc = odp_source_fail_unfiltered(source, missing, err);
    odp_arena_free(&arena);
    return rc;
}
