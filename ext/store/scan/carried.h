/* carried.h - rows that are copied out of their blocks, to be read in another order. Each is a record: its size, its
 * link, and the cells of some of its columns. Any other column is still found through the link. */
#pragma once

#include "store/scan/cursor.h"
#include "store/scan/spill.h"

/* Which columns the records carry. */
typedef struct odp_carried {
    int count;
    int *columns;
    int *places;             /* by field: its place among those plus 1, or 0 */
    const odp_cells **cells; /* room for those of a block */
} odp_carried;

/* False if out of memory. */
bool odp_carried_start(odp_carried *carried, int field_count);
void odp_carried_add(odp_carried *carried, int column);
void odp_carried_free(odp_carried *carried);

/* Appends a record for each of the cursor's found rows, and notes where it starts. */
odp_status odp_carried_write(const odp_carried *carried, odp_cursor *cursor, odp_buf *records, uint32_t *starts,
                             odp_error *err);

/* All bytes of the record that starts here. */
static inline size_t odp_carried_size(const char *record)
{
    uint32_t size = (uint8_t)*record;
    if (size != ODP_LONG_SIZE) return 1 + size;
    memcpy(&size, record + 1, sizeof size);
    return 1 + sizeof size + size;
}

/* Reads the next record. The values last until the reader's next call. */
odp_status odp_carried_read(const odp_carried *carried, odp_spill_reader *reader, uint32_t *link, odp_value *values,
                            odp_error *err);
