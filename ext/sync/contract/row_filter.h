/* row_filter.h - one filter of a table: ranges of values in one field. */
#pragma once

#include "core/schema.h"
#include "core/value.h"

typedef struct odp_range {
    odp_value low, high;
    bool has_low, has_high;
    bool excludes_low, excludes_high;
    bool is_prefix; /* text that starts with `low` */
    bool is_digits; /* compared as numbers, since they may arrive with or without leading zeros */
    int width;      /* of those digits with their zeros, or 0 */
} odp_range;

typedef struct odp_row_filter {
    const char *expression; /* as typed */
    int column;
    bool excludes;
    bool is_sent;
    odp_range *ranges;
    int range_count;
} odp_row_filter;

/* The field that an expression is about, copied to the arena. */
odp_status odp_row_filter_field(const char *expression, odp_arena *arena, const char **name, odp_error *err);
/* Borrows the expression. All else lies in the arena. */
odp_status odp_row_filter_parse(const char *expression, const odp_schema *schema, odp_arena *arena, odp_row_filter *out,
                                odp_error *err);
bool odp_row_filter_matches(const odp_row_filter *selection, const odp_value *value);
/* Whether it is a list of values that are all initial, and so means the same for a field that is masked. */
bool odp_row_filter_lists_blanks(const odp_row_filter *selection);
/* Whether two filters on a field keep the same values, however they were typed. */
bool odp_row_filter_equal(const odp_row_filter *a, const odp_row_filter *b);
/* Appends one $filter term that lets through at least what all selections on this field match, and marks those used. */
void odp_row_filters_send(odp_row_filter *selections, int count, int column, const odp_field *field, odp_buf *filter);
/* Whether `sent` asks for a list as a range that SAP may take to lack one of its values. Release 0.1.0 wrote such
 * ranges, and a subscription keeps the filter that it was made with. */
bool odp_row_filter_is_cut_by(const odp_row_filter *selection, const odp_field *field, const char *sent);
