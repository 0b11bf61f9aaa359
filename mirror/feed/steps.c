#include "feed/steps.h"

#include "feed/batch.h"
#include "feed/notice.h"
#include "feed/old_keys.h"
#include "feed/old_values.h"
#include "store/history/past.h"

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

static odp_status send_changes(feed_run *run, const feed_step *step, const char *op, odp_error *err)
{
    odp_stream *rows;
    ODP_TRY(odp_history_rows(step->table, &step->step, &step->before, &rows, err));
    return send_rows(run, rows, op, err);
}

static odp_status send_notices(feed_run *run, const feed_step *step, odp_error *err)
{
    feed_position *at = &run->position;
    if (at->stage == FEED_ROWS && feed_notice_is_due(&step->before, &step->after)) at->stage = FEED_ADDED_FIELDS;
    if (at->stage == FEED_ADDED_FIELDS) ODP_TRY(send_notice(run, &step->after, &step->before, err));
    return at->stage == FEED_ALL_FIELDS ? send_notice(run, &step->after, NULL, err) : ODP_OK;
}

static odp_status advise_restart(const feed_run *run, odp_status rc, odp_error *err)
{
    if (rc != ODP_DECISION) return rc;
    return odp_hint(err, "feed to a new target, or empty this one and add --restart to send all rows again%s",
                    strcmp(run->options->sends, "changes") == 0 ? "; first do the same for each --only load" : "");
}

/* The check comes before the first D, so that a feed which must stop leaves its reader a whole table. */
static odp_status send_new_key(feed_run *run, const feed_step *step, odp_error *err)
{
    feed_position *at = &run->position;
    if (at->stage == FEED_ROWS || at->stage == FEED_OLD_KEYS)
        ODP_TRY(advise_restart(run, feed_old_keys_check(step, err), err));
    if (at->stage == FEED_ROWS) {
        ODP_TRY(send_changes(run, step, "D", err));
        at->stage = FEED_OLD_KEYS;
        at->rows = 0;
    }
    if (at->stage == FEED_OLD_KEYS) {
        odp_stream *rows;
        ODP_TRY(feed_old_keys_open(step, &rows, err));
        ODP_TRY(send_rows(run, rows, "D", err));
        at->stage = FEED_ROWS;
    }
    return send_notices(run, step, err);
}

static odp_status send_new_fields(feed_run *run, const feed_step *step, odp_error *err)
{
    feed_position *at = &run->position;
    bool is_stale = at->stage == FEED_ROWS_AGAIN && (at->rows || at->batch_name);
    if (!is_stale)
        ODP_TRY(advise_restart(run, feed_old_values_find(step, run->options->clean_names, &is_stale, err), err));
    ODP_TRY(send_notices(run, step, err));
    if (!is_stale) return ODP_OK;
    odp_stream *rows;
    at->stage = FEED_ROWS_AGAIN;
    ODP_TRY(odp_past_open(step->table, step->step.id, &rows, err));
    return send_rows(run, rows, "U", err);
}

static odp_status send_stages(feed_run *run, feed_step *step, odp_error *err)
{
    ODP_TRY(odp_table_read_layout(step->table, step->step.layout_before, &step->before, err));
    if (odp_step_is(&step->step, ODP_STEP_CHANGE)) return send_changes(run, step, NULL, err);
    ODP_TRY(odp_table_read_layout(step->table, step->step.layout_after, &step->after, err));
    return odp_step_is(&step->step, ODP_STEP_CLEAR) ? send_new_key(run, step, err) : send_new_fields(run, step, err);
}

static odp_status send_step(feed_run *run, const odp_table *table, const odp_step *step, odp_error *err)
{
    feed_position *at = &run->position;
    feed_step sent = {.table = table, .step = *step};
    feed_position_raise(at, (feed_numbers){.sync = step->sync});
    odp_status rc = send_stages(run, &sent, err);
    odp_schema_free(&sent.before);
    odp_schema_free(&sent.after);
    ODP_TRY(rc);
    at->step = step->id;
    at->stage = FEED_ROWS;
    at->rows = 0;
    return ODP_OK;
}

odp_status feed_send_steps(feed_run *run, const odp_table *table, odp_error *err)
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
