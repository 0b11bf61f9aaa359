#include "store/sharing.h"

#include "core/os/clock.h"
#include "core/units.h"
#include "store/handover.h"
#include "store/names.h"
#include "store/waiting.h"

enum {
    BUSY_WAIT_MS = 5000,
    POLL_MS = 10,
    WRITER_TRY_MS = 100, /* new readers are held back during a try, so that a stream of them cannot starve a writer */
    WRITER_PAUSE_MS = 300,
    QUIET_WAIT_MS = 1000,
    READER_MARKS = 32,
};

int odp_sharing_wait_while_busy(void *context, int earlier_calls)
{
    odp_mirror *mirror = context;
    odp_error ignored;
    bool waits_for_peer = !mirror->is_writing && mirror->owner->writers > 0;
    if (earlier_calls == 0 || waits_for_peer) mirror->busy_since_ms = odp_clock_steady_ms();
    if (mirror->is_guest && earlier_calls == QUIET_WAIT_MS / POLL_MS && mirror->host.notice)
        mirror->host.notice(mirror->host.notice_context, "waiting for another odp-mirror to store what it has read");
    if (odp_clock_steady_ms() - mirror->busy_since_ms > (mirror->is_guest ? mirror->host.wait_ms : BUSY_WAIT_MS))
        return 0;
    return odp_clock_wait(POLL_MS, &mirror->host.cancel, &ignored) == ODP_OK;
}

static int64_t size_beside(const odp_mirror *mirror, const char *ending)
{
    char *path = sqlite3_mprintf("%s%s", mirror->file, ending);
    int64_t size = path ? odp_file_size(path) : INT64_MAX;
    sqlite3_free(path);
    return size;
}

/* After a read in WAL mode the connection keeps a lock, so nobody can leave that mode under it. */
static odp_status read_mode(sqlite3 *db, bool *is_wal, odp_error *err)
{
    odp_names found = {0};
    odp_status rc = odp_names_select(db, &found, err, "PRAGMA schema_version; PRAGMA main.journal_mode");
    *is_wal = rc == ODP_OK && found.count == 2 && strcmp(found.items[1], "wal") == 0;
    odp_names_free(&found);
    return rc;
}

/* ODP_LATER if another connection is in the way. */
static odp_status try_to_enter(odp_mirror *mirror, odp_error *err)
{
    bool is_wal;
    ODP_TRY(read_mode(mirror->db, &is_wal, err));
    if (is_wal) return ODP_OK;
    sqlite3_busy_timeout(mirror->db, WRITER_TRY_MS);
    odp_status rc = odp_db_exec(mirror->db, err, "PRAGMA main.journal_mode = WAL");
    sqlite3_busy_handler(mirror->db, odp_sharing_wait_while_busy, mirror);
    ODP_TRY(rc);
    ODP_TRY(read_mode(mirror->db, &is_wal, err));
    return is_wal ? ODP_OK : odp_db_fail(NULL, SQLITE_BUSY, err);
}

static char *name_mark(const odp_mirror *mirror, int number)
{
    return sqlite3_mprintf("%s-reader%d", mirror->file, number);
}

/* Takes away the marks of readers that were killed. */
static bool has_marked_reader(const odp_mirror *mirror)
{
    bool is_held = false;
    for (int i = 1; i <= READER_MARKS && !is_held; i++) {
        odp_error ignored;
        odp_lock *mark = NULL;
        char *path = name_mark(mirror, i);
        is_held = path && odp_file_size(path) >= 0 && odp_lock_try(path, &mark, &ignored) == ODP_OK && !mark;
        odp_lock_release(mark);
        sqlite3_free(path);
    }
    return is_held;
}

odp_lock *odp_sharing_mark_reader(const odp_mirror *mirror)
{
    odp_error ignored;
    odp_lock *mark = NULL;
    for (int i = 1; i <= READER_MARKS && !mark; i++) {
        char *path = name_mark(mirror, i);
        if (path) odp_lock_try(path, &mark, &ignored);
        sqlite3_free(path);
    }
    return mark;
}

