#include "sync/contract/fields.h"

#include "sync/contract/row_filter.h"

const char *const sync_apply_names[] = {"upsert", "sum", "append", NULL};

typedef struct chooser {
    const odp_source *source;
    const json_t *settings;
    const odp_schema *stored;
    sync_apply apply;
    int record_mode;
    odp_schema all; /* the source's fields, with our key and measures */
    bool *is_chosen;
} chooser;

sync_apply sync_apply_of(const json_t *settings)
{
    const char *name = sync_setting_text(settings, "apply");
    for (int i = 0; name && sync_apply_names[i]; i++)
        if (strcmp(name, sync_apply_names[i]) == 0) return (sync_apply)i;
    return SYNC_UPSERT;
}

static bool has_letter_field(const odp_schema *schema, const char *name)
{
    int at = odp_schema_find(schema, name);
    return at >= 0 && !schema->fields[at].dropped && schema->fields[at].edm == ODP_EDM_STRING &&
           schema->fields[at].length <= 1;
}

static const char *usual_record_mode(const odp_schema *schema)
{
    static const char *const usual[] = {"ROCANCEL", "RECORDMODE", "UPDMOD"};
    for (int i = 0; i < ODP_COUNT(usual); i++)
        if (has_letter_field(schema, usual[i])) return usual[i];
    return NULL;
}

const char *sync_record_mode_of(const odp_source *source, const json_t *settings)
{
    const char *named = sync_setting_text(settings, "record-mode");
    if (named) return sqlite3_stricmp(named, "none") == 0 ? NULL : named;
    return source->is_odp ? usual_record_mode(&source->schema) : NULL;
}

odp_status sync_record_mode_check(const odp_source *source, const json_t *settings, const odp_schema *stored,
                                  odp_error *err)
{
    const char *name = usual_record_mode(stored);
    if (!name || has_letter_field(&source->schema, name) || !source->is_odp || !source->links_set ||
        sync_apply_of(settings) != SYNC_UPSERT || sync_setting_text(settings, "record-mode"))
        return ODP_OK;
    return odp_fail_hint(err, ODP_DECISION, "run odp-mirror sync --reload",
                         "SAP has dropped or changed the record mode %s, so reversals could be taken for rows", name);
}

/* *index is -1 for a field that the table has and SAP has dropped, unless nothing works without that field. */
static odp_status find(const chooser *self, const char *name, const char *vital_as, int *index, odp_error *err)
{
    if (odp_schema_find(&self->all, name) < 0 && self->stored && odp_schema_find(self->stored, name) >= 0) {
        *index = -1;
        if (!vital_as) return ODP_OK;
        return odp_fail_hint(err, ODP_DECISION, "choose another with odp-mirror set --reload",
                             "SAP has dropped %s, which is %s", name, vital_as);
    }
    ODP_TRY(odp_schema_require(&self->all, name, index, err));
    if (self->all.fields[*index].role == ODP_ROLE_DATA) return ODP_OK;
    return odp_fail_hint(err, ODP_USAGE, "--apply append keeps it",
                         "%s describes a change, and is no field of the table", name);
}

static odp_status mark_measures(chooser *self, odp_error *err)
{
    bool is_named = sync_setting_item(self->settings, "sum", 0) != NULL;
    if (is_named && self->apply != SYNC_SUM)
        return odp_fail_hint(err, ODP_USAGE, "add --apply sum", "--sum names what a sum table adds up");
    if (self->apply != SYNC_SUM) return ODP_OK;
    int count = 0;
    for (odp_field *field = self->all.fields; field < self->all.fields + self->all.count; field++) {
        field->measure &= !is_named && field->role == ODP_ROLE_DATA && odp_field_is_numeric(field);
        count += field->measure;
    }
    const char *name;
    for (size_t i = 0; (name = sync_setting_item(self->settings, "sum", i)); i++, count++) {
        int at;
        ODP_TRY(find(self, name, NULL, &at, err));
        if (at < 0) continue;
        odp_field *field = &self->all.fields[at];
        if (!odp_field_is_numeric(field) || field->type == ODP_TYPE_BOOLEAN)
            return odp_fail_hint(err, ODP_USAGE, "--sum takes amounts and quantities", "%s is not a number",
                                 field->name);
        field->measure = self->is_chosen[at] = true;
    }
    if (count) return ODP_OK;
    return odp_fail_hint(err, ODP_USAGE, "name the fields to add up with --sum A,B",
                         "SAP marks no field of this source as a measure");
}

/* What SAP negates in a reversal: its measures, or where it marks none, the numbers with decimals. */
static bool is_negated(const odp_source *source, int index)
{
    const odp_field *field = &source->schema.fields[index];
    if (odp_source_key_has(source, field->name)) return false;
    for (int i = 0; i < source->schema.count; i++)
        if (source->schema.fields[i].measure) return field->measure;
    return field->type == ODP_TYPE_DECIMAL || field->type == ODP_TYPE_FLOAT;
}

