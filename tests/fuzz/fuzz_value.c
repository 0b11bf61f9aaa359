/* Any text becomes a usable cell in a field of any type, and a text that does not parse is kept as it came. */
#include "harness.h"
#include "odata/read/convert.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const odp_schema *schema = fuzz_schema();
    odp_value text = odp_bytes(ODP_BAD, data, size);
    for (int i = 0; i < schema->count; i++) {
        odp_buf scratch = {0};
        odp_value cell = odp_convert(&schema->fields[i], text.bytes, size, &scratch);
        REQUIRE(cell.kind != ODP_BAD || odp_value_equal(&cell, &text));
        fuzz_use_value(&cell);
        odp_buf_free(&scratch);
    }
    return 0;
}
