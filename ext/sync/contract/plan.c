#include "sync/contract/plan.h"

#include "sync/contract/fields.h"
#include "sync/contract/personal_fields.h"
#include "sync/contract/sent_filter.h"
#include "sync/contract/structure.h"

enum { LONGEST_SELECT_BYTES = 6000 }; /* servers and proxies refuse longer addresses */

/* Only a load looks for a record mode by its name: a field that SAP adds later has not marked the stored rows. */
static const char *choose_record_mode(const odp_plan *plan, const odp_contract *kept)
{
    const odp_table_settings *settings = &plan->contract.settings;
    const odp_schema *declared = &plan->source->schema;
    if (settings->record_mode) return odp_named_record_mode(settings);
    if (!kept || kept->settings.record_mode) return odp_usual_record_mode(plan->source, declared);
    return kept->record_mode && odp_could_be_record_mode(declared, kept->record_mode) ? kept->record_mode : NULL;
}

static odp_status make_schema(odp_plan *plan, const odp_merging *merging, odp_error *err)
{
    odp_contract *contract = &plan->contract;
    if (!merging->stored) return odp_fields_choose(contract, plan->source, NULL, false, &contract->schema, err);
    odp_schema chosen = {0};
    odp_status rc = odp_fields_choose(contract, plan->source, &merging->stored->schema,
                                      !merging->is_load && !merging->is_chosen, &chosen, err);
    if (rc == ODP_OK) rc = odp_structure_merge(merging, &chosen, contract, err);
    odp_schema_free(&chosen);
    return rc;
}

static odp_status make_wire(odp_plan *plan, odp_error *err)
{
    const odp_schema *declared = &plan->source->schema;
    ODP_TRY(odp_schema_copy(&plan->wire, &plan->contract.schema, err));
    for (int i = 0; i < declared->count; i++) {
        odp_field field = declared->fields[i];
        if (field.role == ODP_ROLE_DATA || odp_schema_find_role(&plan->wire, field.role) >= 0) continue;
        field.type = field.role == ODP_ROLE_COUNTER ? ODP_TYPE_INTEGER : ODP_TYPE_TEXT;
        ODP_TRY(odp_schema_add(&plan->wire, &field, err));
    }
    const char *record_mode = plan->contract.record_mode;
    plan->record_mode_column = record_mode ? odp_schema_find(&plan->wire, record_mode) : -1;
    plan->mode_column = odp_schema_find_role(&plan->wire, ODP_ROLE_CHANGE_MODE);
    plan->counter_column = odp_schema_find_role(&plan->wire, ODP_ROLE_COUNTER);
    plan->arrival_column = odp_schema_find_role(&plan->wire, ODP_ROLE_ARRIVAL);
    return ODP_OK;
}

static odp_status find_columns(odp_plan *plan, odp_error *err)
{
    odp_contract *contract = &plan->contract;
    const odp_schema *schema = &contract->schema;
    plan->amounts.items = odp_arena_alloc(&contract->arena, (size_t)schema->count * sizeof(int));
    plan->sap_key.items = odp_arena_alloc(&contract->arena, (size_t)schema->count * sizeof(int));
    if (contract->arena.failed) return odp_fail_memory(err);
    int shared_keys = 0;
    for (int column = 0; column < schema->count; column++) {
        const odp_field *field = &schema->fields[column];
        int declared = odp_field_is_numeric(field) ? odp_schema_find(&plan->source->schema, field->name) : -1;
        if (declared >= 0 && odp_is_amount(plan->source, declared)) plan->amounts.items[plan->amounts.count++] = column;
        if (!odp_texts_have(contract->sap_key, field->name) || field->added_after_load) continue;
        plan->sap_key.items[plan->sap_key.count++] = column;
        shared_keys += field->key > 0;
    }
    if (plan->sap_key.count < contract->sap_key.count || contract->sap_key_is == ODP_NOT_STORED)
        plan->sap_key.count = 0;
    plan->key_holds_sap_key = plan->sap_key.count && shared_keys == plan->sap_key.count;
    plan->has_own_key = !plan->key_holds_sap_key || shared_keys < schema->key_count;
    for (int i = 0; i < contract->filter_count; i++)
        plan->filters_can_change |= !odp_contract_identifies(contract, &schema->fields[contract->filters[i].column]);
    return ODP_OK;
}

