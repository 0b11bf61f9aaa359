/* Each piece of a member is deflated by itself and ends on a whole byte, so the pieces can be joined in any order.
 * Those of a body wait in a scratch database, which has no file while it is small and never one with a name. */
#include "export/xlsx/package.h"

#define ZLIB_CONST
#include <errno.h>
#include <minizip/zip.h>
#include <stdio.h>
#include <zlib.h>

#include "core/db.h"
#include "core/os/file.h"
#include "core/os/signals.h"
#include "core/os/thread.h"
#include "core/worker_pool.h"

enum {
    MOST_THREADS = 4, /* one thread that makes XML keeps about so many busy */
    PIECES = 2 * MOST_THREADS,
    LEVEL = 3, /* as fast as 1 on a wide table, and a quarter smaller */
    MEMORY_LEVEL = 8,
    FLUSH_BYTES = 16, /* which deflateBound does not count */
};

#define STAMP_START "odp-mirror "

enum { STAMP_BYTES = sizeof STAMP_START - 1 + 16 };

typedef struct piece {
    odp_task task;
    odp_buf xml;
    odp_buf packed;
    uLong crc;
    z_stream deflater;
} piece;

struct xlsx_package {
    zipFile zip;
    odp_worker_pool *workers;
    piece head;
    piece pieces[PIECES]; /* a ring; those that hold XML are with the workers */
    int piece_count;
    int next_piece;
    uint64_t stamp;

    /* The body that waits. */
    sqlite3 *scratch;
    sqlite3_stmt *keep;
    uLong body_crc;
    uint64_t body_bytes;
};

static odp_status check_zip(int code, odp_error *err)
{
    if (code == ZIP_OK) return ODP_OK;
    if (code != ZIP_ERRNO) return odp_fail_memory(err);
    return odp_fail_hint(err, ODP_ERROR, "free some space, or write to another disk", "cannot write the workbook: %s",
                         strerror(errno));
}

static odp_status check_scratch(odp_status rc, odp_error *err)
{
    if (rc == ODP_OK || rc == ODP_NOMEM) return rc;
    odp_context(err, "cannot keep a sheet in the temporary folder");
    return odp_hint(err, "free some space there, or name another folder in TMPDIR");
}

