#include "sync/contract/row_filter.h"

#include "core/decimal.h"
#include "core/mask.h"
#include "core/typed.h"
#include "odata/read/filter.h"

#define BLANKS " \t\r\n"

odp_status odp_row_filter_field(const char *expression, odp_arena *arena, const char **name, odp_error *err)
{
    const char *start = expression + strspn(expression, BLANKS);
    size_t size = strcspn(start, BLANKS "!<>=");
    const char *sign = start + size + strspn(start + size, BLANKS);
    if (size == 0 || !*sign || !strchr("!<>=", *sign) || (*sign == '!' && sign[1] != '='))
        return odp_fail_remedy(err, ODP_USAGE, ODP_REMEDY_WRITE_FILTER, "the filter %s is not understood", expression);
    *name = odp_arena_copy(arena, start, size);
    return *name ? ODP_OK : odp_fail_memory(err);
}

static bool ends_literal(const char *at)
{
    return !*at || *at == ',' || (at[0] == '.' && at[1] == '.');
}

/* Blanks around a value do not count. Quotes or a backslash keep what would otherwise be syntax. */
static bool read_literal(const char **cursor, char *out, odp_typed *read)
{
    const char *at = *cursor + strspn(*cursor, BLANKS);
    size_t size = 0;
    *read = (odp_typed){.text = out};
    char quote = *at == '\'' || *at == '"' ? *at++ : '\0';
    for (; quote ? *at != quote || at[1] == quote : !ends_literal(at); at++) {
        if (!*at || (!quote && strchr("=<>", *at))) return false;
        if (!quote && *at == '*') break;
        bool is_escape = (*at == '\\' && at[1]) || *at == quote; /* SQL's doubled quote */
        at += is_escape;
        out[size++] = *at;
        if (quote || is_escape || !strchr(BLANKS, *at)) read->size = size;
    }
    at += quote != '\0';
    read->is_prefix = *at == '*';
    if (read->is_prefix) read->size = size;
    at += read->is_prefix;
    *cursor = at + strspn(at, BLANKS);
    out[read->size] = '\0';
    return ends_literal(*cursor);
}

static odp_status fail_clear(const odp_field *field, odp_error *err)
{
    return odp_fail_remedy(err, ODP_USAGE, ODP_REMEDY_FILTER_BY_PSEUDONYM,
                           "%s is masked, so a filter on it can only list pseudonyms: a clear value would be stored",
                           field->name);
}

static odp_status set_bound(const odp_field *field, const odp_typed *typed, bool is_end, odp_arena *arena,
                            odp_value *bound, odp_error *err)
{
    char text[ODP_DECIMAL_TEXT_BYTES];
    bool is_date = field->edm == ODP_EDM_DATETIME || field->edm == ODP_EDM_DATETIMEOFFSET;
    if (is_date && field->type == ODP_TYPE_TEXT && typed->size)
        return odp_fail_remedy(err, ODP_USAGE, ODP_REMEDY_REAL_DATES, "%s is kept as text, so it cannot be compared",
                               field->name);
    *bound = odp_bytes(ODP_TEXT, typed->text, typed->size);
    bool is_pseudonym = field->masked && odp_is_pseudonym(typed->text, typed->size);
    if (field->masked && !is_pseudonym && !odp_value_is_initial(bound)) return fail_clear(field, err);
    const char *fault = is_pseudonym ? NULL : odp_typed_value(field, typed, is_end, text, bound);
    if (fault) return odp_fail_hint(err, ODP_USAGE, fault, "%s is no value for %s", typed->text, field->name);
    if (bound->size && !(bound->bytes = odp_arena_copy(arena, bound->bytes, bound->size))) return odp_fail_memory(err);
    return ODP_OK;
}

static int compare(const odp_value *value, const odp_value *bound)
{
    odp_decimal left;
    odp_decimal right;
    bool needs_digits = value->kind == ODP_BIG_DECIMAL || bound->kind == ODP_BIG_DECIMAL;
    if (needs_digits && odp_decimal_from_value(value, &left) && odp_decimal_from_value(bound, &right))
        return odp_decimal_compare(&left, &right);
    return odp_value_compare(value, bound);
}

static odp_value without_zeros(odp_value digits)
{
    while (digits.size && *digits.bytes == '0') digits = odp_bytes(ODP_TEXT, digits.bytes + 1, digits.size - 1);
    return digits;
}

static int compare_in(const odp_range *range, const odp_value *value, const odp_value *bound)
{
    if (!range->is_digits || !odp_is_digit_text(value) || !odp_is_digit_text(bound)) return compare(value, bound);
    odp_value left = without_zeros(*value);
    odp_value right = without_zeros(*bound);
    return left.size == right.size ? odp_value_compare(&left, &right) : left.size < right.size ? -1 : 1;
}

