#include "export/parquet/chunk.h"

/* Parquet's numbers. */
enum { DATA_PAGE = 0, DICTIONARY_PAGE = 2 };
enum { PLAIN = 0, RLE = 3, RLE_DICTIONARY = 8 };

enum {
    PACK = 8,           /* numbers are bit-packed so many at a time */
    SHORTEST_RUN = 16,  /* that is worth interrupting packed numbers for */
    LONGEST_BOUND = 64, /* bytes; the footer stays in memory until the end */
};

static void add_run(unsigned number, size_t count, int bits, odp_buf *out)
{
    thrift_add_varint(count << 1, out);
    for (int shift = 0; shift < bits; shift += 8) odp_buf_byte(out, (int)(number >> shift & 0xFF));
}

/* Pads with zeros to a whole pack. */
static void add_packed(const uint16_t *numbers, size_t count, int bits, odp_buf *out)
{
    size_t packs = (count + PACK - 1) / PACK;
    if (!packs) return;
    thrift_add_varint(packs << 1 | 1, out);
    char *at = odp_buf_room(out, packs * (size_t)bits);
    if (!at) return;
    uint32_t pending = 0;
    int pending_bits = 0;
    for (size_t i = 0; i < packs * PACK; i++) {
        if (i < count) pending |= (uint32_t)numbers[i] << pending_bits;
        for (pending_bits += bits; pending_bits >= 8; pending_bits -= 8, pending >>= 8) *at++ = (char)pending;
    }
    out->size += packs * (size_t)bits;
}

/* Parquet's hybrid of runs and packed numbers. Only the last pack may be padded, so a run starts between packs. */
static void add_hybrid(const uint16_t *numbers, size_t count, int bits, odp_buf *out)
{
    size_t written = 0;
    for (size_t at = 0; at < count;) {
        size_t end = at + 1;
        while (end < count && numbers[end] == numbers[at]) end++;
        if (end - at < SHORTEST_RUN) {
            at += PACK;
            continue;
        }
        add_packed(numbers + written, at - written, bits, out);
        add_run(numbers[at], end - at, bits, out);
        written = at = end;
    }
    add_packed(numbers + written, count - written, bits, out);
}

/* Without the length that goes before PARQUET_BYTES in a page. Like Parquet, the machine is little-endian. */
static odp_value bare_bytes(parquet_physical physical, const odp_value *stored)
{
    if (odp_value_has_bytes(stored)) return *stored;
    return odp_bytes(ODP_BLOB, &stored->integer, physical == PARQUET_BIT ? 1 : physical == PARQUET_INT32 ? 4 : 8);
}

static size_t plain_size(parquet_physical physical, const odp_value *stored)
{
    return bare_bytes(physical, stored).size + (physical == PARQUET_BYTES ? sizeof stored->size : 0);
}

static void add_plain(parquet_physical physical, const odp_value *stored, odp_buf *out)
{
    odp_value bare = bare_bytes(physical, stored);
    if (physical == PARQUET_BYTES) odp_buf_add(out, &bare.size, sizeof bare.size);
    odp_buf_add(out, bare.bytes, bare.size);
}

static void add_booleans(parquet_chunk *chunk, const parquet_cells *cells)
{
    for (size_t first = 0; first < chunk->index_count; first += PACK) {
        int byte = 0;
        for (size_t i = first; i < first + PACK && i < chunk->index_count; i++)
            byte |= (int)chunk->stored[cells->codes ? chunk->indexes[i] : 0].integer << (i - first);
        odp_buf_byte(&chunk->page, byte);
    }
}

