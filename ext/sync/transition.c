#include "sync/transition.h"

#include "store/tables/reader.h"
#include "sync/amounts/restate.h"
#include "sync/amounts/review.h"
#include "sync/apply/restage.h"
#include "sync/personal/hide.h"

odp_status odp_fail_unfit(const char *why, odp_error *err)
{
    return odp_fail_remedy(err, ODP_DECISION, ODP_REMEDY_RELOAD,
                           "a reload is needed, as the stored rows no longer fit: %s", why);
}

odp_status odp_transition_settle_amounts(odp_job *job, odp_error *err)
{
    odp_amount_terms *terms = &job->plan->contract.amounts;
    ODP_TRY(odp_amount_terms_settle(terms, odp_form_from_name(job->settings.amounts), err));
    const char *obstacle = odp_amount_terms_obstacle(&job->stored_amounts, terms, job->plan->filters_amounts);
    return obstacle ? odp_fail_unfit(obstacle, err) : ODP_OK;
}

odp_status odp_transition_check(odp_job *job, odp_error *err)
{
    const char *record_mode = job->plan->contract.record_mode;
    odp_buf *obstacles = &job->comparison.obstacles;
    int64_t is_marked = 0;
    bool has_amounts = false;
    if (obstacles->size) return odp_fail_unfit(odp_buf_text(obstacles), err);
    if (job->comparison.checks_amounts) ODP_TRY(odp_amounts_find_stored(job, &has_amounts, err));
    if (has_amounts)
        return odp_fail_unfit("SAP declares another currency field or scale for amounts that were stored as sent", err);
    if (job->comparison.checks_marks)
        ODP_TRY(odp_db_int(job->table->db, &is_marked, err, "SELECT 1 FROM \"%w\" WHERE \"%w\" NOT IN ('', 'N')",
                           job->table->name, record_mode));
    if (!is_marked) return ODP_OK;
    return odp_fail_remedy(err, ODP_DECISION, ODP_REMEDY_RELOAD,
                           "a reload is needed: the record mode %s marks some of the stored rows", record_mode);
}

/* The stored rows go through the apply path once more, as if they were a load under the new key. */
static odp_status rekey(odp_job *job, odp_error *err)
{
    odp_sorter *sorter = NULL;
    odp_stream *rows = NULL;
    odp_status rc = odp_sorter_open(job->table->db, job->table->id, &job->plan->contract.schema, &sorter, err);
    if (rc == ODP_OK) rc = odp_sorter_rewind(sorter, 0, err);
    if (rc == ODP_OK) rc = odp_reader_open(job->table, &rows, err);
    if (rc == ODP_OK) rc = odp_restage(job->plan, rows, sorter, NULL, err);
    odp_stream_close(rows);
    if (rc == ODP_OK) rc = odp_job_apply(job, (odp_application){.how = ODP_FOLD_LOAD}, sorter, err);
    odp_sorter_close(sorter);
    return rc;
}

static odp_status read_snapshot(odp_job *job, odp_extraction *snapshot, odp_error *err)
{
    ODP_TRY(odp_job_extract(job, ODP_READ_SNAPSHOT, snapshot, err));
    snapshot->classifier.ignores_load_filter = true;
    ODP_TRY(odp_extraction_read_snapshot(snapshot, err));
    if (snapshot->received || !job->table->rows || job->options->allow_empty) return ODP_OK;
    return odp_fail_remedy(err, ODP_DECISION, ODP_REMEDY_ALLOW_EMPTY, "SAP sent no rows to fill the new fields from");
}

static odp_status change_rows(odp_job *job, odp_extraction *snapshot, const odp_amount_rule *staged, odp_error *err)
{
    odp_contract *contract = &job->plan->contract;
    ODP_TRY(odp_hide_in_table(job, err));
    ODP_TRY(odp_restate_table(job, &contract->amounts, err));
    odp_amounts_widen_like(&contract->schema, &job->table->schema);
    if (job->comparison.rekeys) return rekey(job, err);
    if (snapshot->sorter && odp_extraction_is_behind(snapshot, staged))
        ODP_TRY(odp_restate_staged(snapshot, staged, err));
    return odp_job_apply(job, (odp_application){.how = ODP_FOLD_FILL}, snapshot->sorter, err);
}

odp_status odp_transition(odp_job *job, odp_error *err)
{
    odp_extraction snapshot = {0};
    odp_status rc = job->comparison.fills ? read_snapshot(job, &snapshot, err) : ODP_OK;
    odp_amount_rule staged = job->plan->contract.amounts.rule;
    if (rc == ODP_OK) rc = odp_transition_settle_amounts(job, err);
    if (rc == ODP_OK) rc = odp_mirror_begin(job->mirror, true, err);
    bool has_begun = rc == ODP_OK;
    if (has_begun) rc = change_rows(job, &snapshot, &staged, err);
    odp_extraction_close(&snapshot);
    if (!has_begun) return rc;
    job->table->has_newer_fields |= job->comparison.fills || job->comparison.adds_fields;
    if (rc == ODP_OK) rc = odp_job_keep_settings(job, &job->settings, err);
    ODP_TRY(odp_job_end(job, rc, err));
    odp_job_tell_of_fields(job);
    odp_job_tell_of_amounts(job, &job->plan->contract.amounts);
    return ODP_OK;
}
