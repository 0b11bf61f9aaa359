#include "store/scrub.h"

#include "core/db.h"
#include "core/os/clock.h"

enum { PAUSE_MS = 300 };

/* SQLite itself forgets the samples that ANALYZE took of a table that is rebuilt, but odp_raw is not rebuilt. */
odp_status odp_scrub_order(sqlite3 *db, odp_error *err)
{
    int64_t has_samples;
    ODP_TRY(odp_db_int(db, &has_samples, err, "SELECT 1 FROM sqlite_schema WHERE name = 'sqlite_stat4'"));
    if (has_samples) ODP_TRY(odp_db_exec(db, err, "DELETE FROM sqlite_stat4 WHERE tbl = 'odp_raw'"));
    return odp_db_exec(db, err, "CREATE TABLE IF NOT EXISTS odp_scrub_due (unused)");
}

odp_status odp_scrub_is_due(sqlite3 *db, bool *is_due, odp_error *err)
{
    int64_t found;
    ODP_TRY(odp_db_int(db, &found, err, "SELECT 1 FROM sqlite_schema WHERE name = 'odp_scrub_due'"));
    *is_due = found;
    return ODP_OK;
}

/* Copies the log over the main file's pages, and empties it. */
static odp_status empty_log(const odp_mirror *mirror, int64_t wait_ms, odp_error *err)
{
    int64_t since_ms = odp_clock_steady_ms();
    for (bool has_told = false;; has_told = true) {
        int64_t is_busy;
        ODP_TRY(odp_db_int(mirror->db, &is_busy, err, "PRAGMA main.wal_checkpoint(TRUNCATE)"));
        if (!is_busy) return ODP_OK;
        if (odp_clock_steady_ms() - since_ms >= wait_ms)
            return odp_fail_hint(err, ODP_LATER, "end that program's query or transaction, or close it, and try again",
                                 "another program has kept a read open");
        if (!has_told && mirror->host.notice)
            mirror->host.notice(mirror->host.notice_context,
                                "waiting for another program to finish reading the values that are to be erased");
        ODP_TRY(odp_clock_wait(PAUSE_MS, &mirror->host.cancel, err));
    }
}

odp_status odp_scrub(odp_mirror *mirror, int64_t wait_ms, odp_error *err)
{
    bool is_due;
    ODP_TRY(odp_scrub_is_due(mirror->db, &is_due, err));
    if (!is_due) return ODP_OK;
    /* First too, or each try that a reader holds up would add another copy of the mirror to the log. */
    ODP_TRY(empty_log(mirror, wait_ms, err));
    ODP_TRY(odp_mirror_vacuum(mirror, err));
    ODP_TRY(empty_log(mirror, wait_ms, err));
    ODP_TRY(odp_mirror_begin(mirror, true, err));
    return odp_mirror_end(mirror, odp_db_exec(mirror->db, err, "DROP TABLE IF EXISTS odp_scrub_due"), err);
}
