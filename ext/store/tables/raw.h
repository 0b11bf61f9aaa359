/* raw.h - odp_raw: the text of each value that its column cannot hold exactly. */
#pragma once

#include "core/batch.h"
#include "store/tables/table.h"

/* Start with `table` set and the rest zeroed. */
typedef struct odp_raw {
    const odp_table *table;
    sqlite3_stmt *insert, *delete, *select;
    odp_buf key, noted;
    uint64_t written; /* what the changes so far do to the table's raw_checksum, by XOR */
} odp_raw;

odp_status odp_raw_count(const odp_table *table, int64_t *count, odp_error *err);
odp_status odp_raw_checksum(sqlite3 *db, const char *database, const char *table, int64_t *checksum, odp_error *err);
/* Fails as damage unless the table's texts are all as they were written. */
odp_status odp_raw_check(const odp_table *table, odp_error *err);
/* Deletes the table's texts. */
odp_status odp_raw_clear(const odp_table *table, odp_error *err);

/* Either row may be missing. */
odp_status odp_raw_change(odp_raw *raw, odp_row before, odp_row after, odp_error *err);
odp_status odp_raw_append(odp_raw *raw, const odp_batch *batch, odp_error *err);
/* Due after those two in a mirror: brings raw_checksum up to date. */
odp_status odp_raw_finish(odp_raw *raw, odp_error *err);
/* Adds a row of SQL values to `exact`, with the kept texts put back. */
odp_status odp_raw_restore(odp_raw *raw, const odp_schema *schema, odp_row shown, odp_batch *exact, odp_error *err);
void odp_raw_close(odp_raw *raw);
