#include "store/mirror.h"

#include "core/os/clock.h"
#include "sql.h"

enum { BUSY_WAIT_MS = 5000, BUSY_POLL_MS = 10, STEPS_BETWEEN_CANCEL_CHECKS = 20000 };

static int is_cancelled(void *context)
{
    const odp_cancel *cancel = &((odp_mirror *)context)->host.cancel;
    return cancel->requested && cancel->requested(cancel->context);
}

static int wait_while_busy(void *context, int earlier_calls)
{
    odp_mirror *mirror = context;
    odp_error ignored;
    bool waits_for_peer = !mirror->is_writing && mirror->owner->writers > 0;
    if (earlier_calls == 0 || waits_for_peer) mirror->busy_since_ms = odp_clock_steady_ms();
    if (odp_clock_steady_ms() - mirror->busy_since_ms > BUSY_WAIT_MS) return 0;
    return odp_clock_wait(BUSY_POLL_MS, &mirror->host.cancel, &ignored) == ODP_OK;
}

static odp_status not_a_mirror(odp_error *err)
{
    return odp_fail_remedy(err, ODP_ERROR, ODP_REMEDY_NAME_A_MIRROR, "this file is not a mirror");
}

odp_status odp_mirror_check_format(sqlite3 *db, const char *database, odp_error *err)
{
    int64_t application;
    int64_t format;
    odp_status rc = odp_db_int(db, &application, err, "PRAGMA \"%w\".application_id", database);
    if (rc != ODP_OK) return sqlite3_errcode(db) == SQLITE_NOTADB ? not_a_mirror(err) : rc;
    ODP_TRY(odp_db_int(db, &format, err, "PRAGMA \"%w\".user_version", database));
    if (application != ODP_APPLICATION_ID || format < 1) return not_a_mirror(err);
    if (format > ODP_FORMAT)
        return odp_fail_hint(err, ODP_ERROR, "install a newer odp-mirror",
                             "this mirror has format %d, which is newer than format %d of odp-mirror " ODP_VERSION,
                             (int)format, ODP_FORMAT);
    return ODP_OK;
}