/* `sign` is '=', '<' or '>'. */
static odp_status read_range(const char **cursor, char sign, bool is_strict, const odp_field *field, odp_arena *arena,
                             odp_range *range, odp_error *err)
{
    char *room = odp_arena_alloc(arena, strlen(*cursor) + 2);
    if (!room) return odp_fail_memory(err);
    odp_typed low;
    bool is_well_formed = read_literal(cursor, room, &low);
    odp_typed high = low;
    bool is_interval = is_well_formed && **cursor == '.';
    if (is_interval) {
        *cursor += 2;
        is_well_formed = read_literal(cursor, room + low.size + 1, &high) && **cursor != '.' && sign == '=';
    }
    if (sign != '=' || is_interval) is_well_formed &= low.size && high.size && !low.is_prefix && !high.is_prefix;
    if (!is_well_formed || (sign != '=' && **cursor))
        return odp_fail_remedy(err, ODP_USAGE, ODP_REMEDY_WRITE_FILTER, "it is not understood");
    if (field->masked && (sign != '=' || is_interval || low.is_prefix)) return fail_clear(field, err);
    *range = (odp_range){.has_low = sign != '<',
                         .has_high = sign != '>' && !low.is_prefix,
                         .excludes_low = is_strict,
                         .excludes_high = is_strict,
                         .is_prefix = low.is_prefix,
                         .is_digits = field->digits_only,
                         .width = field->digits_only ? field->length : 0};
    ODP_TRY(set_bound(field, &low, is_strict, arena, &range->low, err));
    ODP_TRY(set_bound(field, &high, !is_strict, arena, &range->high, err));
    if (is_interval && compare_in(range, &range->low, &range->high) > 0)
        return odp_fail_hint(err, ODP_USAGE,
                             "put the lower value first; text is compared letter by letter, so keep leading zeros",
                             "the range is empty");
    return ODP_OK;
}

odp_status odp_row_filter_parse(const char *expression, const odp_schema *schema, odp_arena *arena, odp_row_filter *out,
                                odp_error *err)
{
    const char *name;
    *out = (odp_row_filter){.expression = expression};
    ODP_TRY(odp_row_filter_field(expression, arena, &name, err));
    ODP_TRY(odp_schema_require(schema, name, &out->column, err));
    const char *at = expression + strcspn(expression, "!<>=");
    out->excludes = *at == '!' || strncmp(at, "<>", 2) == 0;
    char sign = (char)(out->excludes ? '=' : *at);
    bool is_strict = sign != '=' && at[1] != '=';
    at += out->excludes || at[1] == '=' ? 2 : 1;
    size_t most = 1;
    for (const char *comma = at; (comma = strchr(comma, ',')); comma++) most++;
    out->ranges = odp_arena_alloc(arena, most * sizeof *out->ranges);
    odp_arena scratch = {0};
    odp_status rc = out->ranges ? ODP_OK : odp_fail_memory(err);
    for (bool more = true; rc == ODP_OK && more; more = *at++ == ',') {
        odp_range *range = &out->ranges[out->range_count++];
        odp_arena_reset(&scratch);
        rc = read_range(&at, sign, is_strict, &schema->fields[out->column], &scratch, range, err);
        if (rc == ODP_OK && range->low.size)
            range->low.bytes = odp_arena_copy(arena, range->low.bytes, range->low.size);
        if (rc == ODP_OK && range->high.size)
            range->high.bytes = odp_arena_copy(arena, range->high.bytes, range->high.size);
        if (arena->failed) rc = odp_fail_memory(err);
    }
    odp_arena_free(&scratch);
    return rc == ODP_OK || schema->fields[out->column].masked ? rc : odp_context(err, "filter %s", expression);
}

static bool has_prefix(const odp_range *range, const odp_value *text)
{
    odp_value prefix = range->low;
    for (int zeros = odp_is_digit_text(text) ? range->width - (int)text->size : 0; zeros > 0 && prefix.size; zeros--) {
        if (*prefix.bytes != '0') return false;
        prefix = odp_bytes(ODP_TEXT, prefix.bytes + 1, prefix.size - 1);
    }
    return prefix.size == 0 ||
           (text->kind == ODP_TEXT && text->size >= prefix.size && memcmp(text->bytes, prefix.bytes, prefix.size) == 0);
}