/* Moves `page` to `pages`, compressed and under its header. */
static odp_status finish_page(parquet_chunk *chunk, int page_type, size_t count, int encoding, odp_error *err)
{
    ODP_TRY(odp_buf_check(&chunk->page, err));
    ODP_TRY(parquet_compress(chunk->codec, &chunk->page, &chunk->compressed, err));
    int size = (int)chunk->page.size;
    size_t start = chunk->pages.size;
    thrift_struct header = {.out = &chunk->pages};
    thrift_i32(&header, 1, page_type);
    thrift_i32(&header, 2, size);
    thrift_i32(&header, 3, (int32_t)chunk->compressed.size);
    thrift_struct details = thrift_begin(&header, page_type == DATA_PAGE ? 5 : 7);
    thrift_i32(&details, 1, (int32_t)count);
    thrift_i32(&details, 2, encoding);
    if (page_type == DATA_PAGE) {
        thrift_i32(&details, 3, RLE); /* definition levels */
        thrift_i32(&details, 4, RLE); /* repetition levels */
    }
    thrift_end(&details);
    thrift_end(&header);
    chunk->uncompressed_bytes += (int64_t)(chunk->pages.size - start) + size;
    odp_buf_add(&chunk->pages, chunk->compressed.data, chunk->compressed.size);
    chunk->page.size = 0;
    return odp_buf_check(&chunk->pages, err);
}

/* Sets `index_count`, and for a column that varies also `levels` and `indexes`. */
static void split_codes(parquet_chunk *chunk, const parquet_cells *cells)
{
    size_t count = !cells->codes && cells->only_code ? cells->row_count : 0;
    for (size_t row = 0; cells->codes && row < cells->row_count; row++) {
        chunk->levels[row] = cells->codes[row] != 0;
        if (cells->codes[row]) chunk->indexes[count++] = (uint16_t)(cells->codes[row] - 1);
    }
    chunk->index_count = count;
}

static int index_bits(const parquet_cells *cells)
{
    int bits = 1;
    while ((size_t)1 << bits < cells->value_count) bits++;
    return bits;
}

/* Going by size also keeps a long value that many rows share from being written out for each. */
static bool is_dictionary_smaller(const parquet_chunk *chunk, parquet_physical physical, const parquet_cells *cells)
{
    if (physical == PARQUET_BIT || cells->value_count == 0) return false;
    if (!cells->codes) return true;
    uint64_t plain = 0;
    uint64_t coded = chunk->index_count * (size_t)index_bits(cells) / 8;
    for (size_t i = 0; i < cells->value_count; i++) coded += plain_size(physical, &chunk->stored[i]);
    for (size_t i = 0; i < chunk->index_count; i++) plain += plain_size(physical, &chunk->stored[chunk->indexes[i]]);
    return coded < plain;
}

static void add_levels(parquet_chunk *chunk, const parquet_cells *cells)
{
    uint32_t size = 0;
    odp_buf_add(&chunk->page, &size, sizeof size);
    if (cells->codes)
        add_hybrid(chunk->levels, cells->row_count, 1, &chunk->page);
    else
        add_run(cells->only_code != 0, cells->row_count, 1, &chunk->page);
    size = (uint32_t)(chunk->page.size - sizeof size);
    if (!chunk->page.failed) memcpy(chunk->page.data, &size, sizeof size);
}

static odp_status add_coded_pages(parquet_chunk *chunk, parquet_physical physical, const parquet_cells *cells,
                                  odp_error *err)
{
    for (size_t i = 0; i < cells->value_count; i++) add_plain(physical, &chunk->stored[i], &chunk->page);
    ODP_TRY(finish_page(chunk, DICTIONARY_PAGE, cells->value_count, PLAIN, err));
    chunk->dictionary_bytes = chunk->pages.size;
    add_levels(chunk, cells);
    int bits = index_bits(cells);
    odp_buf_byte(&chunk->page, bits);
    if (cells->codes)
        add_hybrid(chunk->indexes, chunk->index_count, bits, &chunk->page);
    else
        add_run(0, chunk->index_count, bits, &chunk->page);
    return finish_page(chunk, DATA_PAGE, cells->row_count, RLE_DICTIONARY, err);
}

static odp_status add_plain_page(parquet_chunk *chunk, parquet_physical physical, const parquet_cells *cells,
                                 odp_error *err)
{
    add_levels(chunk, cells);
    if (physical == PARQUET_BIT)
        add_booleans(chunk, cells);
    else
        for (size_t i = 0; i < chunk->index_count; i++)
            add_plain(physical, &chunk->stored[chunk->indexes[i]], &chunk->page);
    return finish_page(chunk, DATA_PAGE, cells->row_count, PLAIN, err);
}

