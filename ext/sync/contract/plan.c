#include "sync/contract/plan.h"

#include "odata/read/page.h"

enum { LONGEST_SELECT_BYTES = 6000 }; /* servers and proxies refuse longer addresses */

static odp_status make_schema(sync_plan *plan, const odp_schema *stored, sync_purpose purpose, odp_error *err)
{
    if (!stored) return sync_fields_choose(plan->source, plan->settings, NULL, false, &plan->schema, err);
    if (purpose != SYNC_FOR_LOAD) ODP_TRY(sync_record_mode_check(plan->source, plan->settings, stored, err));
    odp_schema wanted = {0};
    sync_merging merging = {plan->source, stored, plan->apply == SYNC_SUM, purpose == SYNC_FOR_LOAD,
                            purpose == SYNC_FOR_CHOICE};
    odp_status rc = sync_fields_choose(plan->source, plan->settings, stored, purpose == SYNC_FOR_DELTA, &wanted, err);
    if (rc == ODP_OK) rc = sync_structure_merge(&merging, &wanted, &plan->schema, &plan->structure, err);
    odp_schema_free(&wanted);
    return rc;
}

static odp_status make_wire(sync_plan *plan, odp_error *err)
{
    const odp_schema *declared = &plan->source->schema;
    ODP_TRY(odp_schema_copy(&plan->wire, &plan->schema, err));
    for (int i = 0; i < declared->count; i++) {
        odp_field field = declared->fields[i];
        if (field.role == ODP_ROLE_DATA || odp_schema_find_role(&plan->wire, field.role) >= 0) continue;
        field.type = field.role == ODP_ROLE_COUNTER ? ODP_TYPE_INTEGER : ODP_TYPE_TEXT;
        ODP_TRY(odp_schema_add(&plan->wire, &field, err));
    }
    const char *record_mode = sync_record_mode_of(plan->source, plan->settings);
    plan->record_mode_column = record_mode ? odp_schema_find(&plan->wire, record_mode) : -1;
    plan->mode_column = odp_schema_find_role(&plan->wire, ODP_ROLE_CHANGE_MODE);
    plan->counter_column = odp_schema_find_role(&plan->wire, ODP_ROLE_COUNTER);
    plan->arrival_column = odp_schema_find_role(&plan->wire, ODP_ROLE_ARRIVAL);
    return ODP_OK;
}

static odp_status keep_text(sync_plan *plan, odp_buf *text, const char **kept, odp_error *err)
{
    *kept = text->size ? odp_arena_text(&plan->arena, odp_buf_text(text)) : NULL;
    odp_status rc = text->failed || plan->arena.failed ? odp_fail_memory(err) : ODP_OK;
    odp_buf_free(text);
    return rc;
}

/* OData V2 selects a complex property only as a whole. */
static odp_status make_select(sync_plan *plan, odp_error *err)
{
    if (!sync_setting_item(plan->settings, "fields", 0)) return ODP_OK;
    odp_buf select = {0};
    const char *last = "";
    for (const odp_field *field = plan->wire.fields; field < plan->wire.fields + plan->wire.count; field++) {
        size_t size = strcspn(field->path, "/");
        if (field->dropped || field->role == ODP_ROLE_ARRIVAL || strncmp(field->path, last, size + 1) == 0) continue;
        odp_buf_printf(&select, "%s%.*s", select.size ? "," : "", (int)size, field->path);
        last = field->path;
    }
    if (select.size > LONGEST_SELECT_BYTES) select.size = 0;
    return keep_text(plan, &select, &plan->select, err);
}

static odp_status parse_selections(sync_plan *plan, odp_error *err)
{
    size_t count = json_array_size(json_object_get(plan->settings, "filter")) +
                   json_array_size(json_object_get(plan->settings, "load-filter"));
    plan->selections = odp_arena_alloc(&plan->arena, count * sizeof *plan->selections);
    if (!plan->selections) return odp_fail_memory(err);
    for (int list = 0; list < 2; list++) {
        const char *expression;
        plan->filter_count = plan->selection_count;
        for (size_t i = 0; (expression = sync_setting_item(plan->settings, list ? "load-filter" : "filter", i)); i++)
            ODP_TRY(sync_selection_parse(expression, &plan->schema, &plan->arena,
                                         &plan->selections[plan->selection_count++], err));
    }
    return ODP_OK;
}

bool sync_is_identifying(const odp_source *source, const odp_field *field)
{
    if (source->key_form == ODP_KEY_TRUE) return odp_source_key_has(source, field->name);
    return field->key && odp_schema_find(&source->schema, field->name) >= 0;
}

/* SAP may never report a row that stops matching, and a key is the one thing about a row that cannot change. */
static odp_status make_filter(sync_plan *plan, odp_error *err)
{
    bool has_delta = plan->source->links_set != NULL;
    bool sends_any = !has_delta || sync_setting_flag(plan->settings, "filter-in-sap");
    odp_buf filter = {0};
    for (int column = 0; plan->selection_count && column < plan->schema.count; column++) {
        const odp_field *field = &plan->schema.fields[column];
        if (sends_any || sync_is_identifying(plan->source, field))
            sync_selections_send(plan->selections, has_delta ? plan->filter_count : plan->selection_count, column,
                                 field, &filter);
    }
    return keep_text(plan, &filter, &plan->filter, err);
}

odp_status sync_plan_make(sync_plan *plan, const odp_source *source, const char *settings, const odp_schema *stored,
                          sync_purpose purpose, odp_error *err)
{
    plan->source = source;
    ODP_TRY(sync_settings_parse(settings, &plan->settings, err));
    plan->apply = sync_apply_of(plan->settings);
    plan->page_size = sync_setting_number(plan->settings, "page-size", ODP_DEFAULT_PAGE_SIZE);
    ODP_TRY(make_schema(plan, stored, purpose, err));
    ODP_TRY(make_wire(plan, err));
    ODP_TRY(make_select(plan, err));
    ODP_TRY(parse_selections(plan, err));
    return make_filter(plan, err);
}

void sync_plan_free(sync_plan *plan)
{
    json_decref(plan->settings);
    odp_schema_free(&plan->schema);
    odp_schema_free(&plan->wire);
    sync_structure_free(&plan->structure);
    odp_arena_free(&plan->arena);
    *plan = (sync_plan){0};
}

bool sync_reads_setup_tables(const odp_source *source)
{
    return sqlite3_strlike("%2LIS\\_%", source->set, '\\') == 0;
}

odp_status sync_plan_refuse_conflicts(sync_plan *plan, odp_error *err)
{
    if (!plan->structure.conflict_count) return ODP_OK;
    return odp_fail_hint(err, ODP_DECISION, "run odp-mirror sync --reload",
                         "the stored rows no longer fit SAP's structure: %s", odp_buf_text(&plan->structure.conflicts));
}
