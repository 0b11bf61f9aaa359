#include "feed/feed.h"

#include "feed/batch.h"
#include "feed/digest.h"
#include "feed/notice.h"
#include "store/history/past.h"
#include "store/tables/projection.h"

static odp_status send_rows(feed_run *run, odp_stream *rows, const char *op, odp_error *err)
{
    feed_records records;
    odp_status rc = feed_records_open(&records, rows, op, run->position.rows, err);
    while (rc == ODP_OK && feed_records_remain(&records)) rc = feed_send_records(run, &records, err);
    feed_records_close(&records);
    odp_stream_close(rows);
    return rc;
}

static odp_status send_load(feed_run *run, const odp_table *table, odp_error *err)
{
    feed_position *at = &run->position;
    odp_stream *rows;
    ODP_TRY(odp_table_require_rows(table, err));
    ODP_TRY(odp_past_open(table, at->step, &rows, err));
    ODP_TRY(send_rows(run, rows, "L", err));
    at->stage = strcmp(at->sends, "load") == 0 ? FEED_FINISHED : FEED_ROWS;
    at->rows = 0;
    return ODP_OK;
}

static odp_status send_notice(feed_run *run, const odp_schema *fields, const odp_schema *known, odp_error *err)
{
    feed_notice notice;
    odp_status rc = feed_notice_open(&notice, fields, known, run->position.sync, err);
    if (rc == ODP_OK) rc = feed_send_notice(run, &notice.stream, err);
    feed_notice_close(&notice);
    return rc;
}

/* Whether a step adds a field under a name that an earlier one had, as when its type changes. */
static odp_status find_reused_name(const odp_table *table, const odp_step *step, const odp_schema *before,
                                   const odp_schema *after, bool *is_reused, odp_error *err)
{
    for (odp_step past = {0}; !*is_reused && past.id < step->id;) {
        ODP_TRY(odp_history_next_step(table, past.id, &past, err));
        if (!past.id) break;
        if (!odp_step_is(&past, ODP_STEP_ARCHIVE)) continue;
        odp_schema earlier = {0};
        odp_status rc = odp_table_read_layout(table, past.layout_before, &earlier, err);
        for (const odp_field *field = after->fields; rc == ODP_OK && field < after->fields + after->count; field++)
            *is_reused |= odp_schema_find_slot(before, field->slot) < 0 && odp_schema_find(&earlier, field->name) >= 0;
        odp_schema_free(&earlier);
        ODP_TRY(rc);
    }
    return ODP_OK;
}

/* The new field starts as NULL, so a row where it stays NULL never changes, and a reader would keep the old value. */
static odp_status send_again_if_stale(feed_run *run, const odp_table *table, const odp_step *step,
                                      const odp_schema *before, const odp_schema *after, odp_error *err)
{
    feed_position *at = &run->position;
    bool is_stale = at->rows || at->batch_name;
    ODP_TRY(find_reused_name(table, step, before, after, &is_stale, err));
    if (!is_stale) return ODP_OK;
    odp_stream *rows;
    at->stage = FEED_ROWS_AGAIN;
    ODP_TRY(odp_past_open(table, step->id, &rows, err));
    return send_rows(run, rows, "U", err);
}

static odp_status send_stages(feed_run *run, const odp_table *table, const odp_step *step, const odp_schema *before,
                              const odp_schema *after, odp_error *err)
{
    feed_position *at = &run->position;
    bool clears = odp_step_is(step, ODP_STEP_CLEAR);
    if (at->stage == FEED_ROWS && (clears || odp_step_is(step, ODP_STEP_CHANGE))) {
        odp_stream *rows;
        ODP_TRY(odp_history_rows(table, step, before, &rows, err));
        ODP_TRY(send_rows(run, rows, clears ? "D" : NULL, err));
    }
    if (step->layout_after == step->layout_before) return ODP_OK;
    if (at->stage == FEED_ROWS && feed_notice_is_due(before, after)) at->stage = FEED_ADDED_FIELDS;
    if (at->stage == FEED_ADDED_FIELDS) ODP_TRY(send_notice(run, after, before, err));
    if (at->stage == FEED_ALL_FIELDS) ODP_TRY(send_notice(run, after, NULL, err));
    return clears || odp_step_is(step, ODP_STEP_CHANGE) ? ODP_OK
                                                        : send_again_if_stale(run, table, step, before, after, err);
}

