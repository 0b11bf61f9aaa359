/* sum.c - odp_sum(): adds amounts as the decimals that they are, and fails rather than round. */
#include <math.h>

#include "core/decimal.h"
#include "query/kernel.h"
#include "sql/functions/functions.h"

/* The total is `rest` plus `units` of 10^-scale. Nearly all amounts go to `units`. */
typedef struct total {
    int64_t units;
    int scale;
    odp_decimal rest;
    int64_t count, non_integers;
} total;

static bool settle(total *sum)
{
    char text[48];
    odp_decimal units;
    sqlite3_snprintf(sizeof text, text, "%llde-%d", (long long)sum->units, sum->scale);
    sum->units = 0;
    return odp_decimal_parse(text, strlen(text), &units) && odp_decimal_add(&sum->rest, &units);
}

static bool add_units(total *sum, int64_t units, int scale)
{
    int64_t added;
    if (scale == sum->scale && !__builtin_add_overflow(sum->units, units, &added)) {
        sum->units = added;
        return true;
    }
    bool fits = settle(sum);
    sum->units = units;
    sum->scale = scale;
    return fits;
}

/* SQLite's own parser and round() can miss the nearest double by one place. */
static bool is_nearly(double real, int scale, int64_t *units)
{
    if (fabs(real * odp_powers_of_ten[scale]) >= 1e14) return false;
    return odp_real_to_units(nextafter(real, INFINITY), scale, units) ||
           odp_real_to_units(nextafter(real, -INFINITY), scale, units);
}

static const char *add_real(total *sum, double real)
{
    int64_t units;
    int scale = sum->scale;
    if (!(fabs(real) < ODP_LARGEST_PLAIN_REAL))
        return "is too large for a REAL to hold exactly; add the text that odp_raw has for it";
    if (!odp_real_to_units(real, scale, &units)) {
        for (scale = 0; !odp_real_to_units(real, scale, &units) && !is_nearly(real, scale, &units); scale++)
            if (scale == ODP_DOUBLE_DIGITS)
                return "has more than 15 digits; round() a computed amount, and take a long one from odp_raw";
    }
    return add_units(sum, units, scale) ? NULL : "makes the total too large";
}

static const char *add_text(total *sum, sqlite3_value *value, int sign)
{
    odp_decimal number;
    const char *text = (const char *)sqlite3_value_text(value);
    if (!text || !odp_decimal_parse(text, (size_t)sqlite3_value_bytes(value), &number)) return "is not a number";
    if (sign < 0 && !odp_decimal_is_zero(&number)) number.negative = !number.negative;
    return odp_decimal_add(&sum->rest, &number) ? NULL : "makes the total too large";
}

static void add(sqlite3_context *context, sqlite3_value *value, int sign)
{
    int type = sqlite3_value_type(value);
    if (type == SQLITE_NULL) return;
    total *sum = sqlite3_aggregate_context(context, sizeof *sum);
    if (!sum) {
        sqlite3_result_error_nomem(context);
        return;
    }
    sum->count += sign;
    sum->non_integers += type == SQLITE_INTEGER ? 0 : sign;
    int64_t integer = type == SQLITE_INTEGER ? sqlite3_value_int64(value) : 0;
    int64_t units;
    const char *fault = NULL;
    if (type == SQLITE_FLOAT)
        fault = add_real(sum, sign * sqlite3_value_double(value));
    else if (type != SQLITE_INTEGER ||
             __builtin_mul_overflow(integer, sign * (int64_t)odp_powers_of_ten[sum->scale], &units))
        fault = add_text(sum, value, sign);
    else if (!add_units(sum, units, sum->scale))
        fault = "makes the total too large";
    if (!fault) return;
    char message[200];
    if (type == SQLITE_FLOAT)
        sqlite3_snprintf(sizeof message, message, "odp_sum: %!.17g %s", sqlite3_value_double(value), fault);
    else
        sqlite3_snprintf(sizeof message, message, "odp_sum: %.40Q %s", sqlite3_value_text(value), fault);
    odp_blank_controls(message);
    sqlite3_result_error(context, message, -1);
}

static void step(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)argc;
    odp_kernel *kernel = sqlite3_value_type(argv[0]) == SQLITE_NULL ? odp_kernel_wanted(argv) : NULL;
    if (kernel) kernel->is_exact_sum = true;
    add(context, argv[0], 1);
}

static void inverse(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)argc;
    add(context, argv[0], -1);
}

static void result(sqlite3_context *context)
{
    const total *sum = sqlite3_aggregate_context(context, 0);
    if (!sum || sum->count == 0) return;
    if (sum->non_integers && odp_decimal_is_zero(&sum->rest) && sum->units > -1000000000000000 &&
        sum->units < 1000000000000000) {
        sqlite3_result_double(context, (double)sum->units / odp_powers_of_ten[sum->scale]);
        return;
    }
    total settled = *sum;
    char text[ODP_DECIMAL_TEXT_BYTES] = "the total";
    bool fits = settle(&settled);
    odp_value value = odp_int(0);
    if (fits && (sum->non_integers || !odp_decimal_to_int(&settled.rest, &value.integer)))
        value = odp_decimal_to_value(&settled.rest, text);
    if (fits && value.kind != ODP_BIG_DECIMAL) {
        odp_value_result(&value, context);
        return;
    }
    char message[200];
    sqlite3_snprintf(sizeof message, message, "odp_sum: %s has more digits than a REAL can hold", text);
    sqlite3_result_error(context, message, -1);
}

int odp_sum_register(sqlite3 *db)
{
    return sqlite3_create_window_function(db, "odp_sum", 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, NULL,
                                          step, result, result, inverse, NULL);
}
