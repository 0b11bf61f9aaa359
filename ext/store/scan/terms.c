#include "store/scan/terms.h"

#include <stdlib.h>

enum { FEW_VALUES = 64, SHORT_LIST = 8, LEAST_SIEVE_BYTES = 256, SIEVE_BYTES_PER_VALUE = 4 };

static bool is_text_column(const odp_field *field)
{
    return !odp_field_is_numeric(field) && field->type != ODP_TYPE_BINARY;
}

/* A numeric column turns text that spells a number into that number, whatever the other side's affinity. */
static bool copy_argument(sqlite3_value *argument, const odp_field *field, odp_arena *arena, odp_value *value)
{
    /* In place: SQLite 3.53 crashes when it converts a value from sqlite3_value_dup. */
    if (odp_field_is_numeric(field)) sqlite3_value_numeric_type(argument);
    if (!odp_value_from_sqlite(argument, value)) return false;
    return !value->size || (value->bytes = odp_arena_copy(arena, value->bytes, value->size)) != NULL;
}

static int by_value(const void *a, const void *b)
{
    return odp_value_compare(a, b);
}

static odp_status copy_list(odp_term *term, sqlite3_value *list, const odp_field *field, odp_arena *arena,
                            odp_error *err)
{
    sqlite3_value *member;
    size_t room = 0;
    int code;
    for (code = sqlite3_vtab_in_first(list, &member); code == SQLITE_OK; code = sqlite3_vtab_in_next(list, &member))
        room++;
    term->values = odp_arena_alloc(arena, room * sizeof *term->values);
    if (!term->values) return odp_fail_memory(err);
    if (code == SQLITE_DONE) code = sqlite3_vtab_in_first(list, &member);
    size_t count = 0;
    for (; code == SQLITE_OK && count < room; code = sqlite3_vtab_in_next(list, &member)) {
        if (!copy_argument(member, field, arena, &term->values[count])) return odp_fail_memory(err);
        count += term->values[count].kind != ODP_NULL;
    }
    if (code != SQLITE_DONE) return odp_db_fail(NULL, code, err);
    qsort(term->values, count, sizeof *term->values, by_value);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || odp_value_compare(&term->values[i], &term->values[term->count - 1]))
            term->values[term->count++] = term->values[i];
    return ODP_OK;
}

static odp_status find_bit(const odp_term *term, odp_equality_hasher *hasher, const odp_value *value, size_t *bit,
                           odp_error *err)
{
    uint64_t hash;
    ODP_TRY(odp_equality_hash(hasher, value, term->as_number, &hash, err));
    *bit = (size_t)((hash >> 32) * (8 * term->sieve_bytes) >> 32);
    return ODP_OK;
}

static odp_status make_sieve(odp_term *term, odp_equality_hasher *hasher, odp_arena *arena, odp_error *err)
{
    term->sieve_bytes = LEAST_SIEVE_BYTES + (uint64_t)term->count * SIEVE_BYTES_PER_VALUE;
    term->sieve = odp_arena_alloc(arena, (size_t)term->sieve_bytes);
    if (!term->sieve) return odp_fail_memory(err);
    memset(term->sieve, 0, (size_t)term->sieve_bytes);
    for (int i = 0; i < term->count; i++) {
        size_t bit;
        ODP_TRY(find_bit(term, hasher, &term->values[i], &bit, err));
        term->sieve[bit / 8] |= 1 << bit % 8;
    }
    return ODP_OK;
}

/* Compared with a numeric column that holds text, our text may turn into a number, which is below all text. */
static bool may_sink_below(const odp_term *term, const odp_field *field)
{
    if (term->is_literal || term->values[0].kind != ODP_TEXT ||
        (term->test != ODP_TEST_LT && term->test != ODP_TEST_LE))
        return false;
    if (field->type != ODP_TYPE_TEXT && field->type != ODP_TYPE_DIGITS) return false;
    const odp_value *bound = term->values;
    for (uint32_t i = 0; i < bound->size; i++)
        if (bound->bytes[i] < '0' || bound->bytes[i] > '9') return (unsigned char)bound->bytes[0] <= '9';
    return bound->size == 0;
}

static odp_status read_findings(const odp_terms *terms, unsigned *findings, odp_error *err)
{
    char *note = &terms->notes[ODP_NOTE_FINDINGS];
    if (*note == ODP_UNREAD) {
        ODP_TRY(terms->read_findings(terms->host, findings, err));
        *note = (char)(ODP_NOTED | *findings);
    }
    *findings = *note & ODP_ALL_FINDINGS;
    return ODP_OK;
}

