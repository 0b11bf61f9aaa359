#include "spelling.h"

#include "values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_ESCAPE = 6, NUMBER_BYTES = 400 };

spelling spelling_from(const switches *settings)
{
    static const char *const decimal_styles[] = {"padded", "trimmed", "trailing_minus", "blanks", "exponent"};
    spelling style = {
        .all_numbers_quoted = switch_is(settings, "numbers", "strings"),
        .all_numbers_bare = switch_is(settings, "numbers", "bare"),
        .escape_slashes = switch_is(settings, "slashes", "escaped"),
        .escape_unicode = switch_is(settings, "unicode", "escaped"),
        .hex_guids = switch_is(settings, "guids", "hex"),
        .unpadded_digits = switch_is(settings, "digits", "unpadded"),
        .offset_minutes = switch_number(settings, "offset_minutes"),
    };
    for (size_t i = 0; i < COUNT_OF(decimal_styles); i++) {
        if (switch_is(settings, "decimals", decimal_styles[i])) style.decimals = (decimal_style)i;
    }
    return style;
}

static char *put_escape(char *to, unsigned code_unit)
{
    *to++ = '\\';
    *to++ = 'u';
    for (int shift = 12; shift >= 0; shift -= 4) *to++ = "0123456789abcdef"[(code_unit >> shift) & 15];
    return to;
}

/* Escapes the UTF-8 sequence at text[*at], and leaves *at on its last byte. */
static char *put_escaped_character(char *to, const unsigned char *text, size_t bytes, size_t *at)
{
    unsigned lead = text[*at];
    int following = 1 + (lead >= 0xE0) + (lead >= 0xF0);
    unsigned code = lead & (0x3FU >> following);
    for (; following > 0 && *at + 1 < bytes; following--) code = code << 6 | (text[++*at] & 0x3FU);
    if (code < 0x10000) return put_escape(to, code);
    code -= 0x10000;
    return put_escape(put_escape(to, 0xD800 + (code >> 10)), 0xDC00 + (code & 0x3FF));
}

void spell_string(buffer *out, const spelling *style, const char *text, size_t bytes)
{
    char *to = buffer_reserve(out, bytes * LONGEST_ESCAPE + 2);
    *to++ = '"';
    for (size_t at = 0; at < bytes; at++) {
        unsigned char byte = (unsigned char)text[at];
        if (byte == '\n') {
            *to++ = '\\';
            *to++ = 'n';
        } else if (byte < ' ') {
            to = put_escape(to, byte);
        } else if (byte >= 0xC0 && style->escape_unicode) {
            to = put_escaped_character(to, (const unsigned char *)text, bytes, &at);
        } else {
            if (byte == '"' || byte == '\\' || (byte == '/' && style->escape_slashes)) *to++ = '\\';
            *to++ = (char)byte;
        }
    }
    *to++ = '"';
    out->size = (size_t)(to - out->data);
}

static void spell_base64(buffer *out, const spelling *style, const unsigned char *data, size_t bytes)
{
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    buffer encoded = {0};
    for (size_t at = 0; at < bytes; at += 3) {
        unsigned group = 0;
        for (size_t i = 0; i < 3; i++) group = group << 8 | (at + i < bytes ? data[at + i] : 0U);
        for (size_t i = 0; i < 4; i++) {
            buffer_append(&encoded, at + i <= bytes ? &alphabet[(group >> (18 - 6 * i)) & 63] : "=", 1);
        }
    }
    spell_string(out, style, encoded.data, encoded.size);
    buffer_free(&encoded);
}

static char *put(char *to, const char *text, int bytes)
{
    memcpy(to, text, (size_t)bytes);
    return to + bytes;
}

static decimal_text without_idle_zeros(decimal_text number, bool trim_fraction)
{
    while (number.whole_digits > 1 && *number.whole == '0') {
        number.whole++;
        number.whole_digits--;
    }
    while (trim_fraction && number.fraction_digits > 0 && number.fraction[number.fraction_digits - 1] == '0') {
        number.fraction_digits--;
    }
    return number;
}

static void spell_number(buffer *out, decimal_text number, int scale, decimal_style style, bool quoted)
{
    if (!quoted && style != DECIMALS_EXPONENT && style != DECIMALS_TRIMMED) style = DECIMALS_PADDED;
    number = without_idle_zeros(number, style == DECIMALS_TRIMMED);
    int padding = style != DECIMALS_TRIMMED && scale > number.fraction_digits ? scale - number.fraction_digits : 0;
    int exponent = style == DECIMALS_EXPONENT ? number.whole_digits - 1 : 0;
    char *to = buffer_reserve(out, (size_t)number.whole_digits + (size_t)number.fraction_digits + (size_t)padding + 32);
    if (quoted) *to++ = '"';
    if (style == DECIMALS_BLANKS) to = put(to, "  ", 2);
    if (number.negative && style != DECIMALS_TRAILING_MINUS) *to++ = '-';
    to = put(to, number.whole, number.whole_digits - exponent);
    if (exponent + number.fraction_digits + padding > 0) *to++ = '.';
    to = put(to, number.whole + number.whole_digits - exponent, exponent);
    to = put(to, number.fraction, number.fraction_digits);
    for (; padding > 0; padding--) *to++ = '0';
    if (style == DECIMALS_EXPONENT) to += snprintf(to, 16, "E+%02d", exponent);
    if (style == DECIMALS_TRAILING_MINUS && number.negative) *to++ = '-';
    if (style == DECIMALS_BLANKS) *to++ = ' ';
    if (quoted) *to++ = '"';
    out->size = (size_t)(to - out->data);
}