static odp_status check_filterable(const chooser *self, int index, bool filters_deltas, odp_error *err)
{
    const odp_field *field = &self->all.fields[index];
    if (self->apply == SYNC_SUM && field->measure)
        return odp_fail_hint(err, ODP_USAGE, "filter the totals in your queries",
                             "%s is summed, and a filter on it would leave parts out of the totals", field->name);
    if (!filters_deltas || self->apply == SYNC_UPSERT) return ODP_OK;
    if (index == self->record_mode)
        return odp_fail_hint(err, ODP_USAGE, "leave this filter out",
                             "%s is the record mode, so a filter on it would lose reversals", field->name);
    bool is_amount = is_negated(self->source, index) || (self->apply == SYNC_APPEND && field->type == ODP_TYPE_DECIMAL);
    if (is_amount && (self->apply == SYNC_SUM || self->record_mode >= 0))
        return odp_fail_hint(err, ODP_USAGE, "filter the records in your queries",
                             "SAP reverses a record by negating %s, so a filter on it would lose reversals",
                             field->name);
    return ODP_OK;
}

/* It would look like a total and hold the last record's value, which may be a difference. */
static bool is_unsummed(const chooser *self, int index)
{
    const odp_field *declared = &self->source->schema.fields[index];
    return self->apply == SYNC_SUM && declared->measure && odp_field_is_numeric(declared) &&
           !self->all.fields[index].measure;
}

static odp_status mark_named(chooser *self, odp_error *err)
{
    const char *name;
    int at;
    bool takes_all = !sync_setting_item(self->settings, "fields", 0);
    for (int i = 0; i < self->all.count; i++) self->is_chosen[i] |= takes_all && !is_unsummed(self, i);
    for (size_t i = 0; (name = sync_setting_item(self->settings, "fields", i)); i++) {
        ODP_TRY(find(self, name, NULL, &at, err));
        if (at >= 0) self->is_chosen[at] = true;
    }
    name = sync_record_mode_of(self->source, self->settings);
    if (name) ODP_TRY(find(self, name, "the record mode", &self->record_mode, err));
    if (self->record_mode >= 0) self->is_chosen[self->record_mode] = true;
    for (int list = 0; list < 2; list++) {
        for (size_t i = 0; (name = sync_setting_item(self->settings, list ? "load-filter" : "filter", i)); i++) {
            ODP_TRY(sync_selection_field(name, &self->all.arena, &name, err));
            ODP_TRY(find(self, name, "used in a filter", &at, err));
            ODP_TRY(check_filterable(self, at, !list && self->source->links_set, err));
            self->is_chosen[at] = true;
        }
    }
    return ODP_OK;
}

static void mark_units(chooser *self)
{
    for (int i = 0; i < self->all.count; i++) {
        int unit = self->is_chosen[i] && *self->all.fields[i].unit
                       ? odp_schema_find(&self->all, self->all.fields[i].unit)
                       : -1;
        if (unit >= 0) self->is_chosen[unit] = true;
    }
}

static odp_status mark_named_key(chooser *self, odp_error *err)
{
    const char *name;
    for (int i = 0; i < self->all.count; i++) self->all.fields[i].key = 0;
    for (size_t i = 0; (name = sync_setting_item(self->settings, "key", i)); i++) {
        int at;
        ODP_TRY(find(self, name, "part of the key", &at, err));
        self->all.fields[at].key = (int)i + 1;
    }
    return ODP_OK;
}

static odp_status mark_key(chooser *self, odp_error *err)
{
    if (self->apply == SYNC_APPEND) return ODP_OK;
    if (sync_setting_item(self->settings, "key", 0)) return mark_named_key(self, err);
    if (self->source->key_form == ODP_KEY_TRUE) return ODP_OK;
    if (self->apply == SYNC_UPSERT)
        return odp_fail_hint(
            err, self->stored ? ODP_DECISION : ODP_USAGE,
            "name the fields that identify a row with --key A,B; or use --apply sum to add up amounts, "
            "or --apply append to keep every record",
            "SAP gives this source no real key: %s",
            self->source->key_form == ODP_KEY_GENERATED ? "its key is a generated number"
                                                        : "its declared key is every column");
    for (int i = 0; i < self->all.count; i++) {
        odp_field *field = &self->all.fields[i];
        bool is_dimension = !field->measure && !self->source->schema.fields[i].measure && i != self->record_mode;
        field->key = self->is_chosen[i] && field->role == ODP_ROLE_DATA && is_dimension ? i + 1 : 0;
    }
    return ODP_OK;
}

