#include "store/scan/equality_hash.h"

#include <math.h>

#include "core/decimal.h"

static uint64_t hash_text(const odp_value *text)
{
    const char *nul = memchr(text->bytes, '\0', text->size); /* NOCASE looks no further */
    size_t size = nul ? (size_t)(nul - text->bytes) : text->size;
    while (size && text->bytes[size - 1] == ' ') size--;
    uint64_t hash = ODP_TEXT;
    uint64_t word = 0;
    for (size_t i = 0; i < size; i++) {
        unsigned char c = (unsigned char)text->bytes[i];
        word = word << 8 | (c >= 'A' && c <= 'Z' ? c + 32U : c);
        if (i % 8 == 7) hash = odp_hash_word(hash, word);
    }
    return odp_hash_word(hash, word);
}

static uint64_t hash_number(double number)
{
    odp_value real = odp_real(number);
    return odp_hash_word(odp_hash_word(ODP_REAL, (uint64_t)real.integer), 0);
}

static bool read_digits(const odp_value *text, double *number)
{
    *number = 0;
    for (uint32_t i = 0; i < text->size; i++) {
        if (text->bytes[i] < '0' || text->bytes[i] > '9') return false;
        *number = *number * 10 + (text->bytes[i] - '0');
    }
    return *number < 1e15;
}

/* Inf is how SQLite writes an infinite number as text. */
bool odp_may_spell_number(const odp_value *text)
{
    bool has_digit = false;
    for (uint32_t i = 0; i < text->size; i++) {
        bool is_digit = text->bytes[i] >= '0' && text->bytes[i] <= '9';
        if (!is_digit && !strchr("+-.eEiInNfF \t\n\v\f\r", text->bytes[i])) return false;
        has_digit |= is_digit || (i >= 2 && (text->bytes[i] | 32) == 'f');
    }
    return has_digit;
}

/* To the 15 digits that SQLite writes, in case the number is compared as text. It does the converting, so we agree. */
static odp_status to_rounded_number(odp_equality_hasher *self, const odp_value *value, double *number, odp_error *err)
{
    bool has_row;
    *number = (double)value->integer;
    if (value->kind == ODP_TEXT ? read_digits(value, number) : value->kind == ODP_INT && fabs(*number) < 1e15)
        return ODP_OK;
    if (!self->cast)
        ODP_TRY(odp_db_prepare(self->db, &self->cast, err, "SELECT CAST(CAST(CAST(?1 AS REAL) AS TEXT) AS REAL)"));
    odp_value_bind(value, self->cast, 1);
    ODP_TRY(odp_db_step(self->cast, &has_row, err));
    *number = sqlite3_column_double(self->cast, 0);
    sqlite3_reset(self->cast);
    return ODP_OK;
}

odp_status odp_equality_hash(odp_equality_hasher *hasher, const odp_value *value, bool as_number, uint64_t *hash,
                             odp_error *err)
{
    odp_value shown = odp_value_shown(value);
    double number = shown.real;
    if (shown.kind == ODP_NULL || shown.kind == ODP_BLOB) {
        *hash = odp_value_hash(shown.kind, &shown);
    } else if (as_number && (shown.kind != ODP_TEXT || odp_may_spell_number(&shown))) {
        ODP_TRY(to_rounded_number(hasher, &shown, &number, err));
        *hash = hash_number(number);
    } else if (shown.kind == ODP_TEXT) {
        *hash = hash_text(&shown);
    } else {
        bool is_whole =
            shown.kind == ODP_INT || (fabs(number) < 0x1p63 && number == trunc(number)) || number == -0x1p63;
        *hash =
            !is_whole
                ? hash_number(number)
                : odp_hash_word(
                      odp_hash_word(ODP_INT, (uint64_t)(shown.kind == ODP_INT ? shown.integer : (int64_t)number)), 0);
    }
    return ODP_OK;
}

void odp_equality_hasher_close(odp_equality_hasher *hasher)
{
    sqlite3_finalize(hasher->cast);
    hasher->cast = NULL;
}
