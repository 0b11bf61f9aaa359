/* Any rows come back from their block as they went in. The input is lines of cells, with | between them. */
#include "harness.h"
#include "odata/read/convert.h"
#include "store/codec/block.h"
#include "store/codec/encoder.h"

/* A cell that is left empty repeats the one above it, and - is NULL. */
static void fill(odp_batch *batch, const odp_schema *schema, const char *at, const char *end)
{
    odp_buf scratch = {0};
    for (int column = 0; at < end && batch->row_count < ODP_BATCH_ROWS - 1; at++) {
        const char *start = at;
        while (at < end && *at != '|' && *at != '\n') at++;
        size_t size = (size_t)(at - start);
        odp_value cell = odp_convert(&schema->fields[column], start, size, &scratch);
        if (size) odp_batch_set(batch, column, size == 1 && *start == '-' ? &(odp_value){0} : &cell);
        column = at < end && *at == '|' ? (column + 1) % schema->count : 0;
        if (column == 0) odp_batch_end_row(batch, size % 3);
    }
    odp_batch_end_row(batch, 0);
    odp_buf_free(&scratch);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    odp_error err;
    const odp_schema *schema = fuzz_schema();
    odp_batch *rows = odp_batch_new(schema->count);
    odp_batch *decoded = odp_batch_new(schema->count);
    odp_encoder *encoder = odp_encoder_new();
    odp_encoded block;
    fill(rows, schema, (const char *)data, (const char *)data + size);
    REQUIRE(odp_batch_seal(rows, &err) == ODP_OK);
    REQUIRE(odp_encode(encoder, schema, rows, size % 4 != 0, &block, &err) == ODP_OK);
    REQUIRE(odp_block_decode(&block.data, &block.ops, schema, decoded, &err) == ODP_OK);
    REQUIRE(decoded->row_count == rows->row_count && memcmp(decoded->ops, rows->ops, (size_t)rows->row_count) == 0);
    for (int row = 0; row < rows->row_count; row++)
        for (int column = 0; column < schema->count; column++)
            REQUIRE(odp_value_equal(odp_batch_cell(rows, column, row), odp_batch_cell(decoded, column, row)));
    odp_encoder_free(encoder);
    odp_batch_free(decoded);
    odp_batch_free(rows);
    return 0;
}
