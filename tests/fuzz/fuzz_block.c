/* A block with right checksums and any content is refused as damaged, or gives cells that are safe to use.
 *
 * The first byte chooses how the rest is taken: as a whole block, as a head to seal, or as parts to build one around.
 */
#include <lz4.h>

#include "harness.h"
#include "store/codec/block.h"
#include "store/codec/packing.h"

enum { MOST_SLOTS = 6, LONG_PART = 1, PACKED_PART = 2, HAS_RANGE = 4 };

static uint32_t take_number(odp_input *in, uint32_t highest)
{
    return (uint32_t)(odp_get_varint(in) % (highest + 1));
}

static odp_value take_bytes(odp_input *in)
{
    size_t size = take_number(in, (uint32_t)(in->end - in->at));
    if (size > (size_t)(in->end - in->at)) size = (size_t)(in->end - in->at);
    return odp_bytes(ODP_BLOB, odp_get_bytes(in, size), size);
}

static void add_part(odp_input *in, odp_buf *head, odp_buf *body)
{
    uint32_t form = take_number(in, LONG_PART | PACKED_PART | HAS_RANGE);
    odp_value part = take_bytes(in);
    odp_value in_head = !(form & LONG_PART) ? part : form & HAS_RANGE ? take_bytes(in) : odp_text("");
    odp_put_varint(head, in_head.size << 1 | (form & LONG_PART));
    odp_buf_add(head, in_head.bytes, in_head.size);
    if (!(form & LONG_PART)) return;
    char *room = odp_buf_room(body, part.size);
    int packed = form & PACKED_PART ? LZ4_compress_default(part.bytes, room, (int)part.size, (int)part.size - 1) : 0;
    if (packed <= 0) memcpy(room, part.bytes, part.size);
    uint32_t stored = packed > 0 ? (uint32_t)packed : part.size;
    uint32_t checksum = odp_block_checksum(part.bytes, part.size);
    body->size += stored;
    odp_put_varint(head, stored);
    odp_put_varint(head, part.size - stored);
    odp_buf_add(head, &checksum, sizeof checksum);
}

static void add_parts(odp_input *in, odp_buf *head, odp_buf *body)
{
    odp_put_varint(head, take_number(in, ODP_BATCH_ROWS));
    uint32_t slots = take_number(in, MOST_SLOTS);
    uint32_t parts = take_number(in, 2 * slots);
    odp_put_varint(head, slots);
    odp_put_varint(head, parts);
    for (uint32_t i = 0; i < 2 * slots; i++) odp_put_varint(head, take_number(in, parts + 1));
    for (uint32_t i = 0; i < parts; i++) add_part(in, head, body);
}

static void seal(const odp_buf *head, const odp_buf *body, odp_buf *block)
{
    uint32_t prefix[3] = {odp_block_checksum(head->data, head->size), (uint32_t)head->size, (uint32_t)head->size};
    odp_buf_add(block, prefix, sizeof prefix);
    odp_buf_add(block, head->data, head->size);
    odp_buf_add(block, body->data, body->size);
}

static void use_ranges(const odp_value *data)
{
    odp_error err;
    odp_arena arena = {0};
    odp_block block;
    odp_value ends[2];
    REQUIRE(odp_block_open(&block, &(odp_block_bytes){.data = data->bytes, .size = data->size}, &arena, &err) ==
            ODP_OK);
    for (int slot = 0; slot < block.slot_count; slot++)
        if (odp_block_range(&block, slot, &ends[0], &ends[1]))
            for (int i = 0; i < ODP_COUNT(ends); i++) fuzz_use_value(&ends[i]);
    odp_arena_free(&arena);
}

static void read_block(const odp_value *data, const odp_value *ops)
{
    odp_error err;
    odp_schema schema = {.fields = fuzz_schema()->fields, .count = MOST_SLOTS};
    odp_batch *batch = odp_batch_new(schema.count);
    odp_status rc = odp_block_decode(data, ops, &schema, batch, &err);
    REQUIRE(rc == ODP_OK || rc == ODP_CORRUPT);
    REQUIRE(rc == ODP_OK || ops || odp_block_check(data, &err) == ODP_CORRUPT);
    for (const odp_column *column = batch->columns; rc == ODP_OK && column < batch->columns + schema.count; column++) {
        for (int row = 0; row < batch->row_count; row++) REQUIRE(column->codes[row] < column->value_count);
        for (int i = 0; i < column->value_count; i++) fuzz_use_value(&column->values[i]);
    }
    if (rc == ODP_OK) use_ranges(data);
    odp_batch_free(batch);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    odp_input in = {data, data + size, false};
    odp_buf head = {0};
    odp_buf body = {0};
    odp_buf block = {0};
    uint32_t form = take_number(&in, 7);
    if (form < 2)
        odp_buf_add(form ? &head : &block, in.at, (size_t)(in.end - in.at));
    else
        add_parts(&in, &head, &body);
    if (form) seal(&head, &body, &block);
    odp_value stored = odp_bytes(ODP_BLOB, block.data, block.size);
    odp_value ops = take_bytes(&in);
    read_block(&stored, form == 2 ? &ops : NULL);
    odp_buf_free(&head);
    odp_buf_free(&body);
    odp_buf_free(&block);
    return 0;
}
