#include "store/scan/keyspan.h"

#include "core/key.h"

/* Keys of integers and of reals are encoded apart, so a bound has to be of its column's kind. */
static bool to_column_kind(const odp_field *field, const odp_value *value, odp_value *converted)
{
    bool holds_reals = field->type == ODP_TYPE_DECIMAL || field->type == ODP_TYPE_FLOAT;
    *converted = *value;
    if (value->kind != (holds_reals ? ODP_INT : ODP_REAL)) return true;
    if (holds_reals) {
        *converted = odp_real((double)value->integer);
    } else {
        if (!(value->real > -0x1p63 && value->real < 0x1p63)) return false;
        *converted = odp_int((int64_t)value->real);
    }
    return odp_value_compare(converted, value) == 0;
}

static bool can_bound(const odp_term *term, const odp_schema *schema, int column)
{
    odp_value converted;
    if (term->column != column || term->test == ODP_TEST_NONE || term->is_loose) return false;
    for (int i = 0; i < term->count; i++)
        if (!to_column_kind(&schema->fields[column], &term->values[i], &converted)) return false;
    return true;
}

void odp_keyspan_choose(odp_keyspan *span, const odp_schema *schema, const odp_terms *terms)
{
    span->prefix_count = span->list_at = 0;
    span->list = span->lower = span->upper = NULL;
    span->used = 0;
    for (int place = 0; place < schema->key_count && span->prefix_count == place; place++) {
        const odp_term *equality = NULL;
        for (const odp_term *term = terms->items; term < terms->items + terms->count; term++) {
            if (!can_bound(term, schema, schema->keys[place])) continue;
            if (term->test == ODP_TEST_GT || term->test == ODP_TEST_GE) span->lower = term;
            if (term->test == ODP_TEST_LT || term->test == ODP_TEST_LE) span->upper = term;
            if (term->test == ODP_TEST_IN && (term->count == 1 || (!span->list && !equality))) equality = term;
        }
        if (!equality) break;
        span->lower = span->upper = NULL;
        span->prefix[span->prefix_count++] = equality;
        span->used |= 1U << (equality - terms->items);
        if (equality->count > 1) span->list = equality;
    }
    if (span->lower) span->used |= 1U << (span->lower - terms->items);
    if (span->upper) span->used |= 1U << (span->upper - terms->items);
}

const odp_value *odp_keyspan_value(const odp_keyspan *span, int place)
{
    return &span->prefix[place]->values[span->prefix[place] == span->list ? span->list_at : 0];
}

static void add_bound(const odp_schema *schema, int place, const odp_value *value, odp_buf *key)
{
    odp_value converted;
    to_column_kind(&schema->fields[schema->keys[place]], value, &converted);
    odp_key_add_value(&converted, key);
}

odp_status odp_keyspan_encode(odp_keyspan *span, const odp_schema *schema, odp_error *err)
{
    span->first.size = span->past.size = 0;
    span->first.failed = span->past.failed = false; /* a cursor outlives a query that failed */
    for (int place = 0; place < span->prefix_count; place++)
        add_bound(schema, place, odp_keyspan_value(span, place), &span->first);
    odp_buf_add(&span->past, span->first.data, span->first.size);
    if (span->lower) add_bound(schema, span->prefix_count, span->lower->values, &span->first);
    if (span->upper) add_bound(schema, span->prefix_count, span->upper->values, &span->past);
    odp_buf_byte(&span->past, 0xFF); /* above the first byte of any further key field */
    return span->first.failed || span->past.failed ? odp_fail_memory(err) : ODP_OK;
}

void odp_keyspan_free(odp_keyspan *span)
{
    odp_buf_free(&span->first);
    odp_buf_free(&span->past);
}
