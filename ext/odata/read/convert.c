#include "odata/read/convert.h"

#include <math.h>
#include <stdlib.h>

#include "core/decimal.h"
#include "odata/read/datetime.h"

enum { DATE_BYTES = 10, CLOCK_BYTES = 8, MOST_PLAIN_DIGITS = 18 };

static const int64_t first_ms = -62135596800000; /* 0001-01-01 00:00:00.000 */
static const int64_t last_ms = 253402300799999;  /* 9999-12-31 23:59:59.999 */

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_only(const char *text, size_t size, const char *allowed)
{
    for (size_t i = 0; i < size; i++)
        if (!text[i] || !strchr(allowed, text[i])) return false;
    return true;
}

/* Reads the usual spelling, such as -1234.50, as units / 10^scale. */
static inline bool read_plain(const char *text, size_t size, int64_t *units, int *scale)
{
    const char *end = text + size;
    bool negative = size && *text == '-';
    const char *start = text + negative;
    if (end - start > MOST_PLAIN_DIGITS) return false;
    const char *at = start;
    int64_t total = 0;
    while (at < end && is_digit(*at)) total = total * 10 + (*at++ - '0');
    if (at == start) return false;
    *scale = 0;
    if (at < end && *at == '.') {
        *scale = (int)(end - ++at);
        while (at < end && is_digit(*at)) total = total * 10 + (*at++ - '0');
    }
    *units = negative ? -total : total;
    return at == end;
}

/* Both operands are exact and a division rounds once, so this is the nearest double. */
static inline bool read_short_real(const char *text, size_t size, odp_value *out)
{
    const int64_t limit = 1000000000000000; /* 10^ODP_DOUBLE_DIGITS */
    int64_t units;
    int scale;
    if (!read_plain(text, size, &units, &scale) || units <= -limit || units >= limit) return false;
    *out = odp_real((double)units / odp_powers_of_ten[scale]);
    return true;
}

static bool to_integer(const char *text, size_t size, odp_value *out)
{
    int64_t integer;
    int scale;
    odp_decimal decimal;
    bool is_plain = read_plain(text, size, &integer, &scale) && scale == 0;
    if (!is_plain && !(odp_decimal_parse(text, size, &decimal) && odp_decimal_to_int(&decimal, &integer))) return false;
    *out = odp_int(integer);
    return true;
}

static bool to_boolean(const char *text, size_t size, odp_value *out)
{
    static const char *const pairs[] = {"false", "true", "0", "1"};
    for (int i = 0; i < ODP_COUNT(pairs); i++) {
        *out = odp_int(i % 2);
        if (size == strlen(pairs[i]) && memcmp(text, pairs[i], size) == 0) return true;
    }
    return false;
}

static bool to_exact(const odp_field *field, const char *text, size_t size, odp_buf *scratch, odp_value *out)
{
    odp_decimal decimal;
    char *room = odp_buf_room(scratch, ODP_DECIMAL_TEXT_BYTES);
    if (!room || !odp_decimal_parse(text, size, &decimal)) return false;
    *out = field->type == ODP_TYPE_DIGITS ? odp_bytes(ODP_TEXT, room, odp_decimal_format(&decimal, field->scale, room))
                                          : odp_decimal_to_value(&decimal, room);
    return true;
}

/* strtod gets digits and an exponent but no point, which it would expect in the host's locale. */
static bool to_float(const char *text, size_t size, odp_buf *scratch, odp_value *out)
{
    const char *end = text + size;
    bool negative = odp_decimal_take_sign(&text, &end);
    int64_t shift = 0;
    for (bool has_point = false; text < end && (is_digit(*text) || (*text == '.' && !has_point)); text++) {
        shift += has_point;
        has_point |= *text == '.';
        if (*text != '.') odp_buf_byte(scratch, *text);
    }
    int64_t exponent = 0;
    int scale = 0;
    if (text < end) {
        if (*text != 'e' && *text != 'E') return false;
        text += end - text > 2 && text[1] == '+' && is_digit(text[2]) ? 2 : 1;
        if (!read_plain(text, (size_t)(end - text), &exponent, &scale) || !is_digit(end[-1])) return false;
    }
    if (scale || !scratch->size) return false;
    odp_buf_printf(scratch, "e%lld", (long long)(exponent - shift));
    double real = strtod(odp_buf_text(scratch), NULL);
    *out = odp_real(negative ? -real : real);
    return isfinite(real);
}

/* `scratch` holds what SQL sees. If that is not the whole truth, SAP's spelling goes with it. */
static odp_value shown_or_noted(bool is_exact, const char *text, size_t size, odp_buf *scratch)
{
    if (!is_exact) {
        odp_buf_byte(scratch, '\0');
        odp_buf_add(scratch, text, size);
    }
    return odp_bytes(is_exact ? ODP_TEXT : ODP_TEXT_WITH_RAW, scratch->data, scratch->size);
}