static bool in_range(const odp_range *range, const odp_value *value)
{
    odp_value shown = odp_value_shown(value);
    if (range->is_prefix) return has_prefix(range, &shown);
    if (shown.kind == ODP_NULL)
        return range->has_low && range->has_high && range->high.size == 0 && range->high.kind != ODP_INT &&
               range->high.kind != ODP_REAL;
    return (!range->has_low || compare_in(range, value, &range->low) >= range->excludes_low) &&
           (!range->has_high || compare_in(range, value, &range->high) <= -range->excludes_high);
}

bool odp_row_filter_matches(const odp_row_filter *selection, const odp_value *value)
{
    for (int i = 0; i < selection->range_count; i++)
        if (in_range(&selection->ranges[i], value)) return !selection->excludes;
    return selection->excludes;
}

bool odp_row_filter_equal(const odp_row_filter *a, const odp_row_filter *b)
{
    if (a->excludes != b->excludes || a->range_count != b->range_count) return false;
    for (int i = 0; i < a->range_count; i++) {
        const odp_range *left = &a->ranges[i];
        const odp_range *right = &b->ranges[i];
        if (left->has_low != right->has_low || left->has_high != right->has_high ||
            left->excludes_low != right->excludes_low || left->is_prefix != right->is_prefix ||
            compare(&left->low, &right->low) != 0 || compare(&left->high, &right->high) != 0)
            return false;
    }
    return true;
}

static bool is_list(const odp_row_filter *selection)
{
    for (const odp_range *range = selection->ranges; range < selection->ranges + selection->range_count; range++)
        if (!range->has_low || !range->has_high || !odp_value_equal(&range->low, &range->high)) return false;
    return true;
}

bool odp_row_filter_lists_blanks(const odp_row_filter *selection)
{
    for (int i = 0; i < selection->range_count; i++)
        if (!odp_value_is_initial(&selection->ranges[i].low)) return false;
    return is_list(selection);
}

static bool send_list(const odp_row_filter *selection, const odp_field *field, odp_buf *filter)
{
    odp_value *values = odp_alloc((size_t)selection->range_count * sizeof *values);
    for (int i = 0; values && i < selection->range_count; i++) values[i] = selection->ranges[i].low;
    filter->failed |= !values;
    bool sent = values && odp_filter_add_values(filter, field, values, selection->range_count);
    odp_free(values);
    return sent;
}

/* The one range that holds all of a selection's ranges. A prefix gives only a lower bound. */
static void find_hull(const odp_row_filter *selection, const odp_value **low, const odp_value **high)
{
    *low = &selection->ranges[0].low;
    *high = &selection->ranges[0].high;
    for (const odp_range *range = selection->ranges; range < selection->ranges + selection->range_count; range++) {
        bool takes_null = in_range(range, &(odp_value){0});
        if (*low) *low = !range->has_low || takes_null ? NULL : compare(&range->low, *low) < 0 ? &range->low : *low;
        if (*high)
            *high = !range->has_high || takes_null ? NULL : compare(&range->high, *high) > 0 ? &range->high : *high;
    }
}

void odp_row_filters_send(odp_row_filter *selections, int count, int column, const odp_field *field, odp_buf *filter)
{
    odp_row_filter *from[2] = {NULL, NULL};
    const odp_value *low = NULL;
    const odp_value *high = NULL;
    for (odp_row_filter *selection = selections; selection < selections + count; selection++) {
        if (selection->column != column || selection->excludes) continue;
        if (is_list(selection)) {
            selection->is_sent = send_list(selection, field, filter);
            if (selection->is_sent) return;
            continue;
        }
        const odp_value *hull_low;
        const odp_value *hull_high;
        find_hull(selection, &hull_low, &hull_high);
        if (hull_low && (!low || compare(hull_low, low) > 0)) {
            low = hull_low;
            from[0] = selection;
        }
        if (hull_high && (!high || compare(hull_high, high) < 0)) {
            high = hull_high;
            from[1] = selection;
        }
    }
    if (!odp_filter_add_range(filter, field, low, high, ODP_DIGITS_AS_NUMBERS)) return;
    for (int i = 0; i < ODP_COUNT(from); i++)
        if (from[i]) from[i]->is_sent = true;
}

bool odp_row_filter_is_cut_by(const odp_row_filter *selection, const odp_field *field, const char *sent)
{
    if (selection->excludes || field->type != ODP_TYPE_TEXT || field->digits_only || !is_list(selection)) return false;
    for (const odp_range *range = selection->ranges; range < selection->ranges + selection->range_count; range++)
        if (odp_is_digit_text(&range->low) && range->low.size != (uint32_t)field->length)
            return odp_filter_has_lower_bound(sent, field);
    return false;
}
