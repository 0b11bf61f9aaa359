#include "store/scan/spill.h"

enum { PAGE_BYTES = ODP_SPILL_PAGE_BYTES, READ_AHEAD_BYTES = 16 << 10 };

static odp_status fail_file(int code, odp_error *err)
{
    if (code == SQLITE_NOMEM || code == SQLITE_IOERR_NOMEM) return odp_fail_memory(err);
    return odp_fail_hint(err, ODP_ERROR, "free some space in the temporary folder, or name another in SQLITE_TMPDIR",
                         "cannot use a temporary file for a large join or grouping: %s", sqlite3_errstr(code));
}

static int open_file(odp_spill *spill)
{
    int flags = SQLITE_OPEN_TEMP_JOURNAL | SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_EXCLUSIVE |
                SQLITE_OPEN_DELETEONCLOSE;
    sqlite3_vfs *vfs = sqlite3_vfs_find(NULL);
    spill->file = odp_alloc((size_t)vfs->szOsFile);
    return spill->file ? vfs->xOpen(vfs, NULL, spill->file, flags, &flags) : SQLITE_NOMEM;
}

static sqlite3_int64 place_in_file(const odp_spill *spill, uint64_t offset)
{
    return (sqlite3_int64)(offset - (uint64_t)spill->page_count * PAGE_BYTES);
}

/* Half of the allowance stays free for the cache. */
static odp_status put_tail_away(odp_spill *spill, odp_error *err)
{
    odp_allowance *allowance = spill->allowance;
    if (!spill->file && spill->size <= spill->most_bytes && allowance->held_bytes < allowance->bytes / 2) {
        if (!odp_grow(&spill->pages, &spill->page_capacity, spill->page_count + 1, sizeof *spill->pages))
            return odp_fail_memory(err);
        spill->pages[spill->page_count++] = spill->tail;
        spill->tail = NULL;
        allowance->held_bytes += PAGE_BYTES;
        return ODP_OK;
    }
    int code = spill->file ? SQLITE_OK : open_file(spill);
    if (code == SQLITE_OK)
        code = spill->file->pMethods->xWrite(spill->file, spill->tail, PAGE_BYTES,
                                             place_in_file(spill, spill->size - PAGE_BYTES));
    return code == SQLITE_OK ? ODP_OK : fail_file(code, err);
}

odp_status odp_spill_add_slowly(odp_spill *spill, const void *bytes, size_t size, odp_error *err)
{
    for (const char *at = bytes; size;) {
        size_t used = spill->size % PAGE_BYTES;
        size_t part = size < PAGE_BYTES - used ? size : PAGE_BYTES - used;
        if (!spill->tail && !(spill->tail = sqlite3_malloc64(PAGE_BYTES))) return odp_fail_memory(err);
        memcpy(spill->tail + used, at, part);
        spill->size += part;
        at += part;
        size -= part;
        if (used + part == PAGE_BYTES) ODP_TRY(put_tail_away(spill, err));
    }
    return ODP_OK;
}

void odp_spill_free(odp_spill *spill)
{
    for (size_t i = 0; i < spill->page_count; i++) {
        odp_free(spill->pages[i]);
        spill->allowance->held_bytes -= PAGE_BYTES;
    }
    if (spill->file && spill->file->pMethods) spill->file->pMethods->xClose(spill->file);
    odp_free(spill->file);
    odp_free(spill->pages);
    odp_free(spill->tail);
    *spill = (odp_spill){.allowance = spill->allowance, .most_bytes = spill->most_bytes};
}

/* NULL if that page is in the file. */
static const char *in_memory(const odp_spill *spill, uint64_t offset)
{
    uint64_t page = offset / PAGE_BYTES;
    const char *start = page < spill->page_count           ? spill->pages[page]
                        : page == spill->size / PAGE_BYTES ? spill->tail
                                                           : NULL;
    return start ? start + offset % PAGE_BYTES : NULL;
}

static odp_status copy_out(const odp_spill *spill, uint64_t offset, size_t size, char *to, odp_error *err)
{
    for (size_t part; size; offset += part, to += part, size -= part) {
        const char *held = in_memory(spill, offset);
        part = PAGE_BYTES - offset % PAGE_BYTES;
        if (part > size) part = size;
        int code =
            held ? SQLITE_OK : spill->file->pMethods->xRead(spill->file, to, (int)part, place_in_file(spill, offset));
        if (code != SQLITE_OK) return fail_file(code, err);
        if (held) memcpy(to, held, part);
    }
    return ODP_OK;
}

odp_status odp_spill_refill(odp_spill_reader *reader, size_t size, odp_error *err)
{
    uint64_t offset = odp_spill_tell(reader);
    uint64_t left = reader->limit - offset;
    const char *bytes = in_memory(reader->spill, offset);
    size_t ready = bytes ? PAGE_BYTES - offset % PAGE_BYTES : READ_AHEAD_BYTES;
    if (size > left) return fail_file(SQLITE_CORRUPT, err);
    if (ready > left) ready = (size_t)left;
    if (!bytes || ready < size) {
        if (ready < size) ready = size;
        reader->copy.failed = false; /* a reader outlives a query that failed */
        char *room = odp_buf_room(&reader->copy, ready);
        if (!room) return odp_fail_memory(err);
        ODP_TRY(copy_out(reader->spill, offset, ready, room, err));
        bytes = room;
    }
    reader->at = (const uint8_t *)bytes;
    reader->end = reader->at + ready;
    reader->offset = offset + ready;
    return ODP_OK;
}