static odp_status find_currency_amounts(odp_plan *plan, odp_error *err)
{
    odp_contract *contract = &plan->contract;
    odp_amount_columns *columns = &plan->currency_amounts;
    ODP_TRY(odp_amount_columns_find(columns, &contract->schema, contract->amounts.is_wide, &contract->arena, err));
    if (contract->apply == ODP_APPEND) columns->naming = odp_schema_keyed_by(&contract->schema, plan->sap_key);
    for (int i = 0; i < columns->count; i++) {
        const odp_field *field = &contract->schema.fields[columns->items[i].amount];
        plan->keys_amounts |= field->key || odp_texts_have(contract->sap_key, field->name);
    }
    for (const odp_row_filter *at = contract->filters; at < contract->filters + contract->load_filter_end; at++) {
        if (odp_amount_columns_currency(columns, at->column) < 0) continue;
        plan->filters_amounts = true;
        contract->amounts.is_filtered_as_sent |= at->is_sent;
    }
    return ODP_OK;
}

static odp_status keep_text(odp_contract *contract, odp_buf *text, const char **kept, odp_error *err)
{
    *kept = text->size ? odp_arena_text(&contract->arena, odp_buf_text(text)) : NULL;
    odp_status rc = text->failed || contract->arena.failed ? odp_fail_memory(err) : ODP_OK;
    odp_buf_free(text);
    return rc;
}

/* OData V2 selects a complex property only as a whole. */
static odp_status make_select(odp_plan *plan, odp_error *err)
{
    if (!plan->contract.settings.fields.count && !plan->contract.settings.exclude.count) return ODP_OK;
    odp_buf select = {0};
    const char *last = "";
    for (const odp_field *field = plan->wire.fields; field < plan->wire.fields + plan->wire.count; field++) {
        size_t size = strcspn(field->path, "/");
        if (field->dropped || field->role == ODP_ROLE_ARRIVAL || strncmp(field->path, last, size + 1) == 0) continue;
        odp_buf_printf(&select, "%s%.*s", select.size ? "," : "", (int)size, field->path);
        last = field->path;
    }
    if (select.size > LONGEST_SELECT_BYTES) select.size = 0;
    return keep_text(&plan->contract, &select, &plan->contract.select, err);
}

/* Filters under which rows have already come are enough for the service, whatever it declares. */
static odp_status make_filter(odp_plan *plan, const odp_contract *stored, odp_error *err)
{
    odp_contract *contract = &plan->contract;
    odp_buf filter = {0};
    size_t required_bytes = 0;
    bool insists = !stored || !odp_texts_equal(stored->settings.filter, contract->settings.filter) ||
                   !odp_texts_equal(stored->settings.load_filter, contract->settings.load_filter) ||
                   stored->settings.no_delta != contract->settings.no_delta ||
                   stored->settings.filter_in_sap != contract->settings.filter_in_sap;
    odp_status rc = odp_contract_write_filter(contract, plan->source, insists, &filter, &required_bytes, err);
    if (required_bytes) plan->least_filter = odp_arena_copy(&contract->arena, filter.data, required_bytes);
    if (rc == ODP_OK) return keep_text(contract, &filter, &contract->filter, err);
    odp_buf_free(&filter);
    return rc;
}

static odp_status resolve(odp_plan *plan, const odp_merging *merging, odp_error *err)
{
    odp_contract *contract = &plan->contract;
    const odp_contract *kept = merging->is_load ? NULL : merging->stored;
    contract->record_mode = odp_arena_text(&contract->arena, choose_record_mode(plan, kept));
    contract->sap_key_is = kept ? kept->sap_key_is : ODP_UNCHECKED;
    contract->amounts =
        (odp_amount_terms){.rule.form = ODP_FORM_OPEN, .is_wide = odp_amounts_are_wide(&plan->source->schema)};
    plan->is_record_mode_named = odp_named_record_mode(&contract->settings) != NULL;
    contract->marks_may_be_data = kept && kept->marks_may_be_data;
    contract->lacks_marked_rows =
        contract->apply == ODP_UPSERT && (plan->is_record_mode_named || (kept && kept->lacks_marked_rows));
    if (contract->arena.failed) return odp_fail_memory(err);
    ODP_TRY(make_schema(plan, merging, err));
    ODP_TRY(odp_contract_parse_filters(contract, err));
    ODP_TRY(odp_personal_fields_check(contract, &contract->settings, err));
    ODP_TRY(make_wire(plan, err));
    ODP_TRY(find_columns(plan, err));
    ODP_TRY(make_select(plan, err));
    ODP_TRY(make_filter(plan, merging->stored, err));
    return find_currency_amounts(plan, err);
}