static odp_status settle_collation(const odp_terms *terms, odp_term *list, odp_error *err)
{
    unsigned findings;
    ODP_TRY(read_findings(terms, &findings, err));
    list->is_collated |= (findings & ODP_LIST_FOLDED) != 0;
    if (findings & ODP_LIST_CUSTOM) list->test = ODP_TEST_NONE;
    return ODP_OK;
}

static odp_status check_equality(const odp_terms *terms, const odp_field *field, sqlite3_value *argument,
                                 odp_error *err)
{
    unsigned findings;
    if (sqlite3_value_frombind(argument)) return ODP_OK;
    ODP_TRY(read_findings(terms, &findings, err));
    return findings & ODP_ROW_LIST ? odp_findings_check(findings, is_text_column(field), argument, err) : ODP_OK;
}

/* Numbers sort first. A text stands for a number only where the statement may give it a numeric affinity. */
static odp_status settle_affinity(const odp_terms *terms, odp_term *term, odp_error *err)
{
    const odp_value *first = term->values;
    unsigned findings;
    term->as_number = first->kind == ODP_INT || first->kind == ODP_REAL;
    if (first->kind != ODP_TEXT || term->is_literal || term->planned == ODP_TEST_IN) return ODP_OK;
    ODP_TRY(read_findings(terms, &findings, err));
    term->as_number = findings & ODP_TEXT_AS_NUMBER && odp_may_spell_number(first);
    return ODP_OK;
}

static odp_status bind_term(odp_terms *terms, odp_term *term, const odp_field *field, sqlite3_value *argument,
                            odp_equality_hasher *hasher, odp_error *err)
{
    bool takes_null = term->planned == ODP_TEST_IS || term->planned == ODP_TEST_NULL;
    term->test = takes_null || term->planned == ODP_TEST_EQ ? ODP_TEST_IN : term->planned;
    term->count = 0;
    term->sieve = NULL;
    term->as_number = term->is_loose = false;
    if (term->planned == ODP_TEST_EQ && !term->is_literal) ODP_TRY(check_equality(terms, field, argument, err));
    if (term->planned == ODP_TEST_IN) {
        ODP_TRY(copy_list(term, argument, field, &terms->arena, err));
        if (is_text_column(field)) ODP_TRY(settle_collation(terms, term, err));
    } else {
        term->values = odp_arena_alloc(&terms->arena, sizeof *term->values);
        if (!term->values || !copy_argument(argument, field, &terms->arena, term->values)) return odp_fail_memory(err);
        if (term->planned == ODP_TEST_NULL) term->values[0] = (odp_value){0};
        term->count = takes_null || term->values[0].kind != ODP_NULL;
    }
    terms->matches_nothing |= term->count == 0;
    if (term->count && is_text_column(field)) {
        ODP_TRY(settle_affinity(terms, term, err));
        term->is_loose = term->as_number || term->is_collated;
        if (term->test != ODP_TEST_IN && (term->as_number || may_sink_below(term, field))) term->test = ODP_TEST_NONE;
    }
    bool needs_sieve = term->test == ODP_TEST_IN && (term->is_loose || term->count > SHORT_LIST);
    return needs_sieve ? make_sieve(term, hasher, &terms->arena, err) : ODP_OK;
}

odp_status odp_terms_bind(odp_terms *terms, const odp_schema *schema, sqlite3_value **arguments,
                          odp_equality_hasher *hasher, odp_error *err)
{
    odp_arena_reset(&terms->arena);
    terms->matches_nothing = false;
    for (int i = 0; i < terms->count; i++)
        ODP_TRY(bind_term(terms, &terms->items[i], &schema->fields[terms->items[i].column], arguments[i], hasher, err));
    return ODP_OK;
}

int odp_terms_pinned_keys(const odp_terms *terms, const odp_schema *schema)
{
    uint64_t pinned = 0; /* a bit for each place in the key */
    for (const odp_term *term = terms->items; term < terms->items + terms->count; term++) {
        int key = schema->fields[term->column].key;
        bool pins = term->planned == ODP_TEST_EQ || term->planned == ODP_TEST_IS || term->planned == ODP_TEST_NULL;
        if (pins && !term->is_collated && key > 0 && key < 64) pinned |= (uint64_t)1 << (key - 1);
    }
    return __builtin_ctzll(~pinned);
}

