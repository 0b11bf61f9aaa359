#include "sync/contract/contract.h"

#include "core/parse_json.h"

static const char *const uniqueness_names[] = {"unchecked", "unique", "repeated", "not stored"};

const char *odp_named_record_mode(const odp_table_settings *settings)
{
    return sqlite3_stricmp(settings->record_mode, "none") == 0 ? NULL : settings->record_mode;
}

bool odp_could_be_record_mode(const odp_schema *schema, const char *name)
{
    int at = odp_schema_find(schema, name);
    const odp_field *field = at < 0 ? NULL : &schema->fields[at];
    return field && !field->dropped && !field->added_after_load && field->edm == ODP_EDM_STRING && field->length <= 1;
}

const char *odp_usual_record_mode(const odp_source *source, const odp_schema *fields)
{
    static const char *const usual[] = {"ROCANCEL", "RECORDMODE", "UPDMOD"};
    for (int i = 0; source->links_set && i < ODP_COUNT(usual); i++)
        if (odp_could_be_record_mode(fields, usual[i]) && !odp_source_key_has(source, usual[i])) return usual[i];
    return NULL;
}

bool odp_contract_identifies(const odp_contract *contract, const odp_field *field)
{
    if (contract->sap_key.count) return odp_texts_have(contract->sap_key, field->name);
    return field->key && field->role == ODP_ROLE_DATA;
}

odp_status odp_contract_open_source(odp_client *client, const char *name, odp_table_settings *settings,
                                    odp_source **source, odp_error *err)
{
    ODP_TRY(odp_source_open(client, name, (odp_inputs){settings->parameter, settings->option}, source, err));
    settings->parameter = (*source)->binding.inputs.parameters;
    settings->option = (*source)->binding.inputs.options;
    if (!settings->no_delta) return ODP_OK;
    (*source)->unused_links_set = (*source)->links_set;
    (*source)->links_set = NULL;
    return ODP_OK;
}

odp_status odp_contract_begin(odp_contract *contract, const odp_table_settings *settings, const odp_source *source,
                              odp_error *err)
{
    odp_arena *arena = &contract->arena;
    const odp_schema *declared = &source->schema;
    const char *text = odp_settings_write(settings, ODP_EFFECT_ANY, arena);
    for (int i = 0; i < declared->key_count; i++)
        odp_texts_add(&contract->sap_key, odp_arena_text(arena, declared->fields[declared->keys[i]].name), arena);
    contract->apply = odp_settings_apply_mode(settings);
    return arena->failed ? odp_fail_memory(err) : odp_settings_read(text, arena, &contract->settings, err);
}

odp_status odp_contract_parse_filters(odp_contract *contract, odp_error *err)
{
    const odp_texts lists[] = {contract->settings.filter, contract->settings.load_filter};
    contract->filter_count = lists[0].count;
    contract->filters =
        odp_arena_alloc(&contract->arena, (size_t)(lists[0].count + lists[1].count) * sizeof *contract->filters);
    if (!contract->filters) return odp_fail_memory(err);
    for (int list = 0; list < ODP_COUNT(lists); list++)
        for (int i = 0; i < lists[list].count; i++)
            ODP_TRY(odp_row_filter_parse(lists[list].items[i], &contract->schema, &contract->arena,
                                         &contract->filters[contract->load_filter_end++], err));
    return ODP_OK;
}

/* Format 1 took a record mode by its name alone, at the load too. */
static odp_status read_format_1(odp_contract *contract, const char *text, const odp_source *source, odp_error *err)
{
    odp_table_settings settings;
    ODP_TRY(odp_settings_read(text, &contract->arena, &settings, err));
    ODP_TRY(odp_contract_begin(contract, &settings, source, err));
    contract->record_mode =
        settings.record_mode ? odp_named_record_mode(&settings) : odp_usual_record_mode(source, &contract->schema);
    contract->lacks_marked_rows = contract->record_mode && contract->apply == ODP_UPSERT;
    /* It kept no note of marked rows, and totals do not show them. */
    contract->marks_may_be_data = contract->apply == ODP_SUM;
    for (int i = 0; contract->apply != ODP_SUM && i < source->schema.key_count; i++) {
        const odp_field *declared = &source->schema.fields[source->schema.keys[i]];
        int at = odp_schema_find(&contract->schema, declared->name);
        if (at < 0 || (declared->type == ODP_TYPE_DIGITS && contract->schema.fields[at].type != ODP_TYPE_DIGITS))
            contract->sap_key_is = ODP_NOT_STORED;
    }
    return ODP_OK;
}

static odp_status read_members(odp_contract *contract, const json_t *object, odp_error *err)
{
    odp_arena *arena = &contract->arena;
    const char *uniqueness = json_string_value(json_object_get(object, "sap_key_is"));
    if (!odp_texts_from_json(json_object_get(object, "sap_key"), arena, &contract->sap_key))
        return odp_fail(err, ODP_CORRUPT, "the table's stored contract is damaged");
    for (int i = 0; i < ODP_COUNT(uniqueness_names); i++)
        if (sqlite3_stricmp(uniqueness, uniqueness_names[i]) == 0) contract->sap_key_is = (odp_uniqueness)i;
    contract->record_mode = odp_arena_text(arena, json_string_value(json_object_get(object, "record_mode")));
    contract->lacks_marked_rows = json_is_true(json_object_get(object, "lacks_marked_rows"));
    contract->marks_may_be_data = json_is_true(json_object_get(object, "marks_may_be_data"));
    ODP_TRY(odp_settings_from_json(json_object_get(object, "settings"), arena, &contract->settings, err));
    contract->apply = odp_settings_apply_mode(&contract->settings);
    return ODP_OK;
}

odp_status odp_contract_read(odp_contract *contract, const odp_stored_contract *stored, const odp_source *source,
                             odp_error *err)
{
    json_t *object = NULL;
    contract->select = odp_arena_text(&contract->arena, stored->select);
    contract->filter = odp_arena_text(&contract->arena, stored->filter);
    ODP_TRY(odp_schema_copy(&contract->schema, stored->schema, err));
    if (stored->text) ODP_TRY(odp_parse_json(stored->text, strlen(stored->text), 0, &object, NULL, err));
    contract->is_format_1 =
        !stored->text || (json_object_get(object, "amounts") && !json_object_get(object, "settings"));
    odp_status rc = contract->is_format_1 ? read_format_1(contract, stored->settings, source, err)
                                          : read_members(contract, object, err);
    json_decref(object);
    if (rc == ODP_OK)
        rc = odp_amount_terms_read(stored->text, &contract->schema, &contract->arena, &contract->amounts, err);
    return rc == ODP_OK ? odp_contract_parse_filters(contract, err) : rc;
}

const char *odp_contract_write(const odp_contract *contract, odp_arena *arena)
{
    json_t *record_mode = contract->record_mode ? json_string(contract->record_mode) : json_null();
    return odp_json_to_text(
        json_pack("{so so so so sb sb so}", "settings", odp_settings_to_json(&contract->settings, ODP_EFFECT_ROWS),
                  "sap_key", odp_texts_to_json(contract->sap_key), "sap_key_is",
                  json_string(uniqueness_names[contract->sap_key_is]), "record_mode", record_mode, "lacks_marked_rows",
                  contract->lacks_marked_rows, "marks_may_be_data", contract->marks_may_be_data, "amounts",
                  odp_amount_terms_to_json(&contract->amounts)),
        arena);
}

void odp_contract_free(odp_contract *contract)
{
    odp_schema_free(&contract->schema);
    odp_arena_free(&contract->arena);
    *contract = (odp_contract){0};
}
