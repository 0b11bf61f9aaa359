#include "values.h"

#include <ctype.h>
#include <stddef.h>

__extension__ typedef __int128 wide_integer;

enum { MAX_DIGITS = 37 };

static int count_digits(const char *text)
{
    int count = 0;
    while (text[count] >= '0' && text[count] <= '9') count++;
    return count;
}

bool decimal_read(const char *text, decimal_text *out)
{
    out->negative = *text == '-';
    out->whole = text + out->negative;
    out->whole_digits = count_digits(out->whole);
    const char *point = out->whole + out->whole_digits;
    out->fraction = point + (*point == '.');
    out->fraction_digits = count_digits(out->fraction);
    return out->whole_digits > 0 && out->fraction[out->fraction_digits] == '\0' &&
           (*point != '.' || out->fraction_digits > 0);
}

/* Reads `prefix` (unless it is 0) and then exactly `digits` digits. Moves *text only on success. */
static bool read_part(const char **text, char prefix, int digits, int *value)
{
    const char *start = *text;
    if (prefix && *start++ != prefix) return false;
    if (count_digits(start) < digits) return false;
    *value = 0;
    for (int i = 0; i < digits; i++) *value = *value * 10 + (start[i] - '0');
    *text = start + digits;
    return true;
}

static bool read_date(const char **text, long long *epoch_days)
{
    static const int days_before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    const int days_from_year_1_to_1970 = 719162;
    int year = 0;
    int month = 0;
    int day = 0;
    if (!read_part(text, 0, 4, &year) || !read_part(text, '-', 2, &month) || !read_part(text, '-', 2, &day))
        return false;
    if (year < 1 || month < 1 || month > 12 || day < 1) return false;
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (day > days_before[month] - days_before[month - 1] + (leap && month == 2)) return false;
    int past = year - 1;
    *epoch_days = past * 365 + past / 4 - past / 100 + past / 400 + days_before[month - 1] + (leap && month > 2) + day -
                  1 - days_from_year_1_to_1970;
    return true;
}

bool timestamp_read(const char *text, long long *epoch_ms)
{
    long long days = 0;
    int hour = 0;
    int minute = 0;
    int second = 0;
    int millisecond = 0;
    if (!read_date(&text, &days)) return false;
    if (*text == ' ' || *text == 'T') {
        if (!read_part(&text, *text, 2, &hour) || !read_part(&text, ':', 2, &minute)) return false;
        if (read_part(&text, ':', 2, &second) && *text == '.') {
            int digits = count_digits(++text);
            for (int i = 0; i < 3; i++) millisecond = millisecond * 10 + (i < digits ? text[i] - '0' : 0);
            text += digits;
        }
    }
    *epoch_ms = (((days * 24 + hour) * 60 + minute) * 60 + second) * 1000 + millisecond;
    return *text == '\0' && hour < 24 && minute < 60 && second < 60;
}

bool time_is_valid(const char *text)
{
    int hour = 0;
    int minute = 0;
    int second = 0;
    if (!read_part(&text, 0, 2, &hour) || !read_part(&text, ':', 2, &minute) || !read_part(&text, ':', 2, &second)) {
        return false;
    }
    return *text == '\0' && minute < 60 && second < 60 && (hour < 24 || (hour == 24 && minute + second == 0));
}

static bool read_scaled(const decimal_text *number, int scale, wide_integer *out)
{
    if (number->whole_digits + scale > MAX_DIGITS) return false;
    *out = 0;
    for (int i = 0; i < number->whole_digits; i++) *out = *out * 10 + (number->whole[i] - '0');
    for (int i = 0; i < scale; i++) *out = *out * 10 + (i < number->fraction_digits ? number->fraction[i] - '0' : 0);
    if (number->negative) *out = -*out;
    return true;
}

/* NULL counts as zero. */
static bool exact_difference(sqlite3_value **operands, wide_integer *difference, int *scale)
{
    decimal_text numbers[2];
    wide_integer scaled[2];
    *scale = 0;
    for (int i = 0; i < 2; i++) {
        const char *text = (const char *)sqlite3_value_text(operands[i]);
        if (!decimal_read(text ? text : "0", &numbers[i])) return false;
        if (numbers[i].fraction_digits > *scale) *scale = numbers[i].fraction_digits;
    }
    if (!read_scaled(&numbers[0], *scale, &scaled[0]) || !read_scaled(&numbers[1], *scale, &scaled[1])) return false;
    *difference = scaled[0] - scaled[1];
    return true;
}

