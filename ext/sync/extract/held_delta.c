#include "sync/extract/held_delta.h"

#include "core/parse_json.h"

int64_t odp_delta_held_owner(const odp_table *table)
{
    return table->id + ((int64_t)1 << 32);
}

odp_status odp_delta_drop_held(const odp_table *table, odp_error *err)
{
    return odp_db_exec(table->db, err, "DELETE FROM odp_stage WHERE owner IN (%lld, %lld)",
                       (long long)odp_delta_held_owner(table), (long long)-odp_delta_held_owner(table));
}

static odp_status keep_records(odp_job *job, odp_extraction *extraction, odp_form form, const odp_served_delta *served,
                               odp_error *err)
{
    odp_table *table = job->table;
    odp_classifier *delta = &extraction->classifier;
    int64_t keys;
    ODP_TRY(odp_sorter_spill(extraction->sorter, NULL, err));
    ODP_TRY(odp_sorter_hand_over(extraction->sorter, odp_delta_held_owner(table), err));
    ODP_TRY(odp_key_map_stage(&delta->touched, table->db, -odp_delta_held_owner(table), &keys, err));
    json_t *held = json_pack("{ss ss sb sb ss? sI sI sI sb}", "token", served->next_token, "asked_at", served->asked_at,
                             "exact", served->is_exact, "repeat", served->is_repeat, "form", odp_form_names[form],
                             "records", (json_int_t)delta->tally.kept, "marked", (json_int_t)delta->tally.marked,
                             "keys", (json_int_t)keys, "negates", delta->saw_before_image);
    return odp_contract_text_put(&table->contract, "held", held, &table->arena, err);
}

odp_status odp_delta_hold(odp_job *job, odp_extraction *extraction, odp_form form, const odp_served_delta *served,
                          odp_error *err)
{
    odp_table *table = job->table;
    odp_amount_terms terms = job->plan->contract.amounts;
    terms.rule.form = job->stored_amounts.rule.form;
    terms.is_wide = job->stored_amounts.is_wide;
    ODP_TRY(odp_mirror_begin(job->mirror, true, err));
    odp_status rc = odp_delta_drop_held(table, err);
    if (rc == ODP_OK) rc = odp_contract_text_put(&table->contract, "held", json_null(), &table->arena, err);
    if (rc == ODP_OK && extraction) rc = keep_records(job, extraction, form, served, err);
    if (rc == ODP_OK)
        rc = odp_contract_text_put(&table->contract, "amounts", odp_amount_terms_to_json(&terms), &table->arena, err);
    return odp_job_end(job, rc, err);
}

/* *held is NULL if there is none. */
static odp_status read_held(const odp_table *table, json_t **held, odp_error *err)
{
    json_t *contract = NULL;
    *held = NULL;
    if (table->contract) ODP_TRY(odp_parse_json(table->contract, strlen(table->contract), 0, &contract, NULL, err));
    *held = json_incref(json_object_get(contract, "held"));
    json_decref(contract);
    return ODP_OK;
}

odp_status odp_delta_is_held(const odp_table *table, bool *is_held, odp_error *err)
{
    json_t *held;
    ODP_TRY(read_held(table, &held, err));
    *is_held = held != NULL;
    json_decref(held);
    return ODP_OK;
}

static odp_status take(odp_job *job, const json_t *held, odp_extraction *extraction, odp_served_delta *served,
                       odp_error *err)
{
    odp_table *table = job->table;
    odp_classifier *delta = &extraction->classifier;
    *served =
        (odp_served_delta){odp_arena_text(&table->arena, json_string_value(json_object_get(held, "token"))),
                           odp_arena_text(&table->arena, json_string_value(json_object_get(held, "asked_at"))),
                           json_is_true(json_object_get(held, "exact")), json_is_true(json_object_get(held, "repeat"))};
    if (table->arena.failed) return odp_fail_memory(err);
    if (!served->next_token) return odp_fail(err, ODP_CORRUPT, "the table's stored contract is damaged");
    *extraction = (odp_extraction){.client = job->client, .mirror = job->mirror, .watcher = job->watcher};
    ODP_TRY(odp_extraction_open(extraction, job->plan, ODP_READ_DELTA, odp_delta_held_owner(table), err));
    delta->rows_before = table->rows;
    extraction->received = extraction->mark = delta->tally.kept = json_integer_value(json_object_get(held, "records"));
    delta->tally.marked = json_integer_value(json_object_get(held, "marked"));
    delta->saw_before_image = json_is_true(json_object_get(held, "negates"));
    int64_t keys = json_integer_value(json_object_get(held, "keys"));
    if (!keys) return ODP_OK;
    /* Reading them uses them up, and they have to stay until the delta is stored. */
    ODP_TRY(odp_mirror_begin(job->mirror, false, err));
    odp_status rc = odp_key_map_unstage(&delta->touched, table->db, -odp_delta_held_owner(table), keys, err);
    odp_mirror_end(job->mirror, ODP_ERROR, err);
    return rc;
}

odp_status odp_delta_take_held(odp_job *job, odp_extraction *extraction, odp_amount_rule *rule,
                               odp_served_delta *served, bool *is_taken, odp_error *err)
{
    const odp_plan *plan = job->plan;
    json_t *held;
    ODP_TRY(read_held(job->table, &held, err));
    *rule = (odp_amount_rule){odp_form_from_name(json_string_value(json_object_get(held, "form"))),
                              plan->contract.amounts.rule.currencies};
    bool is_judged = plan->filters_amounts && rule->form != ODP_FORM_OPEN;
    *is_taken = held && !job->comparison.changes.size &&
                (odp_amount_rules_agree(rule, &plan->contract.amounts.rule) || (!is_judged && !plan->keys_amounts));
    odp_status rc = *is_taken ? take(job, held, extraction, served, err) : ODP_OK;
    json_decref(held);
    return rc;
}
