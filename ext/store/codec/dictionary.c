#include "store/codec/dictionary.h"

#include "core/batch.h"
#include "core/decimal.h"

/* Most values of a column share a form, in which each is one integer. The others are listed as exceptions. */
typedef enum form_kind {
    FORM_LIST,     /* no form: each value by itself */
    FORM_INTEGERS, /* the integer */
    FORM_SCALED,   /* an amount, as units of 10^-scale */
    FORM_PATTERN,  /* text that differs only in its digits, such as document numbers and dates */
    FORM_TEXT,     /* the length; the bytes follow */
} form_kind;

enum { FEW_VALUES = 4, LONGEST_PATTERN = 48, PATTERN_DIGITS = 18 };

typedef struct form {
    form_kind kind;
    int scale;
    char pattern[LONGEST_PATTERN]; /* the text, with a NUL for each digit that varies */
    uint32_t size;
} form;

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool matches_pattern(const form *shared, const odp_value *value, int64_t *number)
{
    if (value->kind != ODP_TEXT || value->size != shared->size) return false;
    *number = 0;
    for (uint32_t i = 0; i < shared->size; i++) {
        char c = value->bytes[i];
        if (shared->pattern[i] ? c != shared->pattern[i] : !is_digit(c)) return false;
        if (!shared->pattern[i]) *number = *number * 10 + (c - '0');
    }
    return true;
}

static bool fits(const form *shared, const odp_value *value, int64_t *number)
{
    switch (shared->kind) {
    case FORM_INTEGERS: *number = value->integer; return value->kind == ODP_INT;
    case FORM_SCALED: return value->kind == ODP_REAL && odp_real_to_units(value->real, shared->scale, number);
    case FORM_PATTERN: return matches_pattern(shared, value, number);
    default: *number = value->size; return value->kind == ODP_TEXT;
    }
}

static bool take_pattern(const odp_value *sample, form *shared)
{
    if (sample->size > LONGEST_PATTERN || memchr(sample->bytes, '\0', sample->size)) return false;
    *shared = (form){.kind = FORM_PATTERN, .size = sample->size};
    int digits = 0;
    for (uint32_t i = sample->size; i-- > 0;) {
        bool varies = is_digit(sample->bytes[i]) && digits < PATTERN_DIGITS;
        shared->pattern[i] = (char)(varies ? '\0' : sample->bytes[i]);
        digits += varies;
    }
    return digits > 0;
}

static int smallest_scale(const odp_value *values, int count)
{
    int scale = 0;
    int64_t units;
    for (int i = 0; i < count; i++) {
        if (values[i].kind != ODP_REAL) continue;
        int needed = scale;
        while (needed <= ODP_DOUBLE_DIGITS && !odp_real_to_units(values[i].real, needed, &units)) needed++;
        if (needed <= ODP_DOUBLE_DIGITS) scale = needed;
    }
    return scale;
}

static form choose_form(const odp_value *values, int count)
{
    form shared = {.kind = FORM_LIST};
    if (count <= FEW_VALUES) return shared;
    const odp_value *sample = &values[count / 2];
    while (sample > values && (sample->kind == ODP_NULL || (sample->kind == ODP_TEXT && sample->size == 0))) sample--;
    if (sample->kind == ODP_INT) shared.kind = FORM_INTEGERS;
    if (sample->kind == ODP_REAL) shared = (form){.kind = FORM_SCALED, .scale = smallest_scale(values, count)};
    if (sample->kind == ODP_TEXT && !take_pattern(sample, &shared)) shared.kind = FORM_TEXT;
    return shared;
}

/* Returns how many values fit the form. */
static int split(const form *shared, const odp_value *values, int count, int64_t *numbers, uint16_t *exceptions)
{
    int fitting = 0;
    for (int i = 0; i < count; i++) {
        if (fits(shared, &values[i], &numbers[fitting]))
            fitting++;
        else
            exceptions[i - fitting] = (uint16_t)i;
    }
    return fitting;
}