static void add_nanoseconds(const odp_civil *civil, int nanoseconds, odp_buf *out)
{
    odp_buf_printf(out, "%s%06d", civil->millisecond ? "" : ".000", nanoseconds);
    while (!out->failed && out->data[out->size - 1] == '0') out->size--;
}

static bool is_initial_date(const char *text, size_t size)
{
    return size >= 8 && memcmp(text, "0000", 4) == 0 && is_only(text, size, "0-T:.Z");
}

static bool to_datetime(bool date_only, const char *text, size_t size, odp_buf *scratch, odp_value *out)
{
    odp_datetime moment;
    *out = (odp_value){0};
    if (!odp_datetime_parse(text, size, &moment)) return is_initial_date(text, size);
    if (!date_only) moment.ms -= moment.offset_ms; /* a day is the same day in any zone */
    int64_t ms = moment.ms < first_ms ? first_ms : moment.ms > last_ms ? last_ms - 999 : moment.ms;
    odp_civil civil = odp_civil_from_ms(ms);
    char shown[ODP_TIME_TEXT_BYTES];
    size_t shown_size = odp_civil_format(&civil, shown);
    odp_buf_add(scratch, shown, date_only ? DATE_BYTES : shown_size);
    if (!date_only && moment.nanoseconds) add_nanoseconds(&civil, moment.nanoseconds, scratch);
    bool loses_time = date_only && (ms % ODP_DAY_MS || moment.nanoseconds);
    *out = shown_or_noted(ms == moment.ms && !moment.offset_ms && !loses_time, text, size, scratch);
    return true;
}

static bool to_time(const char *text, size_t size, odp_buf *scratch, odp_value *out)
{
    odp_datetime moment;
    if (!odp_datetime_parse_time(text, size, &moment)) return false;
    int seconds = (int)(moment.ms / 1000);
    const int parts[] = {seconds / 3600, seconds / 60 % 60, seconds % 60};
    char shown[] = "00:00:00";
    for (int i = 0; i < ODP_COUNT(parts); i++) {
        shown[3 * i] = (char)('0' + parts[i] / 10);
        shown[3 * i + 1] = (char)('0' + parts[i] % 10);
    }
    odp_buf_add(scratch, shown, CLOCK_BYTES);
    *out = shown_or_noted(moment.ms % 1000 == 0 && !moment.nanoseconds, text, size, scratch);
    return true;
}

static int base64_digit(char c)
{
    if (c >= 'A' && c <= 'Z') return c - 'A';
    if (c >= 'a' && c <= 'z') return c - 'a' + 26;
    if (is_digit(c)) return c - '0' + 52;
    return c == '+' ? 62 : c == '/' ? 63 : -1;
}

static bool to_binary(const char *text, size_t size, odp_buf *scratch, odp_value *out)
{
    char *room = odp_buf_room(scratch, size);
    if (!room) return false;
    size_t written = 0;
    unsigned bits = 0;
    int bit_count = 0;
    int padding = 0;
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '\r' || text[i] == '\n') continue;
        int digit = base64_digit(text[i]);
        if (text[i] == '=') {
            padding++;
            continue;
        }
        if (digit < 0 || padding) return false;
        bits = (bits << 6 | (unsigned)digit) & 0xFFFF;
        if ((bit_count += 6) >= 8) room[written++] = (char)(bits >> (bit_count -= 8));
    }
    *out = odp_bytes(ODP_BLOB, room, written);
    return bit_count < 6 && (padding == 0 || padding == bit_count / 2);
}

static bool parse(const odp_field *field, const char *text, size_t size, odp_buf *scratch, odp_value *out)
{
    switch (field->type) {
    case ODP_TYPE_INTEGER: return to_integer(text, size, out);
    case ODP_TYPE_BOOLEAN: return to_boolean(text, size, out);
    case ODP_TYPE_DECIMAL: return read_short_real(text, size, out) || to_exact(field, text, size, scratch, out);
    case ODP_TYPE_DIGITS: return to_exact(field, text, size, scratch, out);
    case ODP_TYPE_FLOAT: return read_short_real(text, size, out) || to_float(text, size, scratch, out);
    case ODP_TYPE_DATE: return to_datetime(true, text, size, scratch, out);
    case ODP_TYPE_TIMESTAMP: return to_datetime(false, text, size, scratch, out);
    case ODP_TYPE_TIME: return to_time(text, size, scratch, out);
    case ODP_TYPE_BINARY: return to_binary(text, size, scratch, out);
    default: *out = odp_bytes(ODP_TEXT, text, size); return true;
    }
}

bool odp_convert_moves_to_utc(const odp_field *field, const char *text, size_t size)
{
    odp_datetime moment;
    return field->type == ODP_TYPE_TIMESTAMP && odp_datetime_parse(text, size, &moment) && moment.offset_ms;
}

odp_value odp_convert(const odp_field *field, const char *text, size_t size, odp_buf *scratch)
{
    odp_value value;
    scratch->size = 0;
    if (parse(field, text, size, scratch, &value)) return value;
    return is_only(text, size, " ") ? (odp_value){0} : odp_bytes(ODP_BAD, text, size);
}