static bool is_quoted(const spelling *style, edm_type type)
{
    return style->all_numbers_quoted || (type >= EDM_INT64 && !style->all_numbers_bare);
}

static void spell_timestamp(buffer *out, const spelling *style, edm_type type, long long epoch_ms)
{
    char text[64];
    int bytes = type == EDM_DATETIME
                    ? snprintf(text, sizeof text, "/Date(%lld)/", epoch_ms)
                    : snprintf(text, sizeof text, "/Date(%lld%+05lld)/", epoch_ms, style->offset_minutes);
    spell_string(out, style, text, (size_t)bytes);
}

static void spell_hex_guid(buffer *out, const spelling *style, const char *text)
{
    buffer digits = {0};
    for (; *text; text++) {
        if (*text != '-') buffer_format(&digits, "%c", *text >= 'a' && *text <= 'f' ? *text - 'a' + 'A' : *text);
    }
    spell_string(out, style, digits.data, digits.size);
    buffer_free(&digits);
}

void spell_text(buffer *out, const spelling *style, const field *of, const char *text)
{
    decimal_text number;
    long long epoch_ms = 0;
    if (of->type >= EDM_BYTE && decimal_read(text, &number)) {
        decimal_style decimals = of->type == EDM_DECIMAL ? style->decimals : DECIMALS_PADDED;
        spell_number(out, number, of->scale, decimals, is_quoted(style, of->type));
    } else if ((of->type == EDM_DATETIME || of->type == EDM_DATETIMEOFFSET) && timestamp_read(text, &epoch_ms)) {
        spell_timestamp(out, style, of->type, epoch_ms);
    } else if (of->type == EDM_TIME && time_is_valid(text)) {
        buffer_format(out, "\"PT%.2sH%.2sM%.2sS\"", text, text + 3, text + 6);
    } else if (of->type == EDM_BOOLEAN && (text_is(text, "0") || text_is(text, "1"))) {
        buffer_add(out, *text == '1' ? "true" : "false");
    } else if (of->type == EDM_GUID && style->hex_guids) {
        spell_hex_guid(out, style, text);
    } else {
        spell_string(out, style, text, strlen(text));
    }
}

static void spell_float(buffer *out, const spelling *style, const field *of, double value)
{
    char text[NUMBER_BYTES];
    if (isinf(value)) {
        buffer_add(out, value < 0 ? "\"-INF\"" : "\"INF\"");
    } else if (of->type == EDM_DECIMAL && of->scale != NO_FACET) {
        snprintf(text, sizeof text, "%.*f", of->scale, value);
        spell_text(out, style, of, text);
    } else {
        snprintf(text, sizeof text, "%.15G", value);
        if (strtod(text, NULL) != value) snprintf(text, sizeof text, "%.17G", value);
        buffer_format(out, is_quoted(style, of->type) ? "\"%s\"" : "%s", text);
    }
}

static size_t hidden_zeros(const spelling *style, const field *of, const char *text)
{
    bool hides = of->is_alpha || (style->unpadded_digits && text_is(of->display_format, "NonNegative"));
    if (!hides || !text_is_digits(text)) return 0;
    size_t zeros = strspn(text, "0");
    return text[zeros] ? zeros : zeros - 1;
}

void spell_value(buffer *out, const spelling *style, const field *of, sqlite3_value *value)
{
    int storage = sqlite3_value_type(value);
    if (storage == SQLITE_NULL) {
        buffer_append(out, "null", 4);
    } else if (storage == SQLITE_BLOB && of->type == EDM_BINARY) {
        const unsigned char *data = sqlite3_value_blob(value);
        spell_base64(out, style, data, (size_t)sqlite3_value_bytes(value));
    } else if (storage == SQLITE_FLOAT && of->type >= EDM_DECIMAL) {
        spell_float(out, style, of, sqlite3_value_double(value));
    } else if (of->type == EDM_STRING) {
        const char *text = (const char *)sqlite3_value_text(value);
        size_t zeros = hidden_zeros(style, of, text);
        spell_string(out, style, text + zeros, (size_t)sqlite3_value_bytes(value) - zeros);
    } else {
        const char *text = (const char *)sqlite3_value_text(value);
        spell_text(out, style, of, text ? text : "");
    }
}

void spell_initial(buffer *out, const spelling *style, const field *of)
{
    if (of->type == EDM_DATETIME || of->type == EDM_DATETIMEOFFSET)
        buffer_add(out, "null");
    else if (of->type == EDM_TIME)
        spell_text(out, style, of, "00:00:00");
    else if (of->type == EDM_GUID)
        spell_text(out, style, of, "00000000-0000-0000-0000-000000000000");
    else
        spell_text(out, style, of, of->type >= EDM_BYTE || of->type == EDM_BOOLEAN ? "0" : "");
}
