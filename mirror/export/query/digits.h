/* digits.h - gives a result's amounts the digits that they truly have. SQL computes with doubles, so it rounds a stored
 * amount of more than 15 digits, and may leave noise behind the last decimal of a sum. */
#pragma once

#include "core/batch.h"
#include "export/query/lineage.h"

/* For one column. Starts with only `lineage` and `name` set. */
typedef struct export_digits {
    export_lineage lineage;
    const char *name;
    int64_t doubtful_count; /* of cells that are no stored amount, and too large for a double to have their cents */
    bool has_list;
    struct export_long_amount *longs; /* those that the lineage's fields hold, by size */
    size_t count, capacity;
    odp_arena arena;
} export_digits;

/* Whether the column can have an amount of more than 15 digits. */
odp_status export_digits_has_long(export_digits *digits, bool *has_long, odp_error *err);
/* Mends the column's values, whose new bytes last as long as `digits`. Fails where it knows that digits are lost and
 * cannot tell which. */
odp_status export_digits_mend(export_digits *digits, odp_column *cells, int row_count, odp_error *err);
void export_digits_free(export_digits *digits);
