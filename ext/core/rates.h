/* rates.h - SAP's exchange rates, factors and rate types, and the rules by which it picks among them. Once sealed, a
 * table never changes, so any number of threads may search it. */
#pragma once

#include "core/memory.h"
#include "core/ratio.h"

/* A currency or a rate type in upper case, as one word. 0 is none. */
typedef uint64_t odp_code;
typedef struct odp_code_text {
    char text[sizeof(odp_code) + 1];
} odp_code_text;

/* Drops blanks around it. False for a value that is too long or is no text, NULL or integer. */
bool odp_code_from_value(const odp_value *value, odp_code *code);
odp_code_text odp_code_spell(odp_code code);
/* The day as the number 20260131, from any spelling of core/calendar.h; 0 for NULL, blanks or zeros. */
bool odp_day_from_value(const odp_value *value, int32_t *day);

typedef struct odp_rate_key {
    odp_code type, from, to;
    int32_t day;
} odp_rate_key;

/* A rate or a pair of factors, which holds from its day on. Either part is 0 if the row has no usable number. */
typedef struct odp_rate_row {
    odp_rate_key key;
    uint64_t above, below; /* the size of a rate; or the units of `to`, and of `from` */
    odp_code other_type;   /* of factors: the rate type to use instead, */
    int32_t other_day;     /* from this day on */
    bool is_indirect;      /* of a rate */
    bool is_disputed;      /* set by sealing: another row with this key says otherwise */
} odp_rate_row;

typedef struct odp_rate_rows {
    odp_rate_row *items;
    size_t count, capacity;
    bool has_table;
} odp_rate_rows;

typedef struct odp_rate_type {
    odp_code type;
    odp_code reference; /* the currency through which all conversions go, or 0 */
    bool reference_is_from, may_invert;
} odp_rate_type;

/* Starts zeroed. Whoever fills it grows the lists with odp_grow. */
typedef struct odp_rates {
    odp_rate_rows rates, factors;
    odp_rate_type *types;
    size_t type_count, type_capacity;
    bool is_past; /* for messages */
} odp_rates;

void odp_rates_seal(odp_rates *rates);
void odp_rates_free(odp_rates *rates);

/* What one unit of `from` is worth in `to`. A failure names the pair, the type and the day. */
odp_status odp_rates_find(const odp_rates *rates, odp_rate_key key, odp_ratio *worth, odp_error *err);
