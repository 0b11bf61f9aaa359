/* row.h - reads the JSON object of one row into a batch. This is the hot path of a load.
 *
 * Most of a row's bytes equal those of the row above. Equal bytes are known to be valid, and a cell that is not set
 * repeats the one above it, so only the values that differ are looked at. A row that differs outside its values, in
 * names, order or white space, is read member by member. */
#pragma once

#include "core/batch.h"
#include "odata/read/properties.h"

enum { ODP_MAX_ROW_MEMBERS = 65536 };

/* Where a value lies, counted from the end of the value before it, so that it stays true when that one changes. */
typedef struct odp_span {
    uint32_t start;
    uint32_t end;
    int column; /* -1 if the value is passed over */
} odp_span;

/* Starts zeroed. */
typedef struct odp_row_reader {
    const odp_schema *schema;
    odp_properties properties;
    odp_span *spans; /* of the row above, and as far as it has been read, of the row in hand */
    size_t count, capacity;
    size_t row_bytes; /* of the row above; 0 if there is none to compare with */
    uint64_t visit;
    odp_buf scratch;
    const char *oversized;   /* the field whose value was too large, or NULL */
    const char *local_times; /* the field without `in_utc` for which an offset came, or NULL */
    bool out_of_memory;
    bool is_error; /* the object that failed is an OData error, not a row */
} odp_row_reader;

/* Borrows the schema. Free the reader also after a failure. */
odp_status odp_row_reader_init(odp_row_reader *reader, const odp_schema *schema, odp_error *err);
void odp_row_reader_free(odp_row_reader *reader);

/* Adds the row at `at` to the batch. `above` is where the bytes of the row read before it are now.
 * If the row is incomplete, call it again with the same batch once there is more. */
const char *odp_row_read(odp_row_reader *reader, odp_scanner *scanner, const char *at, const char *above,
                         odp_batch *batch);