/* Amounts in different currencies must never be added up, so in a sum table the currency is part of the key. */
static odp_status finish_key(chooser *self, odp_error *err)
{
    bool has_key = self->apply == SYNC_APPEND;
    for (int i = 0; i < self->all.count; i++) {
        odp_field *field = &self->all.fields[i];
        self->is_chosen[i] |= field->key > 0;
        has_key |= field->key > 0;
        if (self->apply != SYNC_SUM || !field->measure || !self->is_chosen[i]) continue;
        if (field->key)
            return odp_fail_hint(err, ODP_USAGE, "change --key or --sum", "%s is both summed and part of the key",
                                 field->name);
        int unit = odp_schema_find(&self->all, field->unit);
        if (unit >= 0 && !self->all.fields[unit].key) self->all.fields[unit].key = self->all.count + unit;
    }
    return has_key ? ODP_OK
                   : odp_fail_hint(err, ODP_USAGE, "name one with --key, or choose more --fields",
                                   "no field is left to sum by");
}

static odp_status check_key(const chooser *self, odp_error *err)
{
    if (self->apply != SYNC_UPSERT || self->record_mode < 0 || !self->source->links_set) return ODP_OK;
    for (int i = 0; i < self->all.count; i++)
        if (self->all.fields[i].key && (i == self->record_mode || is_negated(self->source, i)))
            return odp_fail_hint(
                err, ODP_USAGE, "name a --key without it, or use --apply sum or --apply append",
                "%s cannot be part of the key: SAP changes it in reversals, which would miss their rows",
                self->all.fields[i].name);
    return ODP_OK;
}

static odp_status add_field(const chooser *self, odp_field field, odp_schema *chosen, odp_error *err)
{
    if (self->apply == SYNC_APPEND) field.key = field.role == ODP_ROLE_ARRIVAL;
    bool is_date = field.edm == ODP_EDM_DATETIME || field.edm == ODP_EDM_DATETIMEOFFSET;
    if (field.role == ODP_ROLE_DATA)
        field.type = is_date && sync_setting_flag(self->settings, "dates-as-text") ? ODP_TYPE_TEXT
                                                                                   : odp_field_default_type(&field);
    field.slot = chosen->count;
    if (odp_schema_find(chosen, field.name) >= 0)
        return odp_fail(err, ODP_ERROR, "this source has a field %s of its own", field.name);
    return odp_schema_add(chosen, &field, err);
}

static odp_status add_record_fields(const chooser *self, odp_schema *chosen, odp_error *err)
{
    odp_field arrival = {.name = "odp_seq",
                         .path = "",
                         .label = "Arrival number",
                         .edm = ODP_EDM_INT64,
                         .type = ODP_TYPE_INTEGER,
                         .role = ODP_ROLE_ARRIVAL};
    ODP_TRY(add_field(self, arrival, chosen, err));
    for (int i = 0; i < self->all.count; i++) {
        odp_field field = self->all.fields[i];
        if (field.role == ODP_ROLE_DATA) continue;
        bool is_mode = field.role == ODP_ROLE_CHANGE_MODE;
        field.name = is_mode ? "odp_mode" : "odp_count";
        field.label = is_mode ? "Change mode" : "Row count";
        field.type = is_mode ? ODP_TYPE_TEXT : ODP_TYPE_INTEGER;
        ODP_TRY(add_field(self, field, chosen, err));
    }
    return ODP_OK;
}

static odp_status choose(chooser *self, bool keeps_stored, odp_schema *chosen, odp_error *err)
{
    ODP_TRY(odp_schema_copy(&self->all, &self->source->schema, err));
    for (int i = 0; keeps_stored && self->stored && i < self->all.count; i++)
        self->is_chosen[i] = odp_schema_find(self->stored, self->all.fields[i].name) >= 0;
    ODP_TRY(mark_measures(self, err));
    ODP_TRY(mark_named(self, err));
    mark_units(self);
    ODP_TRY(mark_key(self, err));
    ODP_TRY(finish_key(self, err));
    ODP_TRY(check_key(self, err));
    for (int i = 0; i < self->all.count; i++)
        if (self->is_chosen[i] && self->all.fields[i].role == ODP_ROLE_DATA)
            ODP_TRY(add_field(self, self->all.fields[i], chosen, err));
    if (self->apply == SYNC_APPEND) ODP_TRY(add_record_fields(self, chosen, err));
    return odp_schema_index_keys(chosen, err);
}

odp_status sync_fields_choose(const odp_source *source, const json_t *settings, const odp_schema *stored,
                              bool keeps_stored, odp_schema *chosen, odp_error *err)
{
    chooser self = {
        source, settings, stored, sync_apply_of(settings), -1, {0}, odp_alloc((size_t)source->schema.count)};
    odp_status rc = self.is_chosen ? choose(&self, keeps_stored, chosen, err) : odp_fail_memory(err);
    odp_schema_free(&self.all);
    odp_free(self.is_chosen);
    return rc;
}
