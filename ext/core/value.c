#include "core/value.h"

#include <inttypes.h>

#include "core/decimal.h"

static size_t shown_size(const odp_value *noted)
{
    const char *end = memchr(noted->bytes, '\0', noted->size);
    return end ? (size_t)(end - noted->bytes) : noted->size;
}

odp_value odp_value_shown(const odp_value *value)
{
    odp_decimal wide;
    switch (value->kind) {
    case ODP_BIG_DECIMAL:
        return odp_decimal_from_value(value, &wide) ? odp_real(odp_decimal_to_double(&wide)) : (odp_value){0};
    case ODP_TEXT_WITH_RAW: return odp_bytes(ODP_TEXT, value->bytes, shown_size(value));
    case ODP_BAD:
    case ODP_ABSENT: return (odp_value){0};
    default: return *value;
    }
}

odp_value odp_value_raw(const odp_value *value)
{
    size_t skipped = value->kind == ODP_TEXT_WITH_RAW ? shown_size(value) + 1 : 0;
    if (skipped > value->size) skipped = value->size;
    return odp_bytes(ODP_TEXT, value->bytes + skipped, value->size - skipped);
}

/* Exact, although neither type holds all values of the other. */
static int compare_int_with_real(int64_t integer, double real)
{
    if (!(real >= -0x1p63)) return 1;
    if (real >= 0x1p63) return -1;
    int64_t whole = (int64_t)real;
    if (integer != whole) return integer < whole ? -1 : 1;
    return ((double)whole > real) - ((double)whole < real);
}

int odp_value_compare(const odp_value *a, const odp_value *b)
{
    if (a->kind > ODP_BLOB || b->kind > ODP_BLOB) {
        odp_value shown_a = odp_value_shown(a);
        odp_value shown_b = odp_value_shown(b);
        return odp_value_compare(&shown_a, &shown_b);
    }
    if (a->kind == ODP_INT && b->kind == ODP_REAL) return compare_int_with_real(a->integer, b->real);
    if (a->kind == ODP_REAL && b->kind == ODP_INT) return -compare_int_with_real(b->integer, a->real);
    if (a->kind != b->kind) return a->kind < b->kind ? -1 : 1;
    switch (a->kind) {
    case ODP_NULL: return 0;
    case ODP_INT: return (a->integer > b->integer) - (a->integer < b->integer);
    case ODP_REAL: return (a->real > b->real) - (a->real < b->real);
    default: return odp_bytes_compare(a->bytes, a->size, b->bytes, b->size);
    }
}

bool odp_value_is_initial(const odp_value *value)
{
    if (!odp_value_has_bytes(value)) return value->integer == 0;
    for (uint32_t i = 0; i < value->size; i++)
        if (!strchr(" 0:.-", value->bytes[i])) return false;
    return true;
}

void odp_value_describe(const odp_value *value, odp_buf *out)
{
    enum { SHOWN_BYTES = 80 };
    if (value->kind == ODP_INT) {
        odp_buf_printf(out, "%" PRId64, value->integer);
    } else if (value->kind == ODP_REAL) {
        odp_buf_sql(out, "%.15g", value->real);
    } else if (value->kind == ODP_BLOB) {
        for (uint32_t i = 0; i < value->size && i < SHOWN_BYTES / 2; i++)
            odp_buf_printf(out, "%02X", (unsigned char)value->bytes[i]);
    } else if (odp_value_has_bytes(value)) {
        size_t size = value->size < SHOWN_BYTES ? value->size : SHOWN_BYTES;
        while (size > 0 && size < value->size && ((unsigned char)value->bytes[size] & 0xC0) == 0x80) size--;
        odp_buf_printf(out, "'%.*s%s'", (int)size, value->bytes, size < value->size ? "..." : "");
    } else {
        odp_buf_puts(out, "NULL");
    }
}

void odp_value_result(const odp_value *value, sqlite3_context *context)
{
    odp_value shown = value->kind > ODP_BLOB ? odp_value_shown(value) : *value;
    switch (shown.kind) {
    case ODP_INT: sqlite3_result_int64(context, shown.integer); break;
    case ODP_REAL: sqlite3_result_double(context, shown.real); break;
    case ODP_TEXT: sqlite3_result_text(context, shown.bytes, (int)shown.size, SQLITE_TRANSIENT); break;
    case ODP_BLOB: sqlite3_result_blob(context, shown.bytes, (int)shown.size, SQLITE_TRANSIENT); break;
    default: sqlite3_result_null(context);
    }
}

int odp_value_bind(const odp_value *value, sqlite3_stmt *statement, int parameter)
{
    odp_value shown = odp_value_shown(value);
    switch (shown.kind) {
    case ODP_INT: return sqlite3_bind_int64(statement, parameter, shown.integer);
    case ODP_REAL: return sqlite3_bind_double(statement, parameter, shown.real);
    case ODP_TEXT: return sqlite3_bind_text(statement, parameter, shown.bytes, (int)shown.size, SQLITE_STATIC);
    case ODP_BLOB: return sqlite3_bind_blob(statement, parameter, shown.bytes, (int)shown.size, SQLITE_STATIC);
    default: return sqlite3_bind_null(statement, parameter);
    }
}

bool odp_value_from_sqlite(sqlite3_value *from, odp_value *value)
{
    *value = (odp_value){0};
    int type = sqlite3_value_type(from);
    if (type == SQLITE_INTEGER) *value = odp_int(sqlite3_value_int64(from));
    if (type == SQLITE_FLOAT) *value = odp_real(sqlite3_value_double(from));
    if (type != SQLITE_TEXT && type != SQLITE_BLOB) return true;
    const void *bytes = type == SQLITE_TEXT ? sqlite3_value_text(from) : sqlite3_value_blob(from);
    size_t size = (size_t)sqlite3_value_bytes(from);
    if (!bytes && (size || type == SQLITE_TEXT)) return false;
    *value = odp_bytes(type == SQLITE_TEXT ? ODP_TEXT : ODP_BLOB, bytes, size);
    return true;
}
