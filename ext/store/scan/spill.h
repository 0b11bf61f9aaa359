/* spill.h - bytes that are appended, and then read from anywhere. They stay in memory while the allowance has room, and
 * the rest goes to one of SQLite's temporary files. */
#pragma once

#include "store/scan/allowance.h"

/* A size takes one byte, or that byte and four more. */
enum { ODP_SPILL_PAGE_BYTES = 64 << 10, ODP_LONG_SIZE = 255 };

/* Start with `allowance` and `most_bytes` set, and the rest zeroed. */
typedef struct odp_spill {
    odp_allowance *allowance;
    size_t most_bytes; /* in memory */
    char **pages;      /* the first ones; the file has the others, up to `tail` */
    size_t page_count, page_capacity;
    char *tail;
    uint64_t size;
    sqlite3_file *file;
} odp_spill;

odp_status odp_spill_add_slowly(odp_spill *spill, const void *bytes, size_t size, odp_error *err);

/* memcpy, without the call for the few bytes that most cells and records have. */
__attribute__((always_inline)) static inline void odp_copy_short(char *to, const char *from, size_t size)
{
    if (size > 32) {
        memcpy(to, from, size);
    } else if (size >= 16) {
        memcpy(to, from, 16);
        memcpy(to + size - 16, from + size - 16, 16);
    } else if (size >= 8) {
        memcpy(to, from, 8);
        memcpy(to + size - 8, from + size - 8, 8);
    } else if (size >= 4) {
        memcpy(to, from, 4);
        memcpy(to + size - 4, from + size - 4, 4);
    } else if (size) {
        to[0] = from[0];
        to[size / 2] = from[size / 2];
        to[size - 1] = from[size - 1];
    }
}

static inline odp_status odp_spill_add(odp_spill *spill, const void *bytes, size_t size, odp_error *err)
{
    size_t used = spill->size % ODP_SPILL_PAGE_BYTES;
    if (!spill->tail || used + size >= ODP_SPILL_PAGE_BYTES) return odp_spill_add_slowly(spill, bytes, size, err);
    odp_copy_short(spill->tail + used, bytes, size);
    spill->size += size;
    return ODP_OK;
}

static inline odp_status odp_spill_add_size(odp_spill *spill, uint32_t size, odp_error *err)
{
    uint8_t first = size < ODP_LONG_SIZE ? (uint8_t)size : ODP_LONG_SIZE;
    ODP_TRY(odp_spill_add(spill, &first, sizeof first, err));
    return first == ODP_LONG_SIZE ? odp_spill_add(spill, &size, sizeof size, err) : ODP_OK;
}

void odp_spill_free(odp_spill *spill);

/* Starts zeroed. */
typedef struct odp_spill_reader {
    const uint8_t *at, *end; /* the bytes at hand */
    uint64_t offset;         /* of `end` */
    uint64_t limit;
    const odp_spill *spill;
    odp_buf copy;
} odp_spill_reader;

static inline void odp_spill_seek(odp_spill_reader *reader, const odp_spill *spill, uint64_t offset, uint64_t limit)
{
    *reader = (odp_spill_reader){.offset = offset, .limit = limit, .spill = spill, .copy = reader->copy};
}

static inline uint64_t odp_spill_tell(const odp_spill_reader *reader)
{
    return reader->offset - (uint64_t)(reader->end - reader->at);
}

odp_status odp_spill_refill(odp_spill_reader *reader, size_t size, odp_error *err);

/* *bytes is valid until the reader's next call. */
static inline odp_status odp_spill_read(odp_spill_reader *reader, size_t size, const uint8_t **bytes, odp_error *err)
{
    if (!reader->at || size > (size_t)(reader->end - reader->at)) ODP_TRY(odp_spill_refill(reader, size, err));
    *bytes = reader->at;
    reader->at += size;
    return ODP_OK;
}

static inline odp_status odp_spill_read_size(odp_spill_reader *reader, uint32_t *size, odp_error *err)
{
    const uint8_t *bytes;
    ODP_TRY(odp_spill_read(reader, 1, &bytes, err));
    if ((*size = *bytes) != ODP_LONG_SIZE) return ODP_OK;
    ODP_TRY(odp_spill_read(reader, sizeof *size, &bytes, err));
    memcpy(size, bytes, sizeof *size);
    return ODP_OK;
}

static inline void odp_spill_skip(odp_spill_reader *reader, size_t size)
{
    if (reader->at && size <= (size_t)(reader->end - reader->at))
        reader->at += size;
    else
        odp_spill_seek(reader, reader->spill, odp_spill_tell(reader) + size, reader->limit);
}
