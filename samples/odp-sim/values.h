/* values.h - reads the decimals, dates and times that source tables hold as text. */
#ifndef SIM_VALUES_H
#define SIM_VALUES_H

#include <sqlite3.h>
#include <stdbool.h>

/* Points into the text that was read. */
typedef struct {
    bool negative;
    const char *whole, *fraction;
    int whole_digits, fraction_digits;
} decimal_text;

/* Accepts digits with an optional leading minus and an optional fraction, and nothing else. */
bool decimal_read(const char *text, decimal_text *out);
/* Accepts `2026-01-31`, optionally followed by a blank or T and `13:05`, `13:05:09` or `13:05:09.123`. */
bool timestamp_read(const char *text, long long *epoch_ms);
/* Accepts `13:05:09`, up to `24:00:00`. */
bool time_is_valid(const char *text);

/* Adds sim_subtract(a, b), sim_shift(a, places) and sim_compare(a, b), all exact, and sim_epoch_ms(timestamp); and for
 * each value of the switch text_order, a collation with sim_ before that name. */
void values_add_sql_functions(sqlite3 *handle);

#endif
