#include "odata/read/literal.h"

#include "core/decimal.h"
#include "core/sqlite.h"

#define BLANKS " \t\r\n"

static const struct {
    const char *prefix; /* before the quotes */
    char suffix;
    int64_t lowest, highest; /* of whole numbers */
} forms[ODP_EDM_BINARY + 1] = {
    [ODP_EDM_STRING] = {.prefix = ""},
    [ODP_EDM_GUID] = {.prefix = "guid"},
    [ODP_EDM_DATETIME] = {.prefix = "datetime"},
    [ODP_EDM_DATETIMEOFFSET] = {.prefix = "datetimeoffset"},
    [ODP_EDM_TIME] = {.prefix = "time"},
    [ODP_EDM_BYTE] = {.highest = UINT8_MAX},
    [ODP_EDM_SBYTE] = {.lowest = INT8_MIN, .highest = INT8_MAX},
    [ODP_EDM_INT16] = {.lowest = INT16_MIN, .highest = INT16_MAX},
    [ODP_EDM_INT32] = {.lowest = INT32_MIN, .highest = INT32_MAX},
    [ODP_EDM_INT64] = {.suffix = 'L', .lowest = INT64_MIN, .highest = INT64_MAX},
    [ODP_EDM_DECIMAL] = {.suffix = 'M'},
    [ODP_EDM_SINGLE] = {.suffix = 'f'},
    [ODP_EDM_DOUBLE] = {.suffix = 'd'},
};

static const char *write_number(const odp_field *field, const odp_value *value, odp_buf *out)
{
    odp_decimal number;
    int64_t whole;
    char text[ODP_DECIMAL_TEXT_BYTES];
    if (!odp_decimal_from_value(value, &number)) return "write a number as 1234.50";
    int size = (int)odp_decimal_format(&number, 0, text);
    int point = (int)strcspn(text, ".");
    int whole_digits = point - (int)strspn(text, "-0");
    if (forms[field->edm].highest) {
        if (!odp_decimal_to_int(&number, &whole) || whole < forms[field->edm].lowest ||
            whole > forms[field->edm].highest)
            return "write a whole number that fits the field";
    } else if (field->edm == ODP_EDM_DECIMAL && field->scale >= 0 &&
               (size - point - 1 > field->scale ||
                (field->precision && whole_digits > field->precision - field->scale))) {
        return "it has more digits than the field";
    }
    odp_buf_puts(out, text);
    if (forms[field->edm].suffix) odp_buf_byte(out, forms[field->edm].suffix);
    return NULL;
}

/* SAP's screens show one without hyphens. */
static const char *write_guid(const odp_value *value, odp_buf *out)
{
    static const char fault[] = "write a GUID as 32 hexadecimal digits";
    char digits[32];
    size_t count = 0;
    for (uint32_t i = 0; i < value->size; i++) {
        if (value->bytes[i] == '-') continue;
        if (count == sizeof digits || !strchr("0123456789abcdefABCDEF", value->bytes[i])) return fault;
        digits[count++] = (char)(value->bytes[i] | 0x20);
    }
    if (count < sizeof digits) return fault;
    odp_buf_printf(out, "guid'%.8s-%.4s-%.4s-%.4s-%.12s'", digits, digits + 8, digits + 12, digits + 16, digits + 20);
    return NULL;
}

const char *odp_literal_write(const odp_field *field, const odp_value *value, odp_buf *out)
{
    const char *text = value->bytes;
    int size = (int)value->size;
    if (value->kind == ODP_NULL) return "only a text can be empty";
    switch (field->edm) {
    case ODP_EDM_STRING: odp_buf_sql(out, "'%.*q'", size, size ? text : ""); return NULL;
    case ODP_EDM_GUID: return write_guid(value, out);
    case ODP_EDM_BOOLEAN: odp_buf_puts(out, value->integer ? "true" : "false"); return NULL;
    case ODP_EDM_DATETIME:
    case ODP_EDM_DATETIMEOFFSET:
        if (size < 10) return "write a date as 2026-01-31";
        odp_buf_printf(out, "%s'%.10sT%.*s%s'", forms[field->edm].prefix, text, size > 10 ? size - 11 : 8,
                       size > 10 ? text + 11 : "00:00:00", field->edm == ODP_EDM_DATETIME ? "" : "Z");
        return NULL;
    case ODP_EDM_TIME:
        if (size < 8) return "write a time as 13:05:09";
        odp_buf_printf(out, "time'PT%.2sH%.2sM%.*sS'", text, text + 3, size - 6, text + 6);
        return NULL;
    case ODP_EDM_BINARY: return "a binary value cannot be sent";
    default: return write_number(field, value, out);
    }
}

bool odp_literal_add_equality(odp_buf *filter, const odp_field *field, const odp_value *value)
{
    size_t size = filter->size;
    odp_buf_printf(filter, "%s%s eq ", size ? " and " : "", field->path);
    if (odp_literal_write(field, value, filter)) filter->size = size;
    return filter->size > size;
}

char *odp_literal_unwrap(const odp_field *field, const char *text, bool has_suffix, odp_arena *arena)
{
    const char *prefix = forms[field->edm].prefix ? forms[field->edm].prefix : "";
    text += strspn(text, BLANKS);
    size_t size = strlen(text);
    while (size && strchr(BLANKS, text[size - 1])) size--;
    size_t start = sqlite3_strnicmp(text, prefix, (int)strlen(prefix)) == 0 ? strlen(prefix) : 0;
    char quote = text[start];
    if ((quote != '\'' && quote != '"') || size < start + 2 || text[size - 1] != quote) {
        char suffix = forms[field->edm].suffix;
        return odp_arena_copy(arena, text,
                              size - (has_suffix && suffix && size && (text[size - 1] | 0x20) == (suffix | 0x20)));
    }
    char *plain = odp_arena_copy(arena, text, size);
    if (!plain) return NULL;
    size_t kept = 0;
    for (size_t i = start + 1; i + 1 < size; i++) {
        plain[kept++] = text[i];
        i += text[i] == quote && text[i + 1] == quote;
    }
    plain[kept] = '\0';
    return plain;
}
