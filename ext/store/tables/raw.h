/* raw.h - odp_raw: the text of each value that its column cannot hold exactly. */
#pragma once

#include "core/batch.h"
#include "store/tables/table.h"

/* Start with `table` set and the rest zeroed. */
typedef struct odp_raw {
    const odp_table *table;
    sqlite3_stmt *insert, *delete, *select;
    odp_buf key, noted;
} odp_raw;

odp_status odp_raw_count(const odp_table *table, int64_t *count, odp_error *err);
/* Either row may be missing. */
odp_status odp_raw_change(odp_raw *raw, odp_row before, odp_row after, odp_error *err);
odp_status odp_raw_append(odp_raw *raw, const odp_batch *batch, odp_error *err);
/* Adds a row of SQL values to `exact`, with the kept texts put back. */
odp_status odp_raw_restore(odp_raw *raw, const odp_schema *schema, odp_row shown, odp_batch *exact, odp_error *err);
void odp_raw_close(odp_raw *raw);
