#include "odata/read/filter.h"

#include "core/calendar.h"
#include "core/decimal.h"

enum { MOST_LISTED_VALUES = 40, LONGEST_LITERAL_BYTES = 120 };

bool odp_is_digit_text(const odp_value *value)
{
    uint32_t digits = 0;
    if (value->kind != ODP_TEXT) return false;
    while (digits < value->size && value->bytes[digits] >= '0' && value->bytes[digits] <= '9') digits++;
    return digits && digits == value->size;
}

static bool fills_with_digits(const odp_field *field, const odp_value *value)
{
    return value && odp_is_digit_text(value) && value->size == (uint32_t)field->length;
}

/* ABAP pads with blanks, and may cut or convert a literal to fit the field. */
static bool is_safe_text(const odp_field *field, const odp_value *value)
{
    if (value->size == 0 || value->size > LONGEST_LITERAL_BYTES || value->bytes[value->size - 1] == ' ') return false;
    if (field->length && value->size > (uint32_t)field->length) return false;
    for (uint32_t i = 0; i < value->size; i++) {
        unsigned char c = (unsigned char)value->bytes[i];
        if (c < ' ' || (field->upper_case && c >= 'a')) return false;
    }
    return !field->digits_only || fills_with_digits(field, value);
}

/* SAP compares text as it stores it, not as it shows it: 221 may stand for 0000000221. Only digits at the field's full
 * length have a known order, and between the bounds there must be no room for a value that has lost its zeros. */
static void drop_bounds_of_unknown_order(const odp_field *field, const odp_value **low, const odp_value **high,
                                         odp_digit_order order)
{
    if (!fills_with_digits(field, *low)) *low = NULL;
    if (!fills_with_digits(field, *high)) *high = NULL;
    if (field->digits_only && order == ODP_DIGITS_AS_NUMBERS) return;
    if (*low && *high && ((*high)->bytes[0] == '0' || memcmp((*low)->bytes, (*high)->bytes, (*low)->size - 1) == 0))
        return;
    *low = NULL;
    if (!field->digits_only) *high = NULL;
}

static bool add_number(odp_buf *out, const odp_field *field, const odp_value *value)
{
    static const int64_t highest[] = {[ODP_EDM_BYTE] = 255,
                                      [ODP_EDM_SBYTE] = 127,
                                      [ODP_EDM_INT16] = INT16_MAX,
                                      [ODP_EDM_INT32] = INT32_MAX,
                                      [ODP_EDM_INT64] = INT64_MAX};
    odp_decimal number;
    int64_t whole;
    char text[ODP_DECIMAL_TEXT_BYTES];
    if (value->kind == ODP_TEXT || !odp_decimal_from_value(value, &number)) return false;
    size_t size = odp_decimal_format(&number, 0, text);
    if (field->edm == ODP_EDM_DECIMAL) {
        /* Past 15 digits, several of SAP's values show as one double. */
        int whole_digits = (int)strcspn(text, ".") - number.negative;
        int decimals = strchr(text, '.') ? (int)size - (int)strcspn(text, ".") - 1 : 0;
        if (field->scale < 0 || decimals > field->scale || whole_digits > field->precision - field->scale ||
            (field->type == ODP_TYPE_DECIMAL && whole_digits + field->scale > ODP_DOUBLE_DIGITS))
            return false;
    } else if (!odp_decimal_to_int(&number, &whole) || whole > highest[field->edm] ||
               whole < (field->edm == ODP_EDM_BYTE ? 0 : -highest[field->edm])) {
        return false;
    }
    odp_buf_printf(out, "%s%s", text, field->edm == ODP_EDM_DECIMAL ? "M" : field->edm == ODP_EDM_INT64 ? "L" : "");
    return true;
}

/* Only a date spelled as we store it, and none so early that ABAP's Julian calendar or our clamping could matter. */
static bool add_date(odp_buf *out, const odp_field *field, const odp_value *value)
{
    odp_civil date;
    bool has_time;
    char text[ODP_TIME_TEXT_BYTES];
    if (value->kind != ODP_TEXT || field->edm != ODP_EDM_DATETIME ||
        odp_civil_parse(value->bytes, value->size, &date, &has_time) != value->size || date.year < 1583 ||
        date.millisecond)
        return false;
    size_t size = odp_civil_format(&date, text);
    if (odp_bytes_compare(text, field->type == ODP_TYPE_DATE ? 10 : size, value->bytes, value->size)) return false;
    text[10] = 'T';
    odp_buf_printf(out, "datetime'%s'", text);
    return true;
}

