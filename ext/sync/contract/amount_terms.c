#include "sync/contract/amount_terms.h"

#include "core/parse_json.h"
#include "core/texts.h"

static const char *const sighting_names[ODP_SIGHTINGS] = {"fraction", "third_place", "kept"};

static bool read_currencies(json_t *object, odp_arena *arena, odp_currencies *list, odp_error *err)
{
    odp_currencies read = {.is_own = object != NULL};
    const char *code;
    json_t *decimals;
    bool is_sound = object ? json_is_object(object) : odp_currencies_standard(&read, err) == ODP_OK;
    json_object_foreach(object, code, decimals)
    {
        json_int_t number = json_is_integer(decimals) ? json_integer_value(decimals) : -1;
        is_sound = is_sound && number >= 0 && number <= ODP_MOST_DECIMALS &&
                   odp_currencies_set(&read, code, strlen(code), (int)number, err) == ODP_OK;
    }
    *list = odp_currencies_copy(&read, arena);
    odp_currencies_free(&read);
    return is_sound;
}

static void read_text(const json_t *value, char *text, size_t size)
{
    sqlite3_snprintf((int)size, text, "%s", json_is_string(value) ? json_string_value(value) : "");
}

static odp_status read_members(const json_t *object, const odp_schema *schema, odp_arena *arena,
                               odp_amount_terms *terms, odp_error *err)
{
    *terms = (odp_amount_terms){.rule.form = odp_form_from_name(json_string_value(json_object_get(object, "form"))),
                                .evidence.is_old = json_is_true(json_object_get(object, "proof_is_old")),
                                .overruled = (unsigned)json_integer_value(json_object_get(object, "overruled")),
                                .restated_in = json_integer_value(json_object_get(object, "restated_in")),
                                .is_wide = object ? json_is_true(json_object_get(object, "wide"))
                                                  : odp_amounts_are_wide(schema),
                                .is_unsurveyed = !object || json_is_true(json_object_get(object, "unsurveyed")),
                                .is_filtered_as_sent = json_is_true(json_object_get(object, "filtered_as_sent"))};
    for (int i = 0; i < ODP_SIGHTINGS; i++) {
        struct odp_amount_example *example = &terms->evidence.examples[i];
        const json_t *pair = json_object_get(object, sighting_names[i]);
        read_text(json_array_get(pair, 0), example->currency, sizeof example->currency);
        read_text(json_array_get(pair, 1), example->text, sizeof example->text);
    }
    odp_error cause = {0};
    bool is_sound = read_currencies(json_object_get(object, "currencies"), arena, &terms->rule.currencies, &cause);
    if (arena->failed || cause.status == ODP_NOMEM) return odp_fail_memory(err);
    return is_sound ? ODP_OK : odp_fail(err, ODP_CORRUPT, "the table's stored contract is damaged");
}

odp_status odp_amount_terms_read(const char *contract, const odp_schema *schema, odp_arena *arena,
                                 odp_amount_terms *terms, odp_error *err)
{
    json_t *object = NULL;
    if (contract) ODP_TRY(odp_parse_json(contract, strlen(contract), 0, &object, NULL, err));
    odp_status rc = read_members(json_object_get(object, "amounts"), schema, arena, terms, err);
    json_decref(object);
    return rc;
}

/* A key that is no UTF-8, or was cut in a character, must not keep the terms from being stored. */
static json_t *example_to_json(struct odp_amount_example example)
{
    json_t *pair = json_pack("[ss]", example.currency, example.text);
    if (pair) return pair;
    for (char *at = example.text; *at; at++)
        if (*at & 0x80) *at = '?';
    return json_pack("[ss]", example.currency, example.text);
}

json_t *odp_amount_terms_to_json(const odp_amount_terms *terms)
{
    const odp_currencies *list = &terms->rule.currencies;
    json_t *object = json_pack("{ss? si sb sb sb sb sI}", "form", odp_form_names[terms->rule.form], "overruled",
                               (int)terms->overruled, "wide", terms->is_wide, "unsurveyed", terms->is_unsurveyed,
                               "filtered_as_sent", terms->is_filtered_as_sent, "proof_is_old", terms->evidence.is_old,
                               "restated_in", (json_int_t)terms->restated_in);
    int failed = !object;
    for (int i = 0; i < ODP_SIGHTINGS; i++)
        if (odp_has_seen(&terms->evidence, (odp_sighting)i))
            failed |= json_object_set_new(object, sighting_names[i], example_to_json(terms->evidence.examples[i]));
    if (list->is_own) failed |= json_object_set_new(object, "currencies", json_object());
    for (int i = 0; list->is_own && i < list->count; i++)
        failed |= json_object_set_new(json_object_get(object, "currencies"), list->items[i].code,
                                      json_integer(list->items[i].decimals));
    if (!failed) return object;
    json_decref(object);
    return NULL;
}