/* Lists of masked and excluded fields may have been respelled offline. */
static bool chooses_anew(const odp_table_settings *stored, const odp_table_settings *settings)
{
    return odp_settings_differ_otherwise(stored, settings) || odp_settings_hide_more(stored, settings) ||
           odp_settings_hide_more(settings, stored);
}

odp_status odp_plan_make(odp_plan *plan, const odp_source *source, const odp_table_settings *settings,
                         const odp_contract *stored, bool is_load, odp_error *err)
{
    odp_merging merging = {source, stored, is_load, !stored || chooses_anew(&stored->settings, settings)};
    plan->source = source;
    ODP_TRY(odp_contract_begin(&plan->contract, settings, source, err));
    odp_status rc = resolve(plan, &merging, err);
    return rc == ODP_USAGE && !merging.is_chosen ? odp_fail_stored_settings(err) : rc;
}

odp_status odp_fail_stored_settings(odp_error *err)
{
    return odp_fail_remedy(err, ODP_DECISION, ODP_REMEDY_OTHER_SETTINGS, "the table's settings no longer work: %s",
                           err->message);
}

void odp_plan_free(odp_plan *plan)
{
    odp_contract_free(&plan->contract);
    odp_schema_free(&plan->wire);
    *plan = (odp_plan){0};
}

odp_schema odp_schema_keyed_by(const odp_schema *schema, odp_columns key)
{
    return (odp_schema){.fields = schema->fields, .count = schema->count, .keys = key.items, .key_count = key.count};
}

static bool matches_if_shifted(const odp_plan *plan, const odp_row_filter *filter, odp_row row)
{
    const odp_contract *contract = &plan->contract;
    odp_amount_rule shift = {ODP_FORM_SHIFT, contract->amounts.rule.currencies};
    int currency = odp_amount_columns_currency(&plan->currency_amounts, filter->column);
    int places = currency < 0 ? 0 : odp_amount_places(&odp_as_sent, &shift, odp_row_cell(row, currency));
    char text[ODP_DECIMAL_TEXT_BYTES];
    odp_value shifted =
        odp_amount_move(&contract->schema.fields[filter->column], odp_row_cell(row, filter->column), places, text);
    return places && odp_row_filter_matches(filter, &shifted);
}

const odp_row_filter *odp_plan_failed_filter(const odp_plan *plan, int first, int end, odp_row row, bool keys_only)
{
    const odp_contract *contract = &plan->contract;
    for (const odp_row_filter *filter = contract->filters + first; filter < contract->filters + end; filter++) {
        const odp_value *value = odp_row_cell(row, filter->column);
        bool may_be_blanked =
            keys_only &&
            (contract->sap_key.count ? !odp_contract_identifies(contract, &contract->schema.fields[filter->column])
                                     : odp_value_is_initial(value));
        if (value->kind == ODP_BAD || value->kind == ODP_ABSENT || may_be_blanked) continue;
        if (odp_row_filter_matches(filter, value)) continue;
        bool is_open = plan->filters_amounts && contract->amounts.rule.form == ODP_FORM_OPEN;
        if (!is_open || !matches_if_shifted(plan, filter, row)) return filter;
    }
    return NULL;
}

bool odp_plan_is_inside_load_filter(const odp_plan *plan, odp_row row)
{
    return !odp_plan_failed_filter(plan, plan->contract.filter_count, plan->contract.load_filter_end, row, false);
}

odp_status odp_plan_take_amounts(odp_plan *plan, odp_batch *rows, bool *matters, odp_error *err)
{
    odp_contract *contract = &plan->contract;
    odp_amount_terms *terms = &contract->amounts;
    *matters =
        odp_amounts_survey(&plan->currency_amounts, rows, &odp_as_sent, &terms->rule.currencies, 0, &terms->evidence);
    if (!*matters) return ODP_OK;
    terms->rule.form = odp_amount_terms_foresee(terms, odp_form_from_name(contract->settings.amounts));
    return odp_amounts_restate(&plan->currency_amounts, rows, &odp_as_sent, &terms->rule, &contract->schema, err);
}

bool odp_reads_setup_tables(const odp_source *source)
{
    return sqlite3_strlike("%2LIS\\_%", source->set, '\\') == 0;
}
