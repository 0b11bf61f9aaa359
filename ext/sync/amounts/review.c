#include "sync/amounts/review.h"

#include "store/currencies.h"
#include "store/tables/projection.h"
#include "store/tables/reader.h"

enum { ALL_OPS = 0xFFFF };

/* Removing the table that the decimals came from does not change them in SAP. */
odp_status odp_job_currencies(odp_job *job, const odp_currencies *known, odp_currencies *list, odp_error *err)
{
    if (!job->currencies.items) {
        odp_currencies read = {0};
        odp_table user = *job->table;
        if (job->settings.system) user.system = job->settings.system;
        if (job->client) user.origin = odp_client_identity(job->client)->origin;
        odp_status rc = odp_currencies_read(job->table->db, "main", ODP_CURRENCIES_NOW, &user, &read, err);
        if (rc == ODP_OK) job->currencies = odp_currencies_copy(&read, &job->outcome->arena);
        odp_currencies_free(&read);
        ODP_TRY(rc);
    }
    *list =
        job->currencies.is_own || !known->is_own ? job->currencies : odp_currencies_copy(known, &job->outcome->arena);
    return job->outcome->arena.failed ? odp_fail_memory(err) : ODP_OK;
}

typedef struct survey {
    odp_job *job;
    odp_reviewed rows;
    odp_amount_columns columns;
    odp_amount_rule held;
    odp_amount_terms *terms;
} survey;

static odp_status survey_stream(survey *self, odp_stream *rows, odp_error *err)
{
    for (const odp_batch *batch;;) {
        ODP_TRY(odp_cancel_check(&self->job->mirror->host.cancel, err));
        ODP_TRY(rows->next(rows, &batch, err));
        if (!batch) return ODP_OK;
        odp_amounts_survey(&self->columns, batch, &self->held, &self->terms->rule.currencies, self->rows.kept_ops,
                           &self->terms->evidence);
    }
}

static odp_status survey_table(survey *self, odp_error *err)
{
    odp_stream *stored;
    odp_stream *rows;
    ODP_TRY(odp_reader_open(self->job->table, &stored, err));
    odp_status rc = odp_projection_open(stored, self->rows.schema, &rows, err);
    if (rc == ODP_OK) rc = survey_stream(self, rows, err);
    odp_stream_close(rows);
    odp_stream_close(stored);
    return rc;
}

/* Reading staged rows uses them up, so it is rolled back. */
static odp_status survey_staged(survey *self, odp_error *err)
{
    odp_sorter *sorter;
    odp_stream *rows;
    ODP_TRY(odp_mirror_begin(self->job->mirror, false, err));
    odp_status rc = odp_sorter_open(self->job->table->db, self->rows.stage_owner, self->rows.schema, &sorter, err);
    if (rc == ODP_OK) rc = odp_sorter_finish(sorter, &rows, NULL, err);
    if (rc == ODP_OK) rc = survey_stream(self, rows, err);
    odp_sorter_close(sorter);
    odp_mirror_end(self->job->mirror, ODP_ERROR, err);
    return rc;
}

static odp_status run_survey(survey *self, odp_error *err)
{
    ODP_TRY(odp_amount_columns_find(&self->columns, self->rows.schema, self->terms->is_wide, &self->job->table->arena,
                                    err));
    if (!self->columns.count) return ODP_OK;
    return (self->rows.stage_owner ? survey_staged : survey_table)(self, err);
}

static odp_form answer_of(const odp_job *job)
{
    return odp_form_from_name(job->settings.amounts);
}

odp_status odp_amounts_review(odp_job *job, const odp_reviewed *rows, odp_amount_terms *terms, odp_error *err)
{
    survey self = {.job = job, .rows = *rows, .held = terms->rule, .terms = terms};
    odp_currencies list;
    ODP_TRY(odp_job_currencies(job, &terms->rule.currencies, &list, err));
    if (odp_amount_terms_take_list(terms, &list) || terms->is_unsurveyed) {
        terms->is_filtered_as_sent |= rows->filters_amounts;
        ODP_TRY(run_survey(&self, err));
    }
    if (job->answers_amounts && !rows->stage_owner) terms->overruled = ~0U;
    return odp_amount_terms_settle(terms, answer_of(job), err);
}

static odp_status names_amount(odp_job *job, odp_texts filters, bool is_wide, bool *does, odp_error *err)
{
    for (int i = 0; i < filters.count; i++) {
        const char *name;
        ODP_TRY(odp_row_filter_field(filters.items[i], &job->table->arena, &name, err));
        int column = odp_schema_find(&job->table->schema, name);
        *does |= column >= 0 && odp_amount_currency(&job->table->schema, column, is_wide) >= 0;
    }
    return ODP_OK;
}

