/* shadows.h - NAME_blocks and NAME_ranges, the shadow tables that hold a compressed table. */
#pragma once

#include "store/tables/table.h"

/* What a range says of its block. */
typedef struct odp_block_place {
    int64_t id;
    int row_count;
    uint32_t checksum; /* of the block's head; 0 in format 1 */
} odp_block_place;

bool odp_shadows_has_suffix(const char *suffix);
odp_status odp_store_create_shadows(const odp_table *table, odp_error *err);
odp_status odp_shadows_drop(const odp_table *table, odp_error *err);
/* Fails unless odp_tables has the new name already. */
odp_status odp_shadows_rename(const odp_table *table, const char *name, odp_error *err);
/* Does nothing for a table that has none. */
odp_status odp_shadows_migrate_to_2(sqlite3 *db, const char *name, odp_error *err);

/* Reads the row of a SELECT * on the ranges. `last_key` is valid until the statement moves. */
odp_status odp_shadows_read_range(const odp_table *table, sqlite3_stmt *range, odp_block_place *place,
                                  odp_value *last_key, odp_error *err);

typedef struct odp_stored_range {
    odp_block_place place;
    odp_value last_key;
} odp_stored_range;

/* Starts zeroed. */
typedef struct odp_range_list {
    odp_stored_range *items;
    size_t count, capacity;
    odp_arena arena;
} odp_range_list;

/* Reads all ranges, and none of the blocks. Fails unless they are in order and hold all of the table's rows. Free the
 * list also after a failure. */
odp_status odp_shadows_list_ranges(const odp_table *table, odp_range_list *list, odp_error *err);
void odp_range_list_free(odp_range_list *list);
