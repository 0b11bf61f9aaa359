/* value.h - one exact cell, and what SQL sees of it. */
#pragma once

#include "core/buf.h"
#include "core/hash.h"
#include "core/sqlite.h"

enum { ODP_MAX_VALUE_BYTES = 16 << 20 };

/* The numbers are part of the file format. */
typedef enum odp_kind {
    ODP_NULL,
    ODP_INT,
    ODP_REAL, /* in a decimal column: the one decimal of up to 15 digits that this double is nearest to */
    ODP_TEXT,
    ODP_BLOB,
    /* A column cannot hold the next three exactly, so odp_raw keeps their text. */
    ODP_BIG_DECIMAL,   /* a decimal past 15 digits, written out with no trailing zeros; SQL sees the nearest double */
    ODP_TEXT_WITH_RAW, /* the text that SQL sees, a NUL, then what SAP sent: a date before year 1, say */
    ODP_BAD,           /* what SAP sent, which does not parse; SQL sees NULL */
    ODP_ABSENT         /* the row did not have the property. Never stored. */
} odp_kind;

/* Borrows its bytes, which need not end with a NUL. Kinds without bytes have size 0; NULL is all zeros. */
typedef struct odp_value {
    odp_kind kind;
    uint32_t size;
    union {
        int64_t integer;
        double real;
        const char *bytes;
    };
} odp_value;

static inline odp_value odp_int(int64_t integer)
{
    return (odp_value){.kind = ODP_INT, .integer = integer};
}

static inline odp_value odp_real(double real)
{
    return (odp_value){.kind = ODP_REAL, .real = real == 0 ? 0 : real}; /* SQLite does not store -0 */
}

static inline odp_value odp_bytes(odp_kind kind, const void *bytes, size_t size)
{
    return (odp_value){.kind = kind, .size = (uint32_t)size, .bytes = size ? bytes : ""};
}

static inline odp_value odp_text(const char *text)
{
    return odp_bytes(ODP_TEXT, text, strlen(text));
}

static inline bool odp_value_has_bytes(const odp_value *value)
{
    return value->kind >= ODP_TEXT && value->kind <= ODP_BAD;
}

static inline bool odp_value_is_inexact(const odp_value *value)
{
    return value->kind >= ODP_BIG_DECIMAL && value->kind <= ODP_BAD;
}

/* The same exact value. */
static inline bool odp_value_equal(const odp_value *a, const odp_value *b)
{
    if (a->kind != b->kind || a->size != b->size) return false;
    if (!odp_value_has_bytes(a)) return a->integer == b->integer;
    return a->size == 0 || (a->bytes[a->size - 1] == b->bytes[a->size - 1] && memcmp(a->bytes, b->bytes, a->size) == 0);
}

static inline uint64_t odp_value_hash(uint64_t state, const odp_value *value)
{
    return odp_value_has_bytes(value) ? odp_hash_bytes(state, value->bytes, value->size)
                                      : odp_hash_word(state, (uint64_t)value->integer);
}

/* What SQL sees: one of the first five kinds. */
odp_value odp_value_shown(const odp_value *value);
/* The text that odp_raw keeps for an inexact value. */
odp_value odp_value_raw(const odp_value *value);
/* Orders what SQL sees as SQLite does with the BINARY collation. */
int odp_value_compare(const odp_value *a, const odp_value *b);
/* NULL, absent, zero or blank: what SAP puts in a field that it has nothing for. */
bool odp_value_is_initial(const odp_value *value);
/* Appends a short spelling for a message. */
void odp_value_describe(const odp_value *value, odp_buf *out);

/* Both hand SQLite what SQL sees. A result is copied; bound bytes must outlive the binding's use. */
void odp_value_result(const odp_value *value, sqlite3_context *context);
int odp_value_bind(const odp_value *value, sqlite3_stmt *statement, int parameter);
/* Borrows the bytes. False if SQLite ran out of memory. */
bool odp_value_from_sqlite(sqlite3_value *from, odp_value *value);
