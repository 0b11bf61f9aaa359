#include "export/xlsx/cell.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/calendar.h"
#include "core/decimal.h"
#include "export/spell.h"
#include "export/unicode.h"

enum {
    SERIAL_OF_1970 = 25569,
    FIRST_SERIAL = 61, /* 1 March 1900. Before it Excel counts a 29 February, which other spreadsheets do not. */
    ESCAPE_BYTES = sizeof "_x0000_" - 1,
};

static bool looks_escaped(const char *at, const char *end)
{
    if (end - at < ESCAPE_BYTES - 1 || at[0] != '_' || at[1] != 'x') return false;
    for (int i = 2; i < ESCAPE_BYTES - 1; i++)
        if (!isxdigit((unsigned char)at[i])) return false;
    return true;
}

xlsx_cell xlsx_text_cell(const char *text, size_t size, odp_buf *texts)
{
    xlsx_cell cell = {.style = XLSX_TEXT, .text_at = texts->size};
    size_t length = 0;
    for (const char *at = text, *end = text + size; at < end;) {
        const char *start = at;
        int32_t character = export_next_character(&at, end);
        bool is_barred =
            (character < ' ' && character != '\n' && character != '\t') || character == 0xFFFE || character == 0xFFFF;
        length += character > 0xFFFF ? 2 : 1;
        if (character == EXPORT_MALFORMED) {
            odp_buf_puts(texts, "\xEF\xBF\xBD");
        } else if (is_barred || looks_escaped(start, end)) {
            odp_buf_printf(texts, "_x%04X_", (unsigned)character);
            length += ESCAPE_BYTES - 1;
        } else {
            odp_buf_add(texts, start, (size_t)(at - start));
        }
    }
    odp_buf_byte(texts, '\0');
    cell.is_too_long = length > XLSX_MOST_CHARACTERS;
    return cell;
}

static int significant_digits(const char *number)
{
    int counted = 0;
    int significant = 0;
    for (const char *at = number; *at && *at != 'e'; at++) {
        if (!isdigit((unsigned char)*at) || (*at == '0' && !counted)) continue;
        counted++;
        if (*at != '0') significant = counted;
    }
    return significant;
}

/* The number's spelling starts at `at` in `texts`. */
static xlsx_cell number_cell(const odp_field *field, const odp_value *value, odp_buf *texts, size_t at)
{
    odp_buf_byte(texts, '\0');
    if (texts->failed) return (xlsx_cell){.style = XLSX_EMPTY};
    const char *spelled = texts->data + at;
    bool is_long = significant_digits(spelled) > ODP_DOUBLE_DIGITS;
    if (value->kind == ODP_TEXT) return (xlsx_cell){.style = XLSX_TEXT, .text_at = at};
    bool is_padded = field->type == ODP_TYPE_ANY && field->scale >= 0 && !strchr(spelled, 'e');
    if (value->kind == ODP_REAL && !is_padded && !export_is_amount(field, value)) {
        char written[32];
        snprintf(written, sizeof written, "%.16G", value->real); /* as libxlsxwriter does */
        return (xlsx_cell){.style = XLSX_GENERAL,
                           .number = strtod(spelled, NULL),
                           .is_rounded = is_long && strtod(written, NULL) != value->real};
    }
    if (is_long) return (xlsx_cell){.style = XLSX_TEXT, .text_at = at, .is_demoted = true};
    const char *point = strchr(spelled, '.');
    size_t decimals = point ? strlen(point + 1) : 0;
    return (xlsx_cell){.style = decimals <= XLSX_MOST_DECIMALS && !strchr(spelled, 'e') ? XLSX_FIXED + (int)decimals
                                                                                        : XLSX_GENERAL,
                       .number = strtod(spelled, NULL)};
}

static bool is_written_as(const odp_civil *civil, const odp_value *text, size_t from)
{
    char written[ODP_TIME_TEXT_BYTES];
    size_t size = odp_civil_format(civil, written);
    return from + text->size <= size && memcmp(written + from, text->bytes, text->size) == 0;
}

static bool read_day(const odp_value *text, xlsx_cell *cell)
{
    odp_civil civil;
    bool has_time;
    if (!text->size || odp_civil_parse(text->bytes, text->size, &civil, &has_time) != text->size) return false;
    cell->number = (double)(odp_civil_to_ms(&civil) + (int64_t)SERIAL_OF_1970 * ODP_DAY_MS) / ODP_DAY_MS;
    cell->style = !has_time ? XLSX_DATE : civil.millisecond ? XLSX_MILLISECONDS : XLSX_TIMESTAMP;
    return cell->number >= FIRST_SERIAL && is_written_as(&civil, text, 0);
}

static bool read_time(const odp_value *text, xlsx_cell *cell)
{
    char stamp[] = "1970-01-01 24:00:00";
    char *time = strchr(stamp, ' ') + 1;
    odp_civil civil;
    bool has_time;
    if (text->size != strlen(time)) return false;
    *cell = (xlsx_cell){.style = XLSX_TIME, .number = 1};
    if (memcmp(time, text->bytes, text->size) == 0) return true;
    memcpy(time, text->bytes, text->size);
    if (odp_civil_parse(stamp, sizeof stamp - 1, &civil, &has_time) != sizeof stamp - 1) return false;
    cell->number = (double)odp_civil_to_ms(&civil) / ODP_DAY_MS;
    return true;
}

xlsx_cell xlsx_cell_of(const odp_field *field, const odp_value *value, odp_buf *texts)
{
    size_t at = texts->size;
    if (field->type == ODP_TYPE_BOOLEAN && value->kind == ODP_INT && (value->integer == 0 || value->integer == 1))
        return (xlsx_cell){.style = XLSX_BOOLEAN, .number = (double)value->integer};
    if (export_spell_number(field, value, texts)) return number_cell(field, value, texts, at);
    odp_value other = export_other_value(value);
    if (!odp_value_has_bytes(&other) || !other.size) return (xlsx_cell){.style = XLSX_EMPTY};
    if (other.kind == ODP_BLOB) {
        export_spell_hex(&other, texts);
        odp_buf_byte(texts, '\0');
        return (xlsx_cell){.style = XLSX_TEXT, .text_at = at, .is_too_long = other.size > XLSX_MOST_CHARACTERS / 2};
    }
    xlsx_cell cell = {0};
    bool is_day = field->type == ODP_TYPE_DATE || field->type == ODP_TYPE_TIMESTAMP;
    bool is_time = field->type == ODP_TYPE_TIME;
    if ((is_day && read_day(&other, &cell)) || (is_time && read_time(&other, &cell))) return cell;
    cell = xlsx_text_cell(other.bytes, other.size, texts);
    cell.is_demoted = is_day || is_time || value->kind == ODP_REAL;
    return cell;
}
