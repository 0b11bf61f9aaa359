#include "core/typed.h"

#include <stdio.h>

#include "core/calendar.h"

static bool to_number(const odp_field *field, const odp_typed *typed, char text[ODP_DECIMAL_TEXT_BYTES],
                      odp_value *value)
{
    odp_decimal number;
    int64_t whole;
    if (!odp_decimal_parse(typed->text, typed->size, &number)) return false;
    if (field->type == ODP_TYPE_DIGITS)
        *value = odp_bytes(ODP_BIG_DECIMAL, text, odp_decimal_format(&number, 0, text));
    else
        *value = field->type == ODP_TYPE_INTEGER && odp_decimal_to_int(&number, &whole)
                     ? odp_int(whole)
                     : odp_decimal_to_value(&number, text);
    return true;
}

/* On a timestamp, a day stands for its first or its last moment. */
static bool to_date(const odp_field *field, const odp_typed *typed, bool is_end, char *text, odp_value *value)
{
    odp_civil date;
    bool has_time;
    if (odp_civil_parse(typed->text, typed->size, &date, &has_time) != typed->size) return false;
    if (is_end && !has_time) date = (odp_civil){date.year, date.month, date.day, 23, 59, 59, 999};
    size_t size = odp_civil_format(&date, text);
    *value = odp_bytes(ODP_TEXT, text, field->type == ODP_TYPE_DATE ? 10 : size);
    return field->type != ODP_TYPE_DATE || !has_time;
}

static bool to_time(const odp_typed *typed, char *text, odp_value *value)
{
    odp_civil time;
    bool has_time;
    size_t size = (size_t)snprintf(text, ODP_DECIMAL_TEXT_BYTES, "2000-01-01 %s", typed->text);
    if (odp_civil_parse(text, strlen(text), &time, &has_time) != size) return strcmp(typed->text, "24:00:00") == 0;
    odp_civil_format(&time, text);
    *value = odp_text(text + 11);
    return true;
}

/* Does what SAP's input fields do: upper case, leading zeros on a NUMC field, and YYYYMMDD for a date held as text. */
static bool to_text(const odp_field *field, const odp_typed *typed, char *text, odp_value *value)
{
    odp_civil date;
    bool has_time;
    bool is_upper_case = field->upper_case || strcmp(field->semantics, "currency-code") == 0;
    for (size_t i = 0; is_upper_case && i < typed->size; i++)
        if (typed->text[i] >= 'a' && typed->text[i] <= 'z') typed->text[i] -= 'a' - 'A';
    if (typed->is_prefix) return true;
    bool is_digits = strspn(typed->text, "0123456789") == typed->size;
    if (field->length == 8 && !is_digits &&
        odp_civil_parse(typed->text, typed->size, &date, &has_time) == typed->size && !has_time)
        *value =
            odp_bytes(ODP_TEXT, text,
                      (size_t)snprintf(text, ODP_DECIMAL_TEXT_BYTES, "%04d%02d%02d", date.year, date.month, date.day));
    if (field->digits_only && is_digits && field->length < ODP_DECIMAL_TEXT_BYTES &&
        typed->size < (size_t)field->length) {
        memset(text, '0', (size_t)field->length);
        memcpy(text + field->length - typed->size, typed->text, typed->size);
        *value = odp_bytes(ODP_TEXT, text, (size_t)field->length);
    }
    int characters = 0;
    for (uint32_t i = 0; i < value->size; i++) characters += (value->bytes[i] & 0xC0) != 0x80;
    return !field->length || characters <= field->length;
}

/* A prefix is matched against the stored spelling, so one in any other would match nothing. */
static bool starts_like(const odp_typed *typed, const char *form)
{
    for (size_t i = 0; i < typed->size; i++)
        if (form[i] == '9' ? typed->text[i] < '0' || typed->text[i] > '9' : typed->text[i] != form[i]) return false;
    return true;
}

static const char *check_prefix(const odp_field *field, const odp_typed *typed)
{
    switch (field->type) {
    case ODP_TYPE_DATE: return starts_like(typed, "9999-99-99") ? NULL : "write a month as 2026-01*";
    case ODP_TYPE_TIMESTAMP: return starts_like(typed, "9999-99-99 99:99:99") ? NULL : "write a month as 2026-01*";
    case ODP_TYPE_TIME: return starts_like(typed, "99:99:99") ? NULL : "write an hour as 13*";
    default: return "a prefix works only on text, dates and times";
    }
}

const char *odp_typed_value(const odp_field *field, const odp_typed *typed, bool is_end, char *text, odp_value *value)
{
    *value =
        field->type == ODP_TYPE_TEXT || typed->size ? odp_bytes(ODP_TEXT, typed->text, typed->size) : (odp_value){0};
    if (sqlite3_stricmp(typed->text, ODP_VALUE_TO_FILL) == 0) return "put a value in place of " ODP_VALUE_TO_FILL;
    if (typed->is_prefix && field->type != ODP_TYPE_TEXT) return check_prefix(field, typed);
    if (typed->size == 0) return NULL;
    bool is_true = sqlite3_stricmp(typed->text, "true") == 0 || strcmp(typed->text, "1") == 0;
    switch (field->type) {
    case ODP_TYPE_TEXT: return to_text(field, typed, text, value) ? NULL : "it is longer than the field";
    case ODP_TYPE_DATE:
    case ODP_TYPE_TIMESTAMP: return to_date(field, typed, is_end, text, value) ? NULL : "write a date as 2026-01-31";
    case ODP_TYPE_TIME: return to_time(typed, text, value) ? NULL : "write a time as 13:05:09";
    case ODP_TYPE_BINARY: return "a binary field cannot be filtered";
    case ODP_TYPE_BOOLEAN:
        *value = odp_int(is_true);
        return is_true || sqlite3_stricmp(typed->text, "false") == 0 || strcmp(typed->text, "0") == 0
                   ? NULL
                   : "write true or false";
    default: return to_number(field, typed, text, value) ? NULL : "write a number as 1234.50";
    }
}
