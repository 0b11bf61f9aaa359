#include "store/handover.h"

#include "core/os/clock.h"
#include "core/os/thread.h"
#include "store/sharing.h"

enum {
    POLL_MS = 50,
    COPIED_BYTES_PER_MS = 500000,
    PIECE_BYTES = 65536,   /* the most that SQLite writes at once */
    LOCKS_AT = 0x40000000, /* bytes that hold no data, and that Windows does not let us read */
    LOCK_BYTES = 512,
};

struct odp_handover {
    sqlite3_io_methods methods; /* which the file has meanwhile. First, so that they lead back here. */
    const sqlite3_io_methods *own_methods;
    sqlite3_file *file;
    sqlite3_vfs *vfs;
    sqlite3_int64 size;
    const odp_mirror *reader;
    odp_thread *thread;

    odp_monitor *monitor; /* for the file, and for these: */
    sqlite3_file *copy;   /* once it is whole and in use */
    bool has_ended;       /* the transaction, or the watch */
};

static int read_bytes(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset)
{
    odp_handover *self = (odp_handover *)file->pMethods;
    odp_monitor_enter(self->monitor);
    int code = self->copy ? self->copy->pMethods->xRead(self->copy, bytes, size, offset)
                          : self->own_methods->xRead(file, bytes, size, offset);
    odp_monitor_leave(self->monitor);
    return code;
}

/* An error can end the transaction. A new one would mix the file's log with the copy's pages. */
static int lock(sqlite3_file *file, int level)
{
    odp_handover *self = (odp_handover *)file->pMethods;
    odp_monitor_enter(self->monitor);
    int code = self->copy ? SQLITE_IOERR_LOCK : self->own_methods->xLock(file, level);
    odp_monitor_leave(self->monitor);
    return code;
}

static int unlock(sqlite3_file *file, int level)
{
    odp_handover *self = (odp_handover *)file->pMethods;
    odp_monitor_enter(self->monitor);
    self->has_ended |= level == SQLITE_LOCK_NONE;
    int code = self->own_methods->xUnlock(file, level);
    odp_monitor_leave(self->monitor);
    return code;
}

/* False once there is nothing left to hand over. */
static bool pause_ms(odp_handover *self, int64_t ms)
{
    int64_t end_ms = odp_clock_steady_ms() + ms;
    odp_monitor_enter(self->monitor);
    while (!self->has_ended && odp_clock_steady_ms() < end_ms) odp_monitor_wait(self->monitor, POLL_MS);
    bool goes_on = !self->has_ended;
    odp_monitor_leave(self->monitor);
    return goes_on;
}

static void close_copy(sqlite3_file *copy)
{
    if (copy && copy->pMethods) copy->pMethods->xClose(copy);
    odp_free(copy);
}

static bool fill_copy(odp_handover *self, sqlite3_file *copy)
{
    char *piece = odp_alloc(PIECE_BYTES);
    int code = piece ? SQLITE_OK : SQLITE_NOMEM;
    for (sqlite3_int64 start = 0; code == SQLITE_OK && start < self->size; start += PIECE_BYTES) {
        sqlite3_int64 at = start == LOCKS_AT ? start + LOCK_BYTES : start;
        int size = (int)((self->size - start < PIECE_BYTES ? self->size : start + PIECE_BYTES) - at);
        odp_monitor_enter(self->monitor);
        code = self->has_ended ? SQLITE_ABORT : self->own_methods->xRead(self->file, piece, size, at);
        odp_monitor_leave(self->monitor);
        if (code == SQLITE_OK) code = copy->pMethods->xWrite(copy, piece, size, at);
    }
    odp_free(piece);
    return code == SQLITE_OK;
}

static bool hand_over(odp_handover *self)
{
    int flags = SQLITE_OPEN_TEMP_DB | SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_EXCLUSIVE |
                SQLITE_OPEN_DELETEONCLOSE;
    sqlite3_file *copy = odp_alloc((size_t)self->vfs->szOsFile);
    bool is_copied =
        copy && self->vfs->xOpen(self->vfs, NULL, copy, flags, &flags) == SQLITE_OK && fill_copy(self, copy);
    odp_monitor_enter(self->monitor);
    is_copied &= !self->has_ended;
    if (is_copied) {
        self->copy = copy;
        self->own_methods->xUnlock(self->file, SQLITE_LOCK_NONE);
    }
    odp_monitor_leave(self->monitor);
    if (!is_copied) close_copy(copy);
    return is_copied;
}

static void watch(void *context)
{
    odp_handover *self = context;
    do {
        if (!pause_ms(self, POLL_MS)) return;
    } while (!odp_sharing_has_writer(self->reader));
    odp_lock *mark = odp_sharing_mark_reader(self->reader);
    /* Most readers end sooner than a copy would. With no room for one, the writer waits for as long as it takes. */
    if (pause_ms(self, self->size / COPIED_BYTES_PER_MS) && !hand_over(self))
        while (pause_ms(self, POLL_MS)) continue;
    odp_lock_release(mark);
}

odp_status odp_handover_start(odp_mirror *reader, odp_handover **handover, odp_error *err)
{
    sqlite3_file *file;
    sqlite3_vfs *vfs;
    sqlite3_int64 size;
    *handover = NULL;
    sqlite3_file_control(reader->db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    sqlite3_file_control(reader->db, "main", SQLITE_FCNTL_VFS_POINTER, &vfs);
    int code = file->pMethods->xFileSize(file, &size);
    if (code != SQLITE_OK) return odp_db_fail(NULL, code, err);
    odp_handover *self = odp_alloc(sizeof *self);
    if (!self) return odp_fail_memory(err);
    *self = (odp_handover){*file->pMethods, file->pMethods, file, vfs, size, reader, .monitor = odp_monitor_new()};
    self->methods.iVersion = 2; /* so that no page is mapped into memory, past xRead */
    self->methods.xRead = read_bytes;
    self->methods.xLock = lock;
    self->methods.xUnlock = unlock;
    file->pMethods = &self->methods;
    odp_status rc = self->monitor ? odp_thread_start(watch, self, &self->thread, err) : odp_fail_memory(err);
    if (rc == ODP_OK)
        *handover = self;
    else
        odp_handover_stop(self);
    return rc;
}

void odp_handover_stop(odp_handover *handover)
{
    if (!handover) return;
    if (handover->thread) {
        odp_monitor_enter(handover->monitor);
        handover->has_ended = true;
        odp_monitor_wake_all(handover->monitor);
        odp_monitor_leave(handover->monitor);
        odp_thread_join(handover->thread);
    }
    handover->file->pMethods = handover->own_methods;
    close_copy(handover->copy);
    odp_monitor_free(handover->monitor);
    odp_free(handover);
}