odp_status odp_contract_text_put(const char **contract, const char *name, json_t *value, odp_arena *arena,
                                 odp_error *err)
{
    const char *text = *contract ? *contract : "{}";
    json_t *object = NULL;
    odp_status rc = odp_parse_json(text, strlen(text), 0, &object, NULL, err);
    if (rc == ODP_OK && json_is_null(value))
        json_object_del(object, name);
    else if (rc == ODP_OK && json_object_set(object, name, value) != 0)
        rc = odp_fail_memory(err);
    if (rc == ODP_OK && !(*contract = odp_json_to_text(json_incref(object), arena))) rc = odp_fail_memory(err);
    json_decref(object);
    json_decref(value);
    return rc;
}

bool odp_amount_terms_take_list(odp_amount_terms *terms, const odp_currencies *list)
{
    const odp_currencies old = terms->rule.currencies;
    terms->rule.currencies = *list;
    for (int i = 0; i < ODP_SIGHTINGS; i++) {
        struct odp_amount_example *example = &terms->evidence.examples[i];
        size_t size = strlen(example->currency);
        if (odp_currencies_decimals(&old, example->currency, size) !=
            odp_currencies_decimals(list, example->currency, size))
            *example = (struct odp_amount_example){0};
    }
    return !odp_currencies_equal(&old, list);
}

odp_amount_terms odp_amount_terms_for_load(odp_amount_terms terms, odp_form answer, bool is_reload)
{
    odp_evidence *evidence = &terms.evidence;
    /* Without new proof the old one still holds, and spares a question that the data has answered before. */
    bool keeps_proof = answer == ODP_FORM_OPEN && odp_evidence_form(evidence, terms.is_wide) != ODP_FORM_OPEN;
    if (is_reload && !keeps_proof) *evidence = (odp_evidence){0};
    evidence->is_old = is_reload && keeps_proof;
    evidence->examples[ODP_SAW_KEPT_AMOUNT] = (struct odp_amount_example){0};
    terms.rule.form = ODP_FORM_OPEN;
    terms.is_unsurveyed = terms.is_filtered_as_sent = false;
    return terms;
}

odp_form odp_amount_terms_foresee(const odp_amount_terms *terms, odp_form answer)
{
    if (terms->rule.form != ODP_FORM_OPEN || terms->is_unsurveyed ||
        odp_has_seen(&terms->evidence, ODP_SAW_KEPT_AMOUNT))
        return terms->rule.form;
    return answer != ODP_FORM_OPEN || terms->evidence.is_old ? answer
                                                             : odp_evidence_form(&terms->evidence, terms->is_wide);
}

odp_status odp_amount_terms_settle(odp_amount_terms *terms, odp_form answer, odp_error *err)
{
    bool matters = terms->rule.form != ODP_FORM_OPEN || odp_has_seen(&terms->evidence, ODP_SAW_KEPT_AMOUNT) ||
                   (terms->is_filtered_as_sent && answer == ODP_FORM_SHIFT);
    odp_form form = ODP_FORM_OPEN;
    terms->overruled &= odp_evidence_against(&terms->evidence, terms->is_wide, answer);
    if (matters) ODP_TRY(odp_amounts_decide(&terms->evidence, terms->is_wide, answer, terms->overruled, &form, err));
    terms->rule.form = form;
    terms->evidence.is_old = terms->is_unsurveyed = false;
    return ODP_OK;
}

/* Moving the point can be undone exactly, so the rows equal a fresh load unless their values chose them. */
const char *odp_amount_terms_obstacle(const odp_amount_terms *stored, const odp_amount_terms *wanted,
                                      bool filters_amounts)
{
    bool has_judged = stored->rule.form != ODP_FORM_OPEN || wanted->is_filtered_as_sent;
    bool differs = has_judged && !odp_amount_rules_agree(&stored->rule, &wanted->rule);
    return filters_amounts && differs ? "a filter on an amount has chosen the rows by its earlier values" : NULL;
}
