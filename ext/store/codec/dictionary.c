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

enum { FEW_VALUES = 4, LONGEST_PATTERN = 48, PATTERN_DIGITS = 18, WORD_BYTES = 8, EIGHT_DIGITS = 100000000 };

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

/* The last eight decimal digits of a number, one in each byte, with the first at the lowest address. Each step halves
 * all the parts at once, dividing by multiplication. */
static inline uint64_t spread_digits(uint32_t number)
{
    uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x0000007F0000007FU;
    uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = pairs * 103 >> 10 & 0x000F000F000F000FU;
    return tens | (pairs - 10 * tens) << 8;
}

/* ORs into one word of each text the digits that belong there, a run of neighbours at a time. `ranks` has, for each
 * byte of the pattern, which digit of the number it shows, from the last one as 0; or -1. */
static void place_digits(const int *ranks, int used_digits, uint64_t (*digits)[ODP_BATCH_ROWS], int count,
                         uint64_t *words)
{
    for (int at = 0, length; at < WORD_BYTES; at += length) {
        int rank = ranks[at];
        length = 1;
        if (rank < 0 || rank >= used_digits) continue;
        while (at + length < WORD_BYTES && length <= rank % WORD_BYTES && ranks[at + length] >= 0) length++;
        const uint64_t *from = digits[rank / WORD_BYTES];
        int shift = 8 * (WORD_BYTES - 1 - rank % WORD_BYTES);
        uint64_t mask = UINT64_MAX >> 8 * (WORD_BYTES - length);
        for (int i = 0; i < count; i++) words[i] |= (from[i] >> shift & mask) << 8 * at;
    }
}

static bool spell_patterns(const form *shared, const int64_t *numbers, int count, odp_arena *arena, odp_value *values)
{
    char *text = odp_arena_alloc(arena, (size_t)count * shared->size + WORD_BYTES);
    if (!text) return false;
    char zero[LONGEST_PATTERN];
    int ranks[LONGEST_PATTERN];
    for (int at = LONGEST_PATTERN, rank = 0; at-- > 0;) {
        bool varies = at < (int)shared->size && !shared->pattern[at];
        zero[at] = (char)(varies ? '0' : shared->pattern[at]);
        ranks[at] = varies ? rank++ : -1;
    }
    uint64_t digits[3][ODP_BATCH_ROWS], words[ODP_BATCH_ROWS], all = 0;
    for (int i = 0; i < count; i++) all |= words[i] = (uint64_t)numbers[i];
    int used_digits = 0;
    for (; all >= EIGHT_DIGITS; all /= EIGHT_DIGITS, used_digits += WORD_BYTES)
        for (int i = 0; i < count; words[i++] /= EIGHT_DIGITS)
            digits[used_digits / WORD_BYTES][i] = spread_digits((uint32_t)(words[i] % EIGHT_DIGITS));
    for (int i = 0; i < count; i++) digits[used_digits / WORD_BYTES][i] = spread_digits((uint32_t)words[i]);
    used_digits += WORD_BYTES;
    /* The last word of a text runs over into the next, whose first word is therefore written after it. */
    for (int start = ((int)shared->size + WORD_BYTES - 1) / WORD_BYTES * WORD_BYTES; (start -= WORD_BYTES) >= 0;) {
        uint64_t blank;
        memcpy(&blank, zero + start, sizeof blank);
        for (int i = 0; i < count; i++) words[i] = blank;
        place_digits(ranks + start, used_digits, digits, count, words);
        for (int i = 0; i < count; i++) memcpy(text + (size_t)i * shared->size + start, &words[i], sizeof blank);
    }
    for (int i = 0; i < count; i++)
        values[i] = (odp_value){.kind = ODP_TEXT, .size = shared->size, .bytes = text + (size_t)i * shared->size};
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