static odp_status send_step(feed_run *run, const odp_table *table, const odp_step *step, odp_error *err)
{
    feed_position *at = &run->position;
    odp_schema before = {0};
    odp_schema after = {0};
    if (step->sync != at->sync) at->seq = at->part = 0;
    at->sync = step->sync;
    odp_status rc = odp_table_read_layout(table, step->layout_before, &before, err);
    if (rc == ODP_OK && step->layout_after != step->layout_before)
        rc = odp_table_read_layout(table, step->layout_after, &after, err);
    if (rc == ODP_OK) rc = send_stages(run, table, step, &before, &after, err);
    odp_schema_free(&before);
    odp_schema_free(&after);
    ODP_TRY(rc);
    at->step = step->id;
    at->stage = FEED_ROWS;
    at->rows = 0;
    return ODP_OK;
}

static odp_status send_all(feed_run *run, const odp_table *table, odp_error *err)
{
    if (run->position.stage == FEED_LOAD) ODP_TRY(send_load(run, table, err));
    while (run->position.stage != FEED_FINISHED) {
        odp_step step;
        ODP_TRY(odp_history_next_step(table, run->position.step, &step, err));
        if (!step.id) break;
        ODP_TRY(send_step(run, table, &step, err));
    }
    return ODP_OK;
}

/* Rows come through a connection of their own: one with a statement open could not commit beside other jobs. */
static odp_status send_from_snapshot(feed_run *run, odp_error *err)
{
    odp_mirror *reader;
    odp_table *table = NULL;
    const char *path = sqlite3_db_filename(run->mirror->db, "main");
    ODP_TRY(odp_mirror_open(path, ODP_ACCESS_READ, run->mirror->host, &reader, err));
    odp_status rc = odp_table_load(reader->db, "main", run->table->name, &table, err);
    if (rc == ODP_OK) rc = send_all(run, table, err);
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

/* Changes alone go on from a load that was sent elsewhere, so that the two targets leave no gap. */
static odp_status follow_load(feed_run *run, odp_error *err)
{
    feed_position load = {0};
    run->position.stage = FEED_ROWS;
    ODP_TRY(feed_position_of_load(run->table, &load, &run->arena, err));
    if (load.passed && !run->options->restart)
        return odp_fail_hint(err, ODP_DECISION, "send the load to a new target first, or add --restart to begin now",
                             "the changes since the load of feed %lld have been pruned", (long long)load.id);
    if (load.id && !load.passed) run->position.step = load.step;
    return ODP_OK;
}

static odp_status start(feed_run *run, odp_error *err)
{
    feed_position *at = &run->position;
    feed_position old = *at;
    *at = (feed_position){.id = old.id,
                          .table_id = old.table_id,
                          .target = old.target,
                          .kind = old.kind,
                          .sends = old.sends,
                          .stage = FEED_LOAD,
                          .sync = run->table->last_sync};
    /* A command that drops repeats must not take a second load for one. */
    if (!run->target.get && old.sync == at->sync) {
        at->seq = old.seq + (old.batch_name ? old.batch_rows : 0);
        at->part = old.part + (old.batch_name != NULL);
    }
    ODP_TRY(odp_history_step_at(run->table, at->sync, &at->step, err));
    return strcmp(at->sends, "changes") == 0 ? follow_load(run, err) : ODP_OK;
}

static odp_status bring_up_to_date(feed_run *run, odp_error *err)
{
    const feed_position *at = &run->position;
    ODP_TRY(identify(run, err));
    bool is_new = !at->id || run->options->restart;
    if (is_new) ODP_TRY(start(run, err));
    if (at->passed && at->stage != FEED_FINISHED)
        return odp_fail_hint(err, ODP_DECISION,
                             "feed to a new target, or empty this one and add --restart to send all rows again",
                             "prune has removed changes that feed %lld had not sent", (long long)at->id);
    ODP_TRY(feed_check_marker(run, err));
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
