#include "feed/feed.h"

#include <sodium.h>

#include "feed/batch.h"
#include "feed/digest.h"
#include "feed/marker.h"
#include "feed/steps.h"
#include "store/history/erase.h"
#include "store/history/history.h"

/* Rows come through a connection of their own: one with a statement open could not commit beside other jobs. */
static odp_status send_from_snapshot(feed_run *run, odp_error *err)
{
    odp_mirror *reader;
    odp_table *table = NULL;
    const char *path = sqlite3_db_filename(run->mirror->db, "main");
    ODP_TRY(odp_mirror_open(path, ODP_ACCESS_READ, run->mirror->host, &reader, err));
    odp_status rc = odp_table_load(reader->db, "main", run->table->name, &table, err);
    if (rc == ODP_OK) rc = feed_send_steps(run, table, err);
    odp_table_free(table);
    odp_mirror_close(reader);
    return rc;
}

/* The mirror's id salts the hash, so that a list of likely targets does not serve for all mirrors. */
static odp_status identify(feed_run *run, odp_error *err)
{
    odp_names id = {0};
    odp_status rc = odp_names_select(run->mirror->db, &id, err, "SELECT id FROM odp_mirror");
    run->mirror_id = odp_arena_text(&run->arena, id.count ? id.items[0] : "");
    odp_names_free(&id);
    char *digest = odp_arena_alloc(&run->arena, FEED_DIGEST_BYTES);
    ODP_TRY(rc);
    if (!run->mirror_id || !digest) return odp_fail_memory(err);
    const char *pieces[] = {run->mirror_id, run->target.kind, run->target.identity};
    feed_digest_texts(pieces, ODP_COUNT(pieces), digest);
    run->position = (feed_position){
        .table_id = run->table->id, .target = digest, .kind = run->target.kind, .sends = run->options->sends};
    return feed_position_load(run->mirror->db, &run->position, &run->arena, err);
}

static odp_status fail_erased(const feed_position *at, odp_error *err)
{
    return odp_fail_hint(
        err, ODP_DECISION, "feed to a new target, or empty this one and add --restart to send all rows again",
        "feed %lld has sent clear values of fields that are masked now, and pseudonyms would not match them",
        (long long)at->id);
}

/* Changes alone go on from a load that was sent elsewhere, so that the two targets leave no gap. */
static odp_status follow_load(feed_run *run, odp_error *err)
{
    feed_position load = {0};
    run->position.stage = FEED_ROWS;
    ODP_TRY(feed_position_of_load(run->table, &load, &run->arena, err));
    if (load.passed == ODP_PASSED_BY_ERASURE && !run->options->restart) return fail_erased(&load, err);
    if (load.passed && !run->options->restart)
        return odp_fail_hint(err, ODP_DECISION, "send the load to a new target first, or add --restart to begin now",
                             "the changes since the load of feed %lld have been pruned", (long long)load.id);
    if (!load.id || load.passed) return ODP_OK;
    run->position.step = load.step;
    feed_position_raise(&run->position, (feed_numbers){load.sync, load.seq, load.part});
    return ODP_OK;
}

static odp_status start(feed_run *run, odp_error *err)
{
    feed_position *at = &run->position;
    feed_position old = *at;
    bool is_under_way = old.batch_name;
    if (is_under_way && !run->target.get) ODP_TRY(feed_abandon_batch(run, err));
    *at = (feed_position){.id = old.id,
                          .table_id = old.table_id,
                          .target = old.target,
                          .kind = old.kind,
                          .sends = old.sends,
                          .stage = FEED_LOAD};
    /* A command that drops repeats must never get the same numbers for another record. */
    if (!run->target.get) {
        at->claim = old.claim;
        feed_position_raise(
            at, (feed_numbers){old.sync, old.seq + (is_under_way ? old.batch_rows : 0), old.part + is_under_way});
        feed_position_raise(at, run->used);
    }
    ODP_TRY(odp_history_step_at(run->table, run->table->last_sync, &at->step, err));
    if (strcmp(at->sends, "changes") == 0) return follow_load(run, err);
    feed_position_raise(at, (feed_numbers){.sync = run->table->last_sync});
    return ODP_OK;
}

static odp_status bring_up_to_date(feed_run *run, odp_error *err)
{
    const feed_position *at = &run->position;
    ODP_TRY(identify(run, err));
    if (!run->target.get) ODP_TRY(feed_marker_check_command(run, err));
    bool is_new = !at->id || run->options->restart;
    if (is_new) ODP_TRY(start(run, err));
    if (at->passed == ODP_PASSED_BY_ERASURE) return fail_erased(at, err);
    if (at->passed && at->stage != FEED_FINISHED)
        return odp_fail_hint(err, ODP_DECISION,
                             "feed to a new target, or empty this one and add --restart to send all rows again",
                             "prune has removed changes that feed %lld had not sent", (long long)at->id);
    if (run->target.get) ODP_TRY(feed_marker_check_target(run, err));
    odp_step next = {0};
    if (at->stage != FEED_FINISHED) ODP_TRY(odp_history_next_step(run->table, at->step, &next, err));
    if (at->stage == FEED_LOAD || next.id)
        ODP_TRY(send_from_snapshot(run, err));
    else if (!is_new)
        return ODP_OK;
    return feed_save(run, true, err);
}

odp_status feed_send(odp_mirror *mirror, const char *table, const feed_options *options, feed_counts *counts,
                     odp_error *err)
{
    if (sodium_init() < 0) return odp_fail(err, ODP_ERROR, "libsodium cannot start");
    odp_table *found = NULL;
    feed_run run = {.mirror = mirror, .options = options, .counts = counts};
    odp_status rc = feed_target_open(options->target, mirror->host.cancel, &run.target, err);
    if (rc == ODP_OK) rc = odp_table_load(mirror->db, "main", table, &found, err);
    run.table = found;
    if (rc == ODP_OK && found->first_sync) rc = bring_up_to_date(&run, err);
    feed_target_close(&run.target);
    odp_table_free(found);
    odp_arena_free(&run.arena);
    return rc;
}