bool odp_sharing_has_writer(const odp_mirror *mirror)
{
    return size_beside(mirror, "-lock") >= 0;
}

static void tell_of_wait(const odp_mirror *mirror, bool is_ours)
{
    char limit[ODP_DURATION_TEXT_BYTES];
    char text[200];
    if (mirror->host.is_sync) odp_waiting_note(mirror->path); /* first, so that status agrees with the message */
    sqlite3_snprintf(sizeof text, text, "waiting up to %s for another program to finish reading the file",
                     odp_duration_format(mirror->host.wait_ms, limit));
    if (mirror->host.notice)
        mirror->host.notice(mirror->host.notice_context,
                            is_ours ? "waiting for another odp-mirror that is reading the file" : text);
}

odp_status odp_sharing_admit_writer(odp_mirror *mirror, odp_error *err)
{
    int64_t since_ms = odp_clock_steady_ms();
    bool was_ours = false;
    bool has_told[2] = {false, false};
    for (;;) {
        odp_status rc = try_to_enter(mirror, err);
        mirror->is_in_wal = rc == ODP_OK;
        if (rc != ODP_LATER) return rc;
        bool is_ours = has_marked_reader(mirror);
        if (is_ours != was_ours) since_ms = odp_clock_steady_ms();
        was_ours = is_ours;
        int64_t waited_ms = odp_clock_steady_ms() - since_ms;
        if (waited_ms >= QUIET_WAIT_MS) {
            if (!has_told[is_ours]) tell_of_wait(mirror, is_ours);
            has_told[is_ours] = true;
            if (!is_ours && waited_ms >= mirror->host.wait_ms)
                return odp_fail_hint(err, ODP_LATER,
                                     "end that program's query or transaction, or close it, and try again",
                                     "the file is in use: another program has kept a read open");
        }
        ODP_TRY(odp_clock_wait(WRITER_PAUSE_MS, &mirror->host.cancel, err));
    }
}

odp_status odp_sharing_admit_reader(odp_mirror *mirror, odp_error *err)
{
    ODP_TRY(read_mode(mirror->db, &mirror->is_in_wal, err));
    return mirror->is_in_wal ? ODP_OK : odp_handover_start(mirror, &mirror->handover, err);
}

void odp_sharing_leave(odp_mirror *mirror)
{
    odp_handover_stop(mirror->handover);
    if (!mirror->is_in_wal || mirror->owner != mirror) return;
    /* A reader leaves it to a writer that is still at work. */
    if (!mirror->lock && (odp_sharing_has_writer(mirror) || !odp_file_is_writable(mirror->file))) return;
    sqlite3_busy_handler(mirror->db, NULL, NULL);
    if (!mirror->lock) sqlite3_exec(mirror->db, "ROLLBACK; PRAGMA query_only = OFF", NULL, NULL, NULL);
    sqlite3_exec(mirror->db, "PRAGMA main.wal_checkpoint(TRUNCATE)", NULL, NULL, NULL);
    /* This fails while another connection is attached, which is no error: the last to close checkpoints. */
    sqlite3_exec(mirror->db, "PRAGMA main.journal_mode = DELETE", NULL, NULL, NULL);
}

odp_status odp_sharing_allow_immutable(const odp_mirror *mirror, odp_error *err)
{
    int code = sqlite3_errcode(mirror->db);
    if ((code != SQLITE_READONLY && code != SQLITE_CANTOPEN) || odp_file_is_writable(mirror->path)) return err->status;
    const char *log = size_beside(mirror, "-wal") > 0       ? "-wal"
                      : size_beside(mirror, "-journal") > 0 ? "-journal"
                                                            : NULL;
    if (!log) return ODP_OK;
    return odp_fail_hint(err, ODP_ERROR, "copy both files to a folder that you can write to",
                         "part of the mirror is in its %s file, which cannot be taken in without writing", log);
}