/* The first of the term's values that is not below this one. */
static int first_not_below(const odp_term *term, const odp_value *value)
{
    int first = 0;
    for (int end = term->count; first < end;) {
        int middle = first + (end - first) / 2;
        if (odp_value_order(&term->values[middle], value) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

bool odp_term_overlaps(const odp_term *term, const odp_value *lowest, const odp_value *highest)
{
    const odp_value *bound = term->values;
    switch (term->test) {
    case ODP_TEST_LT: return odp_value_compare(lowest, bound) < 0;
    case ODP_TEST_LE: return odp_value_compare(lowest, bound) <= 0;
    case ODP_TEST_GT: return odp_value_compare(highest, bound) > 0;
    case ODP_TEST_GE: return odp_value_compare(highest, bound) >= 0;
    case ODP_TEST_IN: {
        if (term->is_loose || bound->kind == ODP_NULL) return true;
        int at = first_not_below(term, lowest);
        return at < term->count && odp_value_compare(&term->values[at], highest) <= 0;
    }
    default: return true;
    }
}

/* The first of the cells' numbers whose value is above the bound, or else not below it. */
static uint64_t first_number(const odp_cells *cells, const odp_value *bound, bool above)
{
    uint64_t first = 0;
    for (uint64_t end = cells->odd; first < end;) {
        odp_spelling spelling;
        uint64_t middle = first + (end - first) / 2;
        odp_value value = odp_cells_meaning(cells, middle, &spelling);
        if (odp_value_order(&value, bound) < above)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* The numbers that pass a comparison lie in one stretch. */
static int judge_numbers(const odp_term *term, const odp_cells *cells, uint8_t *passes)
{
    const odp_cells own = *cells; /* which a write to `passes` cannot change */
    odp_value odd = odp_cells_odd_value(cells);
    bool odd_passes = odd.kind != ODP_NULL && odp_term_overlaps(term, &odd, &odd);
    bool is_upper = term->test == ODP_TEST_LT || term->test == ODP_TEST_LE;
    bool is_lower = term->test == ODP_TEST_GT || term->test == ODP_TEST_GE;
    uint64_t first = is_upper ? 0 : first_number(cells, term->values, term->test == ODP_TEST_GT);
    uint64_t end = is_lower ? cells->odd : first_number(cells, term->values, term->test != ODP_TEST_LT);
    int total = 0;
    for (int code = 0; code < own.count; code++) {
        uint64_t number = odp_cells_number(&own, code);
        total += passes[code] = (number - first < end - first) | (odd_passes & (number == own.odd));
    }
    return total;
}

odp_status odp_term_judge(const odp_term *term, odp_equality_hasher *hasher, const odp_cells *cells,
                          const uint16_t *rows, int count, uint8_t *passes, int *passed, odp_error *err)
{
    const odp_value bound = term->values[0];
    bool is_comparison = term->count == 1 && !term->is_loose && bound.kind != ODP_NULL;
    bool takes_below = term->test == ODP_TEST_LT || term->test == ODP_TEST_LE;
    bool takes_above = term->test == ODP_TEST_GT || term->test == ODP_TEST_GE;
    bool takes_equal = term->test != ODP_TEST_LT && term->test != ODP_TEST_GT;
    int total = 0;
    if (is_comparison && !rows && count > FEW_VALUES && odp_cells_are_ordered(cells)) {
        *passed = judge_numbers(term, cells, passes);
        return ODP_OK;
    }
    for (int i = 0; i < count; total += passes[i++]) {
        odp_spelling spelling;
        odp_value value = odp_cells_value(cells, rows ? odp_cells_code(cells, rows[i]) : i, &spelling);
        size_t bit;
        if (value.kind > ODP_BLOB) value = odp_value_shown(&value);
        if (value.kind == ODP_NULL || bound.kind == ODP_NULL) {
            passes[i] = value.kind == bound.kind;
        } else if (is_comparison) {
            int order = odp_value_order(&value, &bound);
            passes[i] = ((order < 0) & takes_below) | ((order > 0) & takes_above) | ((order == 0) & takes_equal);
        } else if (term->sieve) {
            ODP_TRY(find_bit(term, hasher, &value, &bit, err));
            passes[i] = term->sieve[bit / 8] >> bit % 8 & 1;
        } else {
            passes[i] = odp_term_overlaps(term, &value, &value);
        }
    }
    *passed = total;
    return ODP_OK;
}
