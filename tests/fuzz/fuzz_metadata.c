/* Any $metadata is refused, or gives fields that can be stored and read back. */
#include "core/layout.h"
#include "harness.h"
#include "odata/metadata/fields.h"
#include "odata/metadata/functions.h"
#include "odata/read/decoder.h"

static void use_schema(const odp_schema *schema)
{
    odp_error err;
    odp_buf text = {0};
    odp_schema stored = {0};
    odp_decoder *decoder;
    odp_layout_write(schema, &text);
    REQUIRE(odp_layout_read(odp_buf_text(&text), &stored, &err) == ODP_OK);
    REQUIRE(stored.count == schema->count && stored.key_count == schema->key_count);
    for (int i = 0; i < schema->count; i++) REQUIRE(odp_schema_find(schema, schema->fields[i].name) == i);
    odp_schema_declare(schema, &text);
    fuzz_check_outcome(odp_decoder_open(schema, &decoder, &err), &err);
    odp_decoder_close(decoder);
    odp_schema_free(&stored);
    odp_buf_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    odp_error err;
    odp_metadata metadata = {0};
    odp_status rc = odp_metadata_parse((const char *)data, size, &metadata, &err);
    fuzz_check_outcome(rc, &err);
    for (int i = 0; rc == ODP_OK && i < metadata.set_count; i++) {
        odp_source source = {0};
        odp_status described = odp_fields_describe(&metadata, &metadata.sets[i], &source, &err);
        fuzz_check_outcome(described, &err);
        if (described == ODP_OK) use_schema(&source.schema);
        odp_function_find(&metadata, &metadata.sets[i], "TerminateDeltasResult");
        odp_schema_free(&source.schema);
    }
    odp_metadata_free(&metadata);
    return 0;
}