static void result_decimal(sqlite3_context *context, wide_integer value, int scale)
{
    char text[MAX_DIGITS + 8] = {0};
    char *start = text + sizeof text - 1;
    wide_integer rest = value < 0 ? -value : value;
    for (int place = 0; rest > 0 || place <= scale; place++) {
        if (place == scale && scale > 0) *--start = '.';
        *--start = (char)('0' + (int)(rest % 10));
        rest /= 10;
    }
    if (value < 0) *--start = '-';
    sqlite3_result_text(context, start, -1, SQLITE_TRANSIENT);
}

static bool is_bad_text(sqlite3_value *value)
{
    decimal_text number;
    return sqlite3_value_type(value) == SQLITE_TEXT && !decimal_read((const char *)sqlite3_value_text(value), &number);
}

static void sql_subtract(sqlite3_context *context, int count, sqlite3_value **operands)
{
    (void)count;
    wide_integer difference = 0;
    int scale = 0;
    if (sqlite3_value_type(operands[1]) == SQLITE_NULL || is_bad_text(operands[0])) {
        sqlite3_result_value(context, operands[0]);
    } else if (is_bad_text(operands[1])) {
        sqlite3_result_value(context, operands[1]); /* bad values are there to reach the client */
    } else if (exact_difference(operands, &difference, &scale)) {
        result_decimal(context, difference, scale);
    } else {
        sqlite3_result_double(context, sqlite3_value_double(operands[0]) - sqlite3_value_double(operands[1]));
    }
}

static void sql_shift(sqlite3_context *context, int count, sqlite3_value **operands)
{
    (void)count;
    const char *text = (const char *)sqlite3_value_text(operands[0]);
    int places = sqlite3_value_int(operands[1]);
    decimal_text number = {0};
    wide_integer units = 0;
    bool moves = places && text && decimal_read(text, &number);
    int scale = number.fraction_digits > places ? number.fraction_digits : places;
    if (moves && scale - places < MAX_DIGITS && read_scaled(&number, scale, &units))
        result_decimal(context, units, scale - places);
    else
        sqlite3_result_value(context, operands[0]);
}

static void sql_compare(sqlite3_context *context, int count, sqlite3_value **operands)
{
    (void)count;
    wide_integer difference = 0;
    int scale = 0;
    if (exact_difference(operands, &difference, &scale)) {
        sqlite3_result_int(context, (difference > 0) - (difference < 0));
    } else {
        sqlite3_result_double(context, sqlite3_value_double(operands[0]) - sqlite3_value_double(operands[1]));
    }
}

static void sql_epoch_ms(sqlite3_context *context, int count, sqlite3_value **operands)
{
    (void)count;
    const char *text = (const char *)sqlite3_value_text(operands[0]);
    long long epoch_ms = 0;
    /* In SAP the initial date sorts before all others. */
    sqlite3_result_int64(context, text && timestamp_read(text, &epoch_ms) ? epoch_ms : -(1LL << 62));
}

static int rank_as_byte(int byte)
{
    return byte;
}

static int rank_caseless(int byte)
{
    return 2 * tolower(byte) + (isupper(byte) != 0);
}

static int rank_digits_last(int byte)
{
    return isdigit(byte) ? 256 + byte : byte;
}

typedef struct {
    const char *name;
    int (*rank)(int byte);
} collation;

static int collate(void *context, int left_bytes, const void *left, int right_bytes, const void *right)
{
    const collation *order = context;
    for (int i = 0; i < left_bytes && i < right_bytes; i++) {
        int difference = order->rank(((const unsigned char *)left)[i]) - order->rank(((const unsigned char *)right)[i]);
        if (difference) return difference;
    }
    return left_bytes - right_bytes;
}

void values_add_sql_functions(sqlite3 *handle)
{
    static const collation collations[] = {
        {"sim_bytes", rank_as_byte}, {"sim_caseless", rank_caseless}, {"sim_digits_last", rank_digits_last}};
    for (size_t i = 0; i < sizeof collations / sizeof *collations; i++)
        sqlite3_create_collation(handle, collations[i].name, SQLITE_UTF8, (void *)&collations[i], collate);
    const int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    sqlite3_create_function(handle, "sim_subtract", 2, flags, NULL, sql_subtract, NULL, NULL);
    sqlite3_create_function(handle, "sim_shift", 2, flags, NULL, sql_shift, NULL, NULL);
    sqlite3_create_function(handle, "sim_compare", 2, flags, NULL, sql_compare, NULL, NULL);
    sqlite3_create_function(handle, "sim_epoch_ms", 1, flags, NULL, sql_epoch_ms, NULL, NULL);
}