static bool add_literal(odp_buf *out, const odp_field *field, const odp_value *value, bool is_bound)
{
    switch (field->type) {
    case ODP_TYPE_INTEGER:
    case ODP_TYPE_DECIMAL: return add_number(out, field, value);
    case ODP_TYPE_DATE:
    case ODP_TYPE_TIMESTAMP: return add_date(out, field, value);
    case ODP_TYPE_BOOLEAN:
        if (is_bound || value->kind != ODP_INT || (uint64_t)value->integer > 1) return false;
        odp_buf_puts(out, value->integer ? "true" : "false");
        return true;
    case ODP_TYPE_TEXT:
        if (field->edm != ODP_EDM_STRING || value->kind != ODP_TEXT || !is_safe_text(field, value)) return false;
        odp_buf_sql(out, "'%.*q'", (int)value->size, value->bytes);
        return true;
    default: return false;
    }
}

/* Leaves the filter as it was if the value has no safe spelling. */
static bool add_comparison(odp_buf *filter, const char *joint, const odp_field *field, const char *relation,
                           const odp_value *value)
{
    size_t start = filter->size;
    odp_buf_printf(filter, "%s%s %s ", joint, field->path, relation);
    if (add_literal(filter, field, value, strcmp(relation, "eq") != 0)) return true;
    filter->size = start;
    return false;
}

static const char *conjunction(const odp_buf *filter)
{
    return filter->size ? " and " : "";
}

static bool add_alternatives(odp_buf *filter, const odp_field *field, const odp_value *values, int count)
{
    size_t start = filter->size;
    bool added = add_comparison(filter, start ? " and (" : "(", field, "eq", &values[0]);
    for (int i = 1; added && i < count; i++) added = add_comparison(filter, " or ", field, "eq", &values[i]);
    odp_buf_byte(filter, ')');
    if (!added) filter->size = start;
    return added;
}

bool odp_filter_takes(const odp_field *field, bool as_bound)
{
    bool takes_range = field->restriction == ODP_FILTER_ANY || field->restriction == ODP_FILTER_INTERVAL;
    if (as_bound ? !takes_range : field->restriction == ODP_FILTER_NEVER) return false;
    switch (field->type) {
    case ODP_TYPE_INTEGER:
    case ODP_TYPE_DECIMAL: return true;
    case ODP_TYPE_DATE:
    case ODP_TYPE_TIMESTAMP: return field->edm == ODP_EDM_DATETIME;
    case ODP_TYPE_BOOLEAN: return !as_bound;
    case ODP_TYPE_TEXT: return field->edm == ODP_EDM_STRING && (!as_bound || field->length);
    default: return false;
    }
}

bool odp_filter_add_values(odp_buf *filter, const odp_field *field, const odp_value *values, int count)
{
    if (count == 0 || field->restriction == ODP_FILTER_NEVER) return false;
    if (count == 1) return add_comparison(filter, conjunction(filter), field, "eq", values);
    bool takes_list = field->restriction == ODP_FILTER_ANY || field->restriction == ODP_FILTER_MULTI_VALUE;
    return takes_list && count <= MOST_LISTED_VALUES && add_alternatives(filter, field, values, count);
}

bool odp_filter_add_range(odp_buf *filter, const odp_field *field, const odp_value *low, const odp_value *high,
                          odp_digit_order order)
{
    if (low && high && odp_value_compare(low, high) == 0) return odp_filter_add_values(filter, field, low, 1);
    if (field->restriction != ODP_FILTER_ANY && field->restriction != ODP_FILTER_INTERVAL) return false;
    if (low && high && odp_value_compare(low, high) > 0) return false; /* SAP rejects such a range */
    if (field->type == ODP_TYPE_TEXT) drop_bounds_of_unknown_order(field, &low, &high, order);
    bool has_low = low && add_comparison(filter, conjunction(filter), field, "ge", low);
    bool has_high = high && add_comparison(filter, conjunction(filter), field, "le", high);
    return has_low || has_high;
}

/* Sets *size to that of the first term, and returns the next one. A list holds no "and" outside its quotes. */
static const char *split_term(const char *term, size_t *size)
{
    static const char joint[] = " and ";
    bool is_quoted = false;
    for (*size = 0; term[*size]; ++*size) {
        is_quoted ^= term[*size] == '\'';
        if (!is_quoted && strncmp(term + *size, joint, strlen(joint)) == 0) return term + *size + strlen(joint);
    }
    return term + *size;
}

bool odp_filter_has_list(const char *filter)
{
    size_t size;
    while (*filter && *filter != '(') filter = split_term(filter, &size);
    return *filter == '(';
}

void odp_filter_without_lists(const char *filter, odp_buf *rest)
{
    size_t size;
    for (const char *term = filter, *next; *term; term = next) {
        next = split_term(term, &size);
        if (*term != '(') odp_buf_printf(rest, "%s%.*s", conjunction(rest), (int)size, term);
    }
}

bool odp_filter_has_lower_bound(const char *filter, const odp_field *field)
{
    size_t name_size = strlen(field->path);
    size_t size;
    for (const char *term = filter; *term; term = split_term(term, &size))
        if (strncmp(term, field->path, name_size) == 0 && strncmp(term + name_size, " ge ", 4) == 0) return true;
    return false;
}