void odp_put_dictionary(odp_buf *out, const odp_value *values, int count)
{
    int64_t numbers[ODP_BATCH_ROWS];
    uint16_t exceptions[ODP_BATCH_ROWS];
    form shared = choose_form(values, count);
    int fitting = shared.kind == FORM_LIST ? 0 : split(&shared, values, count, numbers, exceptions);
    if (shared.kind == FORM_PATTERN && fitting < count * 2 / 3) {
        shared.kind = FORM_TEXT;
        fitting = split(&shared, values, count, numbers, exceptions);
    }
    odp_put_varint(out, (uint64_t)count);
    odp_buf_byte(out, shared.kind);
    if (shared.kind == FORM_LIST) {
        for (int i = 0; i < count; i++) odp_put_value(out, &values[i]);
        return;
    }
    if (shared.kind == FORM_SCALED) odp_buf_byte(out, shared.scale);
    if (shared.kind == FORM_PATTERN) {
        odp_put_varint(out, shared.size);
        odp_buf_add(out, shared.pattern, shared.size);
    }
    odp_put_varint(out, (uint64_t)(count - fitting));
    odp_put_integers(out, numbers, fitting);
    for (int i = 0; shared.kind == FORM_TEXT && i < count; i++)
        if (values[i].kind == ODP_TEXT) odp_buf_add(out, values[i].bytes, values[i].size);
    for (int i = 0; i < count - fitting; i++) {
        odp_put_varint(out, exceptions[i]);
        odp_put_value(out, &values[exceptions[i]]);
    }
}

static bool spell_patterns(const form *shared, const int64_t *numbers, int count, odp_arena *arena, odp_value *values)
{
    uint8_t places[LONGEST_PATTERN];
    int digits = 0;
    for (uint32_t i = shared->size; i-- > 0;)
        if (!shared->pattern[i]) places[digits++] = (uint8_t)i;
    char *text = odp_arena_alloc(arena, (size_t)count * shared->size + LONGEST_PATTERN);
    if (!text) return false;
    char zero[LONGEST_PATTERN];
    memcpy(zero, shared->pattern, sizeof zero);
    for (int i = 0; i < digits; i++) zero[places[i]] = '0';
    for (int i = 0; i < count; i++, text += shared->size) {
        memcpy(text, zero, sizeof zero);
        uint64_t rest = (uint64_t)numbers[i];
        for (int digit = 0; rest && digit < digits; digit++, rest /= 10) text[places[digit]] = (char)('0' + rest % 10);
        values[i] = (odp_value){.kind = ODP_TEXT, .size = shared->size, .bytes = text};
    }
    return true;
}

static bool get_fitting(odp_input *in, const form *shared, int count, odp_arena *arena, odp_value *values)
{
    int64_t numbers[ODP_BATCH_ROWS];
    odp_get_integers(in, numbers, count);
    if (shared->kind == FORM_PATTERN) return spell_patterns(shared, numbers, count, arena, values);
    double divisor = odp_powers_of_ten[shared->scale];
    for (int i = 0; shared->kind == FORM_SCALED && i < count; i++)
        values[i] = (odp_value){.kind = ODP_REAL, .real = (double)numbers[i] / divisor};
    for (int i = 0; shared->kind == FORM_INTEGERS && i < count; i++) values[i] = odp_int(numbers[i]);
    for (int i = 0; shared->kind == FORM_TEXT && i < count; i++) {
        const uint8_t *bytes = odp_get_bytes(in, (size_t)numbers[i]);
        values[i] = odp_bytes(ODP_TEXT, bytes, bytes ? (size_t)numbers[i] : 0);
    }
    return true;
}

/* The fitting values lie at the end of `values`; each exception moves those before it forward to their places. */
static void get_exceptions(odp_input *in, int exception_count, odp_value *values, int count)
{
    for (int placed = 0, left = exception_count; left > 0; left--) {
        int index = (int)odp_get_bounded(in, (uint32_t)(count - left));
        if (index < placed) odp_input_reject(in);
        if (in->bad) return;
        memmove(values + placed, values + placed + left, (size_t)(index - placed) * sizeof *values);
        values[index] = odp_get_value(in);
        placed = index + 1;
    }
}

odp_value *odp_get_dictionary(odp_input *in, odp_arena *arena, int *count)
{
    *count = (int)odp_get_bounded(in, ODP_BATCH_ROWS);
    form shared = {.kind = (form_kind)odp_get_bounded(in, FORM_TEXT)};
    odp_value *values = *count ? odp_arena_alloc(arena, (size_t)*count * sizeof *values) : NULL;
    if (!values) return NULL;
    if (shared.kind == FORM_LIST) {
        for (int i = 0; i < *count; i++) values[i] = odp_get_value(in);
        return in->bad ? NULL : values;
    }
    if (shared.kind == FORM_SCALED) shared.scale = (int)odp_get_bounded(in, ODP_DOUBLE_DIGITS);
    if (shared.kind == FORM_PATTERN) {
        shared.size = odp_get_bounded(in, LONGEST_PATTERN);
        const uint8_t *pattern = odp_get_bytes(in, shared.size);
        if (pattern) memcpy(shared.pattern, pattern, shared.size);
    }
    int exception_count = (int)odp_get_bounded(in, (uint32_t)*count);
    if (!get_fitting(in, &shared, *count - exception_count, arena, values + exception_count)) return NULL;
    get_exceptions(in, exception_count, values, *count);
    return in->bad ? NULL : values;
}