/* Readers ask for write access too, which SQLite drops where it must: they may have to recover from a crash. */
static odp_status connect(odp_mirror *mirror, odp_error *err)
{
    /* With "./" in front, a name like ":memory:" or "file:x" is a plain file name. */
    bool special = mirror->path[0] == ':' || strncmp(mirror->path, "file:", 5) == 0;
    char *path = sqlite3_mprintf("%s%s", special ? "./" : "", mirror->path);
    int code =
        path ? sqlite3_open_v2(path, &mirror->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) : SQLITE_NOMEM;
    sqlite3_free(path);
    if (code == SQLITE_OK) code = mirror->host.register_sql(mirror->db);
    if (code != SQLITE_OK) return odp_db_fail(mirror->db, code, err);
    sqlite3_db_config(mirror->db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(mirror->db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(mirror->db, SQLITE_DBCONFIG_DQS_DDL, 0, NULL);
    sqlite3_busy_handler(mirror->db, wait_while_busy, mirror);
    sqlite3_progress_handler(mirror->db, STEPS_BETWEEN_CANCEL_CHECKS, is_cancelled, mirror);
    return ODP_OK;
}

static odp_status take_lock(odp_mirror *mirror, odp_error *err)
{
    if (sqlite3_db_readonly(mirror->db, "main") == 1)
        return odp_fail_hint(err, ODP_ERROR, "make it writable, or work on a copy", "the file is read-only");
    char *path = sqlite3_mprintf("%s-lock", sqlite3_db_filename(mirror->db, "main"));
    odp_status rc = path ? odp_lock_try(path, &mirror->lock, err) : odp_fail_memory(err);
    sqlite3_free(path);
    if (rc == ODP_OK && !mirror->lock)
        return odp_fail_hint(err, ODP_LATER, "try again when that one has ended",
                             "another odp-mirror is writing to it");
    return rc;
}

static odp_status create_schema(odp_mirror *mirror, odp_error *err)
{
    /* auto_vacuum only takes hold before the first table. */
    odp_status rc = odp_db_exec(mirror->db, err,
                                "PRAGMA auto_vacuum = INCREMENTAL; BEGIN IMMEDIATE; %s %s"
                                "PRAGMA application_id = %d; %s",
                                odp_sql_schema, odp_sql_stage_schema, ODP_APPLICATION_ID, odp_sql_migrate_to_2);
    return odp_mirror_end(mirror, rc, err);
}

static odp_status migrate(odp_mirror *mirror, odp_error *err)
{
    int64_t format;
    ODP_TRY(odp_db_int(mirror->db, &format, err, "PRAGMA user_version"));
    if (format == ODP_FORMAT) return ODP_OK;
    ODP_TRY(odp_mirror_begin(mirror, true, err));
    return odp_mirror_end(mirror, odp_db_exec(mirror->db, err, "%s", odp_sql_migrate_to_2), err);
}

static odp_status prepare_to_write(odp_mirror *mirror, odp_error *err)
{
    return odp_db_exec(mirror->db, err,
                       "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 4194304; PRAGMA secure_delete = FAST");
}

static odp_status start_writing(odp_mirror *mirror, bool may_create, odp_error *err)
{
    /* Asking SQLite rolls back a first transaction that was cut off, which leaves a database with nothing in it. */
    int64_t objects;
    bool is_new = may_create && odp_db_int(mirror->db, &objects, err, "SELECT count(*) FROM sqlite_schema") == ODP_OK &&
                  objects == 0 && odp_file_size(mirror->path) != 1; /* SQLite takes any one byte for an empty file */
    if (!is_new) ODP_TRY(odp_mirror_check_format(mirror->db, "main", err));
    ODP_TRY(take_lock(mirror, err));
    if (is_new) ODP_TRY(create_schema(mirror, err));
    ODP_TRY(prepare_to_write(mirror, err));
    return migrate(mirror, err);
}

static odp_status start_reading(odp_mirror *mirror, odp_error *err)
{
    ODP_TRY(odp_mirror_check_format(mirror->db, "main", err));
    return odp_db_exec(mirror->db, err, "PRAGMA query_only = ON; BEGIN; SELECT id FROM odp_mirror");
}

odp_status odp_mirror_open(const char *path, odp_access access, odp_mirror_host host, odp_mirror **mirror,
                           odp_error *err)
{
    *mirror = NULL;
    if (access == ODP_ACCESS_CREATE) ODP_TRY(odp_file_create_private(path, err));
    if (odp_file_size(path) < 0)
        return odp_fail_remedy(err, ODP_ERROR, ODP_REMEDY_CREATE_MIRROR, "there is no file %s", path);
    odp_mirror *opened = odp_alloc(sizeof *opened);
    if (!opened) return odp_fail_memory(err);
    opened->path = path;
    opened->host = host;
    opened->owner = opened;
    odp_status rc = connect(opened, err);
    if (rc == ODP_OK)
        rc = access == ODP_ACCESS_READ ? start_reading(opened, err)
                                       : start_writing(opened, access == ODP_ACCESS_CREATE, err);
    if (rc == ODP_OK) {
        *mirror = opened;
        return ODP_OK;
    }
    odp_mirror_close(opened);
    odp_context(err, "%s", path);
    return rc;
}

odp_status odp_mirror_join(odp_mirror *owner, odp_cancel cancel, odp_mirror **peer, odp_error *err)
{
    if (!(*peer = odp_alloc(sizeof **peer))) return odp_fail_memory(err);
    **peer = (odp_mirror){.path = owner->path, .host = owner->host, .owner = owner};
    (*peer)->host.cancel = cancel;
    odp_status rc = connect(*peer, err);
    if (rc == ODP_OK) rc = prepare_to_write(*peer, err);
    if (rc == ODP_OK) return ODP_OK;
    odp_mirror_close(*peer);
    *peer = NULL;
    odp_context(err, "%s", owner->path);
    return rc;
}

void odp_mirror_close(odp_mirror *mirror)
{
    if (!mirror) return;
    if (mirror->lock) {
        /* Leaving WAL fails while a reader is attached, which is no error: the last to close checkpoints. */
        sqlite3_busy_handler(mirror->db, NULL, NULL);
        sqlite3_exec(mirror->db, "PRAGMA wal_checkpoint(TRUNCATE)", NULL, NULL, NULL);
        sqlite3_exec(mirror->db, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL);
    }
    sqlite3_close(mirror->db);
    odp_lock_release(mirror->lock);
    odp_free(mirror);
}

odp_status odp_mirror_begin(odp_mirror *mirror, bool durable, odp_error *err)
{
    /* Defensive mode would keep us out of our own shadow tables. */
    sqlite3_db_config(mirror->db, SQLITE_DBCONFIG_DEFENSIVE, 0, NULL);
    odp_status rc =
        odp_db_exec(mirror->db, err, "PRAGMA synchronous = %s; BEGIN IMMEDIATE", durable ? "FULL" : "NORMAL");
    /* A wait that was cancelled ends like one that took too long. */
    if (rc == ODP_LATER && is_cancelled(mirror)) rc = odp_cancel_check(&mirror->host.cancel, err);
    if (rc != ODP_OK) return odp_mirror_end(mirror, rc, err);
    mirror->is_writing = true;
    mirror->owner->writers++;
    return ODP_OK;
}

odp_status odp_mirror_end(odp_mirror *mirror, odp_status rc, odp_error *err)
{
    if (rc == ODP_OK) rc = odp_db_exec(mirror->db, err, "COMMIT");
    if (!sqlite3_get_autocommit(mirror->db)) sqlite3_exec(mirror->db, "ROLLBACK", NULL, NULL, NULL);
    if (mirror->is_writing) mirror->owner->writers--;
    mirror->is_writing = false;
    sqlite3_db_config(mirror->db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    return rc;
}

void odp_mirror_shrink(odp_mirror *mirror)
{
    odp_error ignored;
    int64_t free_pages;
    if (odp_db_int(mirror->db, &free_pages, &ignored, "PRAGMA freelist_count") != ODP_OK || free_pages == 0) return;
    if (odp_mirror_begin(mirror, false, &ignored) == ODP_OK)
        odp_mirror_end(mirror, odp_db_exec(mirror->db, &ignored, "PRAGMA incremental_vacuum"), &ignored);
}

odp_status odp_mirror_last_sync(sqlite3 *db, const char *database, int64_t *sync, odp_error *err)
{
    return odp_db_int(db, sync, err, "SELECT max(sync) FROM \"%w\".odp_syncs", database);
}
