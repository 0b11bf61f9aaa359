/* A stored list of fields is refused, or is written again unchanged and can convert values. */
#include "core/layout.h"
#include "harness.h"
#include "odata/read/convert.h"

static void use_schema(const odp_schema *schema)
{
    odp_error err;
    odp_schema again = {0};
    odp_buf first = {0};
    odp_buf second = {0};
    odp_layout_write(schema, &first);
    REQUIRE(odp_layout_read(odp_buf_text(&first), &again, &err) == ODP_OK);
    odp_layout_write(&again, &second);
    REQUIRE(strcmp(first.data, odp_buf_text(&second)) == 0);
    odp_schema_declare(schema, &first);
    for (int i = 0; i < schema->count; i++) {
        odp_value cell = odp_convert(&schema->fields[i], "12.5", 4, &second);
        fuzz_use_value(&cell);
    }
    odp_schema_free(&again);
    odp_buf_free(&first);
    odp_buf_free(&second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    odp_error err;
    odp_schema schema = {0};
    char *text = fuzz_text(data, size);
    odp_status rc = odp_layout_read(text, &schema, &err);
    fuzz_check_outcome(rc, &err);
    if (rc == ODP_OK) use_schema(&schema);
    odp_schema_free(&schema);
    free(text);
    return 0;
}
