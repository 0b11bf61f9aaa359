/* A page gives the same rows and links wherever its bytes are cut, and what we accept is JSON to jansson too, but
 * for halves of surrogate pairs. */
#include <jansson.h>

#include "harness.h"
#include "odata/read/decoder.h"
#include "odata/read/json_scan.h"

typedef struct outcome {
    odp_status status;
    uint64_t hash;
} outcome;

static uint64_t hash_batch(uint64_t hash, const odp_batch *batch)
{
    REQUIRE(batch->row_count > 0);
    for (int row = 0; row < batch->row_count; row++)
        for (int column = 0; column < batch->column_count; column++) {
            const odp_value *cell = odp_batch_cell(batch, column, row);
            hash = odp_value_hash(odp_hash_word(hash, cell->kind), cell);
        }
    return hash;
}

static uint64_t hash_link(uint64_t hash, const char *link)
{
    return link ? odp_hash_bytes(hash, link, strlen(link)) : odp_hash_word(hash, 1);
}

static outcome decode(const uint8_t *data, size_t size, size_t piece_bytes)
{
    odp_error err;
    odp_decoder *decoder;
    outcome result = {odp_decoder_open(fuzz_schema(), &decoder, &err), 0};
    for (bool is_complete = false; result.status == ODP_OK && !is_complete;) {
        size_t piece = piece_bytes < size ? piece_bytes : size;
        odp_buf_add(odp_decoder_input(decoder), data, piece);
        data += piece;
        size -= piece;
        is_complete = size == 0;
        odp_batch *batch;
        while ((result.status = odp_decoder_next(decoder, is_complete, &batch, &err)) == ODP_OK && batch) {
            result.hash = hash_batch(result.hash, batch);
            odp_batch_free(batch);
        }
    }
    fuzz_check_outcome(result.status, &err);
    if (result.status == ODP_OK)
        result.hash = hash_link(
            hash_link(odp_hash_word(result.hash, (uint64_t)odp_decoder_count(decoder)), odp_decoder_next_link(decoder)),
            odp_decoder_delta_link(decoder));
    odp_decoder_close(decoder);
    return result;
}

static bool is_json(const uint8_t *data, size_t size)
{
    json_error_t error;
    odp_buf text = {0};
    odp_json_add_as_sent((const char *)data, (const char *)data + size, &text);
    odp_buf_text(&text);
    odp_json_replace_half_pairs(text.data, text.size);
    json_t *document = json_loadb(text.data, text.size, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &error);
    odp_buf_free(&text);
    bool is_valid = document || json_error_code(&error) == json_error_numeric_overflow ||
                    json_error_code(&error) == json_error_null_byte_in_key; /* limits of jansson, not of JSON */
    json_decref(document);
    return is_valid;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    outcome whole = decode(data, size, size);
    outcome cut = decode(data, size, 1 + odp_hash_bytes(0, data, size) % 48);
    REQUIRE(whole.status == cut.status);
    if (whole.status == ODP_OK) REQUIRE(whole.hash == cut.hash && is_json(data, size));
    return 0;
}