static odp_status deflate_piece(void *context, odp_error *err)
{
    piece *self = context;
    z_stream *deflater = &self->deflater;
    int code = deflater->state
                   ? deflateReset(deflater)
                   : deflateInit2(deflater, LEVEL, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
    if (code != Z_OK) return odp_fail_memory(err);
    size_t room = deflateBound(deflater, (uLong)self->xml.size) + FLUSH_BYTES;
    self->packed.size = 0;
    deflater->next_out = (Bytef *)odp_buf_room(&self->packed, room);
    if (!deflater->next_out) return odp_fail_memory(err);
    deflater->avail_out = (uInt)room;
    deflater->next_in = (const Bytef *)self->xml.data;
    deflater->avail_in = (uInt)self->xml.size;
    self->crc = crc32(0, deflater->next_in, deflater->avail_in);
    if (deflate(deflater, Z_SYNC_FLUSH) != Z_OK || !deflater->avail_out)
        return odp_fail(err, ODP_ERROR, "cannot compress the workbook");
    self->packed.size = room - deflater->avail_out;
    return ODP_OK;
}

/* Swaps the buffers, so that neither is copied nor allocated again. */
static odp_status take_xml(piece *self, odp_buf *xml, odp_error *err)
{
    ODP_TRY(odp_buf_check(xml, err));
    odp_buf empty = self->xml;
    self->xml = *xml;
    *xml = empty;
    return ODP_OK;
}

static odp_status start(xlsx_package *self, const char *path, odp_error *err)
{
    int threads = odp_processor_count() < MOST_THREADS ? odp_processor_count() : MOST_THREADS;
    self->piece_count = 2 * threads;
    for (piece *each = self->pieces; each < self->pieces + self->piece_count; each++)
        each->task = (odp_task){.run = deflate_piece, .context = each};
    ODP_TRY(odp_worker_pool_open(threads, &self->workers, err));
    ODP_TRY(odp_db_open_scratch(&self->scratch, err));
    ODP_TRY(odp_db_exec(self->scratch, err, "PRAGMA page_size = 32768; BEGIN; CREATE TABLE body (piece BLOB)"));
    ODP_TRY(odp_db_prepare(self->scratch, &self->keep, err, "INSERT INTO body VALUES (:piece)"));
    self->zip = zipOpen64(path, APPEND_STATUS_CREATE);
    return check_zip(self->zip ? ZIP_OK : ZIP_ERRNO, err);
}

odp_status xlsx_package_open(const char *path, xlsx_package **package, odp_error *err)
{
    *package = odp_alloc(sizeof **package);
    if (!*package) return odp_fail_memory(err);
    odp_status rc = start(*package, path, err);
    if (rc == ODP_OK) return ODP_OK;
    xlsx_package_close(*package);
    *package = NULL;
    return rc;
}

/* Empties the oldest piece of the ring into the body, and returns it in *emptied. */
static odp_status collect(xlsx_package *self, piece **emptied, odp_error *err)
{
    piece *oldest = *emptied = &self->pieces[self->next_piece];
    self->next_piece = (self->next_piece + 1) % self->piece_count;
    if (!oldest->xml.size) return ODP_OK;
    ODP_TRY(odp_worker_pool_wait(self->workers, &oldest->task, err));
    self->body_crc = crc32_combine(self->body_crc, oldest->crc, (z_off_t)oldest->xml.size);
    self->body_bytes += oldest->xml.size;
    oldest->xml.size = 0;
    odp_db_bind(self->keep, ":piece", odp_bytes(ODP_BLOB, oldest->packed.data, oldest->packed.size));
    return check_scratch(odp_db_run(self->keep, err), err);
}

odp_status xlsx_package_add_body(xlsx_package *package, odp_buf *xml, odp_error *err)
{
    piece *next;
    ODP_TRY(collect(package, &next, err));
    ODP_TRY(take_xml(next, xml, err));
    if (next->xml.size) odp_worker_pool_submit(package->workers, &next->task);
    return ODP_OK;
}

static odp_status write_packed(const xlsx_package *self, const void *bytes, size_t size, odp_error *err)
{
    if (odp_signals_stop_requested()) return odp_fail(err, ODP_INTERRUPTED, "interrupted");
    return check_zip(zipWriteInFileInZip(self->zip, bytes, (unsigned)size), err);
}

static odp_status copy_pieces(const xlsx_package *self, sqlite3_stmt *pieces, odp_error *err)
{
    for (;;) {
        bool has_row;
        odp_value packed;
        ODP_TRY(check_scratch(odp_db_step(pieces, &has_row, err), err));
        if (!has_row) return ODP_OK;
        ODP_TRY(odp_db_column(pieces, 0, &packed, err));
        ODP_TRY(write_packed(self, packed.bytes, packed.size, err));
    }
}

static odp_status move_body(xlsx_package *self, odp_error *err)
{
    sqlite3_stmt *pieces;
    ODP_TRY(odp_db_prepare(self->scratch, &pieces, err, "SELECT piece FROM body ORDER BY rowid"));
    odp_status rc = copy_pieces(self, pieces, err);
    sqlite3_finalize(pieces);
    return rc == ODP_OK ? check_scratch(odp_db_exec(self->scratch, err, "DELETE FROM body"), err) : rc;
}

/* In steps, since zlib's lengths have 31 bits on Windows. Shifting a checksum is joining it with one of zero. */
static uLong join_checksums(uLong head_crc, uLong body_crc, uint64_t body_bytes)
{
    for (; body_bytes > INT32_MAX; body_bytes -= INT32_MAX) head_crc = crc32_combine(head_crc, 0, INT32_MAX);
    return crc32_combine(head_crc, body_crc, (z_off_t)body_bytes);
}

odp_status xlsx_package_add(xlsx_package *package, const char *name, odp_buf *head, odp_error *err)
{
    static const unsigned char last_block[] = {3, 0}; /* an empty one */
    static const zip_fileinfo earliest_date = {.tmz_date = {.tm_mday = 1, .tm_year = 1980}};
    piece *first = &package->head;
    piece *emptied;
    for (int i = 0; i < package->piece_count; i++) ODP_TRY(collect(package, &emptied, err));
    ODP_TRY(take_xml(first, head, err));
    ODP_TRY(deflate_piece(first, err));
    ODP_TRY(check_zip(zipOpenNewFileInZip2_64(package->zip, name, &earliest_date, NULL, 0, NULL, 0, NULL, Z_DEFLATED,
                                              LEVEL, /* raw */ 1, /* 4 GB or more */ 0),
                      err));
    ODP_TRY(write_packed(package, first->packed.data, first->packed.size, err));
    ODP_TRY(move_body(package, err));
    ODP_TRY(write_packed(package, last_block, sizeof last_block, err));
    uint64_t bytes = first->xml.size + package->body_bytes;
    uLong crc = join_checksums(first->crc, package->body_crc, package->body_bytes);
    int code = zipCloseFileInZipRaw64(package->zip, bytes, crc);
    package->stamp = odp_hash_word(package->stamp, bytes << 32 | crc);
    first->xml.size = package->body_bytes = package->body_crc = 0;
    return check_zip(code, err);
}

uint64_t *xlsx_package_stamp(xlsx_package *package)
{
    return &package->stamp;
}

static bool read_stamp(const char *path, char stamp[STAMP_BYTES])
{
    FILE *file = odp_file_size(path) > STAMP_BYTES ? fopen(path, "rb") : NULL;
    bool is_read = file && fseek(file, -STAMP_BYTES, SEEK_END) == 0 && fread(stamp, STAMP_BYTES, 1, file) == 1;
    if (file) fclose(file);
    return is_read;
}

bool xlsx_have_same_stamp(const char *path, const char *other_path)
{
    char stamps[2][STAMP_BYTES];
    return read_stamp(path, stamps[0]) && read_stamp(other_path, stamps[1]) &&
           memcmp(stamps[0], stamps[1], STAMP_BYTES) == 0;
}

odp_status xlsx_package_finish(xlsx_package *package, odp_error *err)
{
    char stamp[STAMP_BYTES + 1];
    int code = zipClose(package->zip, sqlite3_snprintf(sizeof stamp, stamp, STAMP_START "%016llx", package->stamp));
    package->zip = NULL;
    return check_zip(code, err);
}

static void free_piece(piece *self)
{
    deflateEnd(&self->deflater);
    odp_buf_free(&self->xml);
    odp_buf_free(&self->packed);
}

void xlsx_package_close(xlsx_package *package)
{
    if (!package) return;
    odp_worker_pool_close(package->workers);
    if (package->zip) zipClose(package->zip, NULL);
    sqlite3_finalize(package->keep);
    sqlite3_close(package->scratch);
    free_piece(&package->head);
    for (int i = 0; i < PIECES; i++) free_piece(&package->pieces[i]);
    odp_free(package);
}