static void describe_bounds(const parquet_type *type, const odp_value *stored, size_t count, thrift_struct *statistics)
{
    const odp_value *least = stored;
    const odp_value *most = stored;
    for (size_t i = 1; i < count; i++) {
        if (parquet_compare(type, &stored[i], most) > 0)
            most = &stored[i];
        else if (parquet_compare(type, &stored[i], least) < 0)
            least = &stored[i];
    }
    odp_value min = bare_bytes(parquet_physical_type(type), least);
    odp_value max = bare_bytes(parquet_physical_type(type), most);
    if (min.size > LONGEST_BOUND || max.size > LONGEST_BOUND) return;
    thrift_binary(statistics, 5, max.bytes, max.size);
    thrift_binary(statistics, 6, min.bytes, min.size);
}

static void describe_chunk(parquet_chunk *chunk, const parquet_type *type, const parquet_cells *cells, int64_t offset,
                           odp_buf *footer)
{
    bool has_dictionary = chunk->dictionary_bytes > 0;
    thrift_struct column = {.out = footer};
    thrift_i64(&column, 2, 0); /* file_offset, which is no longer used */
    thrift_struct details = thrift_begin(&column, 3);
    thrift_i32(&details, 1, (int32_t)parquet_physical_type(type));
    chunk->type_at = footer->size - 1;
    thrift_list(&details, 2, THRIFT_I32, has_dictionary ? 3 : 2);
    thrift_add_integer(PLAIN, footer);
    thrift_add_integer(RLE, footer);
    if (has_dictionary) thrift_add_integer(RLE_DICTIONARY, footer);
    thrift_list(&details, 3, THRIFT_BINARY, 1); /* path_in_schema */
    thrift_add_binary(type->field->name, strlen(type->field->name), footer);
    thrift_i32(&details, 4, parquet_codec_number(chunk->codec));
    thrift_i64(&details, 5, (int64_t)cells->row_count);
    thrift_i64(&details, 6, chunk->uncompressed_bytes);
    thrift_i64(&details, 7, (int64_t)chunk->pages.size);
    thrift_i64(&details, 9, offset + (int64_t)chunk->dictionary_bytes); /* data_page_offset */
    if (has_dictionary) thrift_i64(&details, 11, offset);

    thrift_struct statistics = thrift_begin(&details, 12);
    thrift_i64(&statistics, 3, (int64_t)(cells->row_count - chunk->index_count)); /* null_count */
    /* Readers disagree on the bounds of doubles. */
    if (cells->value_count && type->kind != PARQUET_DOUBLE)
        describe_bounds(type, chunk->stored, cells->value_count, &statistics);
    thrift_end(&statistics);
    thrift_end(&details);
    thrift_end(&column);
}

odp_status parquet_chunk_encode(parquet_chunk *chunk, parquet_type *type, const parquet_cells *cells, int64_t offset,
                                odp_buf *footer, odp_error *err)
{
    chunk->pages.size = chunk->dictionary_bytes = 0;
    chunk->uncompressed_bytes = 0;
    odp_arena_reset(&chunk->arena);
    ODP_TRY(parquet_store_values(type, cells->values, cells->value_count, chunk->stored, &chunk->arena, err));
    split_codes(chunk, cells);
    parquet_physical physical = parquet_physical_type(type);
    ODP_TRY(is_dictionary_smaller(chunk, physical, cells) ? add_coded_pages(chunk, physical, cells, err)
                                                          : add_plain_page(chunk, physical, cells, err));
    describe_chunk(chunk, type, cells, offset, footer);
    return odp_buf_check(footer, err);
}

void parquet_chunk_free(parquet_chunk *chunk)
{
    if (!chunk) return;
    odp_buf_free(&chunk->pages);
    odp_buf_free(&chunk->page);
    odp_buf_free(&chunk->compressed);
    odp_arena_free(&chunk->arena);
    odp_free(chunk);
}