odp_status odp_amounts_review_table(odp_job *job, odp_amount_terms *stored, odp_amount_terms *wanted,
                                    bool *filters_amounts, odp_error *err)
{
    odp_table *table = job->table;
    odp_table_settings settings;
    *filters_amounts = false;
    ODP_TRY(odp_amount_terms_read(table->contract, &table->schema, &job->outcome->arena, stored, err));
    ODP_TRY(odp_settings_read(table->settings, &table->arena, &settings, err));
    ODP_TRY(names_amount(job, settings.filter, stored->is_wide, filters_amounts, err));
    ODP_TRY(names_amount(job, settings.load_filter, stored->is_wide, filters_amounts, err));
    *wanted = *stored;
    ODP_TRY(odp_amounts_review(job, &(odp_reviewed){&table->schema, *filters_amounts, 0, ALL_OPS}, wanted, err));
    /* Its user's queries may already make up for the form. */
    if (!stored->is_unsurveyed || wanted->rule.form != ODP_FORM_SHIFT || job->settings.amounts) return ODP_OK;
    return odp_fail_remedy(err, ODP_DECISION, ODP_REMEDY_SAY_AMOUNTS,
                           "an earlier release stored its amounts as SAP sent them, which is in SAP's internal form, "
                           "and they stay so until you choose: %s",
                           wanted->evidence.examples[ODP_SAW_FRACTION].text);
}

static odp_status plan_load(odp_job *job, odp_amount_terms stored, odp_amount_terms *terms, odp_error *err)
{
    const odp_table *table = job->table;
    bool is_reload = job->reloads || job->checkpoint.is_reload;
    bool is_same_source = table->first_sync && stored.is_wide == terms->is_wide &&
                          (!is_reload || sqlite3_stricmp(table->origin, odp_client_identity(job->client)->origin) == 0);
    odp_currencies list;
    if (is_same_source) *terms = odp_amount_terms_for_load(stored, answer_of(job), is_reload);
    ODP_TRY(odp_job_currencies(job, &terms->rule.currencies, &list, err));
    odp_amount_terms_take_list(terms, &list);
    if (!table->first_sync || job->answers_amounts) terms->overruled = odp_answer_overrules(answer_of(job));
    if (!job->checkpoint.contract || job->answers_amounts) return ODP_OK;
    /* The load that this one replaces may have been answered. */
    ODP_TRY(odp_amount_terms_read(job->checkpoint.contract, &table->schema, &job->outcome->arena, &stored, err));
    terms->overruled |= stored.overruled;
    return ODP_OK;
}

/* Under today's decimals, so that amounts which are stored by others show as differences. */
static odp_status plan_comparison(odp_job *job, odp_amount_terms *terms, odp_error *err)
{
    odp_currencies list;
    *terms = job->stored_amounts;
    ODP_TRY(odp_job_currencies(job, &terms->rule.currencies, &list, err));
    odp_amount_terms_take_list(terms, &list);
    return ODP_OK;
}

odp_status odp_amounts_plan(odp_job *job, const odp_contract *staged, bool is_load, odp_error *err)
{
    const odp_table *table = job->table;
    odp_contract *contract = &job->plan->contract;
    odp_amount_terms *stored = &job->stored_amounts;
    odp_amount_terms fresh = contract->amounts;
    odp_amount_terms wanted = fresh;
    bool filters_amounts;
    *stored = fresh;
    if (table->first_sync)
        ODP_TRY(odp_amount_terms_read(table->contract, &table->schema, &job->outcome->arena, stored, err));
    if (job->only_compares)
        ODP_TRY(plan_comparison(job, &wanted, err));
    else if (table->first_sync && (stored->is_unsurveyed || (!staged && !is_load)))
        ODP_TRY(odp_amounts_review_table(job, stored, &wanted, &filters_amounts, err));
    if (staged) {
        wanted = staged->amounts;
        wanted.rule.currencies = odp_currencies_copy(&wanted.rule.currencies, &job->outcome->arena);
    } else if (is_load) {
        odp_amount_terms before = stored->is_unsurveyed ? wanted : *stored;
        wanted = fresh;
        ODP_TRY(plan_load(job, before, &wanted, err));
    }
    wanted.is_wide = fresh.is_wide;
    wanted.restated_in = stored->restated_in;
    wanted.is_filtered_as_sent |= fresh.is_filtered_as_sent;
    contract->amounts = wanted;
    return job->outcome->arena.failed ? odp_fail_memory(err) : ODP_OK;
}

odp_status odp_amounts_find_stored(odp_job *job, bool *found, odp_error *err)
{
    const odp_contract *contract = &job->plan->contract;
    odp_amount_terms terms = {.rule = contract->amounts.rule, .is_wide = contract->amounts.is_wide};
    ODP_TRY(run_survey(
        &(survey){job, {.schema = &contract->schema, .kept_ops = ALL_OPS}, .held = odp_as_sent, .terms = &terms}, err));
    *found = odp_has_seen(&terms.evidence, ODP_SAW_KEPT_AMOUNT);
    return ODP_OK;
}
