#include "sync/contract/personal_fields.h"

static bool is_filtered(const odp_contract *contract, const odp_field *field, bool counts_blanks)
{
    for (const odp_row_filter *at = contract->filters; at < contract->filters + contract->load_filter_end; at++)
        if (&contract->schema.fields[at->column] == field && (counts_blanks || !odp_row_filter_lists_blanks(at)))
            return true;
    return false;
}

bool odp_filters_need_clear(const odp_contract *contract, const odp_field *field)
{
    return !field->masked && is_filtered(contract, field, false);
}

/* What the field is to the others, or NULL. Whatever that is, syncs have to read it. */
static const char *service_of(const odp_contract *contract, const odp_table_settings *wanted, const odp_field *field,
                              const char **hint)
{
    const odp_schema *schema = &contract->schema;
    *hint = "leave it out of the list, or set the record mode to none if the field is ordinary data";
    if (sqlite3_stricmp(contract->record_mode, field->name) == 0) return "the record mode";
    *hint = "leave it out of the list, or exclude the amounts and quantities that it belongs to";
    for (const odp_field *other = schema->fields; other < schema->fields + schema->count; other++)
        if (sqlite3_stricmp(other->unit, field->name) == 0 && !odp_texts_have(wanted->exclude, other->name))
            return "a currency or unit";
    return NULL;
}

static odp_status check_excluded(const odp_contract *contract, const odp_table_settings *wanted, const odp_field *field,
                                 odp_error *err)
{
    const char *hint;
    const char *what = service_of(contract, wanted, field, &hint);
    bool finds_rows = contract->apply != ODP_SUM && contract->sap_key_is != ODP_NOT_STORED &&
                      odp_texts_have(contract->sap_key, field->name);
    bool is_dimension = contract->apply == ODP_SUM && !contract->sap_key.count && !contract->settings.key.count;
    if (!what && field->key && is_dimension && !is_filtered(contract, field, true))
        return odp_fail_remedy(err, ODP_DECISION, ODP_REMEDY_RELOAD,
                               "the totals are grouped by %s, so excluding it needs a reload", field->name);
    if (!what && (field->key || finds_rows)) {
        what = field->key ? "part of the key" : "part of SAP's key";
        hint = field->type == ODP_TYPE_TEXT ? "mask it instead" : "leave it out of the list";
    } else if (!what && is_filtered(contract, field, true)) {
        what = "used in a filter";
        hint = "take that filter away in the same change, with a reload if the table is loaded";
    } else if (!what && odp_texts_have(wanted->sum, field->name)) {
        what = "named as one to sum";
        hint = "take it out of one of the two";
    }
    return what ? odp_fail_hint(err, ODP_USAGE, hint, "%s cannot be excluded: it is %s", field->name, what) : ODP_OK;
}

static odp_status check_masked(const odp_contract *contract, const odp_table_settings *wanted, const odp_field *field,
                               odp_error *err)
{
    const char *hint;
    const char *what = service_of(contract, wanted, field, &hint);
    if (what) return odp_fail_hint(err, ODP_USAGE, hint, "%s cannot be masked: it is %s", field->name, what);
    if (field->type != ODP_TYPE_TEXT)
        return odp_fail_hint(err, ODP_USAGE, "exclude it instead", "%s cannot be masked: its type is %s, not text",
                             field->name, odp_type_name(field->type));
    if (!odp_filters_need_clear(contract, field)) return ODP_OK;
    return odp_fail_hint(err, ODP_USAGE, "take that filter away in the same change, with a reload",
                         "%s cannot be masked: a stored filter holds its clear values", field->name);
}

odp_status odp_personal_fields_check(const odp_contract *contract, const odp_table_settings *wanted, odp_error *err)
{
    const odp_schema *schema = &contract->schema;
    bool has_measure = contract->apply != ODP_SUM || !wanted->exclude.count;
    for (const odp_field *field = schema->fields; field < schema->fields + schema->count; field++) {
        bool is_excluded = odp_texts_have(wanted->exclude, field->name);
        has_measure |= field->measure && !is_excluded;
        if (is_excluded)
            ODP_TRY(check_excluded(contract, wanted, field, err));
        else if (odp_texts_have(wanted->mask, field->name))
            ODP_TRY(check_masked(contract, wanted, field, err));
    }
    return has_measure ? ODP_OK : odp_fail(err, ODP_USAGE, "a sum table cannot exclude all the fields that it adds up");
}

const char *odp_first_name_missing(odp_texts names, odp_texts others)
{
    for (int i = 0; i < names.count; i++)
        if (!odp_texts_have(others, names.items[i])) return names.items[i];
    return NULL;
}

bool odp_settings_hide_more(const odp_table_settings *old, const odp_table_settings *wanted)
{
    for (int i = 0; i < wanted->mask.count; i++)
        if (!odp_texts_have(old->mask, wanted->mask.items[i]) && !odp_texts_have(old->exclude, wanted->mask.items[i]))
            return true;
    return odp_first_name_missing(wanted->exclude, old->exclude) != NULL;
}

bool odp_settings_differ_otherwise(const odp_table_settings *old, const odp_table_settings *wanted)
{
    odp_table_settings rest = *wanted;
    rest.mask = old->mask;
    rest.exclude = old->exclude;
    return odp_settings_differ(old, &rest, ODP_EFFECT_ROWS);
}

odp_status odp_personal_names_check(const odp_table_settings *old, const odp_table_settings *wanted,
                                    const odp_schema *known, odp_error *err)
{
    const odp_texts lists[] = {wanted->exclude, wanted->mask};
    for (const odp_texts *list = lists; list < lists + ODP_COUNT(lists); list++)
        for (int i = 0, at; i < list->count; i++) {
            const char *name = list->items[i];
            if (odp_texts_have(old->exclude, name) || odp_texts_have(old->mask, name)) continue;
            ODP_TRY(odp_schema_require(known, name, &at, err));
            if (known->fields[at].role != ODP_ROLE_DATA)
                return odp_fail(err, ODP_USAGE, "%s describes a change, and is no field of the table", name);
        }
    return ODP_OK;
}
