#include "feed/position.h"

#include "sql.h"
#include "store/checksum.h"
#include "store/record.h"

#define MEMBER(name, kind) ODP_MEMBER(feed_position, name, kind)
static const odp_member members[] = {MEMBER(id, INT),
                                     MEMBER(table_id, INT),
                                     MEMBER(target, TEXT),
                                     MEMBER(kind, TEXT),
                                     MEMBER(sends, TEXT),
                                     MEMBER(step, INT),
                                     MEMBER(stage, INT),
                                     MEMBER(rows, INT),
                                     MEMBER(sync, INT),
                                     MEMBER(seq, INT),
                                     MEMBER(part, INT),
                                     MEMBER(passed, INT),
                                     MEMBER(claim, TEXT_OR_NULL),
                                     MEMBER(sent_at, TEXT_OR_NULL),
                                     MEMBER(batch_name, TEXT_OR_NULL),
                                     MEMBER(batch_claim, TEXT_OR_NULL),
                                     MEMBER(batch_format, TEXT_OR_NULL),
                                     MEMBER(batch_rows, INT),
                                     MEMBER(batch_compression, INT),
                                     MEMBER(batch_clean_names, INT),
                                     MEMBER(batch_keyed, INT),
                                     {0}};

static odp_status read_first(sqlite3_stmt *find, feed_position *position, odp_arena *arena, odp_error *err)
{
    bool found;
    odp_status rc = odp_db_step(find, &found, err);
    if (rc == ODP_OK && found) rc = odp_record_read(find, members, position, arena, err);
    sqlite3_finalize(find);
    return rc;
}

odp_status feed_position_load(sqlite3 *db, feed_position *position, odp_arena *arena, odp_error *err)
{
    sqlite3_stmt *find;
    ODP_TRY(odp_db_prepare(db, &find, err, "SELECT * FROM odp_feeds WHERE (table_id, target, sends) = (%lld, %Q, %Q)",
                           (long long)position->table_id, position->target, position->sends));
    return read_first(find, position, arena, err);
}

odp_status feed_position_of_load(const odp_table *table, feed_position *position, odp_arena *arena, odp_error *err)
{
    sqlite3_stmt *find;
    ODP_TRY(odp_db_prepare(table->db, &find, err,
                           "SELECT * FROM odp_feeds WHERE table_id = %lld AND sends = 'load' ORDER BY passed, step",
                           (long long)table->id));
    return read_first(find, position, arena, err);
}

void feed_position_raise(feed_position *position, feed_numbers used)
{
    if (used.sync < position->sync) return;
    if (used.sync > position->sync) position->seq = position->part = 0;
    position->sync = used.sync;
    if (used.seq > position->seq) position->seq = used.seq;
    if (used.part > position->part) position->part = used.part;
}

odp_status feed_history_is_pruned(const odp_table *table, bool *is_pruned, odp_error *err)
{
    int64_t pruned_before;
    ODP_TRY(odp_db_int(table->db, &pruned_before, err, "SELECT pruned_before FROM odp_mirror"));
    *is_pruned = pruned_before > table->first_sync;
    return ODP_OK;
}

odp_status feed_position_save(sqlite3 *db, feed_position *position, odp_error *err)
{
    ODP_TRY(odp_record_run(db, odp_sql_feed_save, members, position, err));
    position->id = sqlite3_last_insert_rowid(db);
    return ODP_OK;
}

odp_status feed_position_forget(sqlite3 *db, int64_t id, odp_error *err)
{
    ODP_TRY(odp_db_exec(db, err, "DELETE FROM odp_feeds WHERE id = %lld", (long long)id));
    if (sqlite3_changes(db)) return ODP_OK;
    return odp_fail_hint(err, ODP_USAGE, "--list shows their numbers", "there is no feed %lld", (long long)id);
}

#define NEEDS_PRUNED_STEP \
    "EXISTS (SELECT 1 FROM odp_steps AS s WHERE s.table_id = f.table_id AND s.id > f.step AND s.sync <= %lld)"

odp_status feed_positions_pass(sqlite3 *db, int64_t sync, bool may_pass, odp_error *err)
{
    odp_names held = {0};
    odp_status rc =
        odp_names_select(db, &held, err,
                         "SELECT f.id, t.name FROM odp_feeds AS f JOIN odp_tables AS t ON t.id = f.table_id "
                         "WHERE NOT passed AND stage <> %d AND " NEEDS_PRUNED_STEP,
                         FEED_FINISHED, (long long)sync);
    if (rc == ODP_OK && held.count && !may_pass) {
        rc = odp_fail(err, ODP_DECISION, "this would prune changes to %s that feed %s has not sent yet", held.items[1],
                      held.items[0]);
        odp_hint(err, "run that feed first, drop it with feed --forget %s, or add --past-feeds", held.items[0]);
    }
    odp_names_free(&held);
    ODP_TRY(rc);
    return odp_checksum_write(db, err,
                              "UPDATE odp_feeds AS f SET passed = 1 WHERE NOT passed AND " NEEDS_PRUNED_STEP
                              " RETURNING 'odp_feeds', *",
                              (long long)sync);
}
