#include "sync/contract/fields.h"

typedef struct chooser {
    const odp_source *source;
    const odp_table_settings *settings;
    const odp_schema *stored;
    odp_apply apply;
    bool has_delta;
    bool holds_sap_key; /* which a key of the user's own is checked against */
    bool keeps_stored;
    int record_mode;
    odp_schema all; /* the source's fields, with our key and measures */
    bool *is_chosen;
} chooser;

bool odp_is_amount(const odp_source *source, int field)
{
    const odp_field *declared = &source->schema.fields[field];
    if (declared->key || declared->role != ODP_ROLE_DATA || !odp_field_is_numeric(declared)) return false;
    if (declared->measure) return true;
    for (int i = 0; i < source->schema.count; i++)
        if (source->schema.fields[i].measure && source->schema.fields[i].role == ODP_ROLE_DATA) return false;
    bool is_timestamp = declared->precision == 15 && declared->scale == 0;
    return (declared->edm == ODP_EDM_DECIMAL && !is_timestamp) || declared->type == ODP_TYPE_FLOAT;
}

/* *index is -1 for a field that the table has and SAP has dropped, unless nothing works without that field. */
static odp_status find(const chooser *self, const char *name, const char *vital_as, int *index, odp_error *err)
{
    if (odp_schema_find(&self->all, name) < 0 && self->stored && odp_schema_find(self->stored, name) >= 0) {
        *index = -1;
        if (!vital_as) return ODP_OK;
        return odp_fail_remedy(err, ODP_DECISION, ODP_REMEDY_OTHER_SETTINGS, "SAP has dropped %s, which is %s", name,
                               vital_as);
    }
    ODP_TRY(odp_schema_require(&self->all, name, index, err));
    if (self->all.fields[*index].role == ODP_ROLE_DATA) return ODP_OK;
    return odp_fail_remedy(err, ODP_USAGE, ODP_REMEDY_APPEND, "%s describes a change, and is no field of the table",
                           name);
}

static odp_status mark_measures(chooser *self, odp_error *err)
{
    odp_texts named = self->settings->sum;
    if (named.count && self->apply != ODP_SUM)
        return odp_fail_remedy(err, ODP_USAGE, ODP_REMEDY_SUM, "only a sum table adds up fields");
    if (self->apply != ODP_SUM) return ODP_OK;
    int count = named.count;
    for (odp_field *field = self->all.fields; field < self->all.fields + self->all.count; field++) {
        /* A measure that is kept and not summed would show the last difference as if it were a total. */
        bool is_wanted = !named.count || (self->has_delta && odp_texts_have(self->settings->fields, field->name));
        field->measure &= is_wanted && field->role == ODP_ROLE_DATA && odp_field_is_numeric(field);
        count += field->measure;
    }
    for (int i = 0; i < named.count; i++) {
        int at;
        ODP_TRY(find(self, named.items[i], NULL, &at, err));
        if (at < 0) continue;
        odp_field *field = &self->all.fields[at];
        if (!odp_field_is_numeric(field) || field->type == ODP_TYPE_BOOLEAN)
            return odp_fail_hint(err, ODP_USAGE, "only amounts and quantities can be summed", "%s is not a number",
                                 field->name);
        field->measure = self->is_chosen[at] = true;
    }
    if (count) return ODP_OK;
    return odp_fail_remedy(err, ODP_USAGE, ODP_REMEDY_NAME_MEASURES, "SAP marks no field of this source as a measure");
}

/* Without delta there are no differences, and only SAP's own mark tells an amount from a price. */
static bool is_unsummed_amount(const chooser *self, int index)
{
    return self->apply == ODP_SUM && !self->all.fields[index].measure && odp_is_amount(self->source, index) &&
           (self->has_delta || self->source->schema.fields[index].measure);
}

static odp_status check_filterable(const chooser *self, int index, bool filters_deltas, odp_error *err)
{
    const odp_field *field = &self->all.fields[index];
    if (self->apply == ODP_SUM && field->measure)
        return odp_fail_hint(err, ODP_USAGE, "filter the totals in your queries",
                             "%s is summed, and a filter on it would leave parts out of the totals", field->name);
    if (!filters_deltas || self->apply == ODP_UPSERT) return ODP_OK;
    if (index == self->record_mode)
        return odp_fail_hint(err, ODP_USAGE, "leave this filter out",
                             "%s is the record mode, so a filter on it would lose reversals", field->name);
    if (!odp_is_amount(self->source, index)) return ODP_OK;
    return odp_fail_hint(err, ODP_USAGE, "filter the records in your queries",
                         "a record may hold a difference in %s, or negate it, so a filter on it would lose reversals",
                         field->name);
}

static odp_status mark_filtered(chooser *self, odp_texts expressions, bool filters_deltas, odp_error *err)
{
    for (int i = 0; i < expressions.count; i++) {
        const char *name;
        int at;
        ODP_TRY(odp_row_filter_field(expressions.items[i], &self->all.arena, &name, err));
        ODP_TRY(find(self, name, "used in a filter", &at, err));
        ODP_TRY(check_filterable(self, at, filters_deltas, err));
        self->is_chosen[at] = true;
    }
    return ODP_OK;
}

static bool is_excluded(const chooser *self, const char *name)
{
    return odp_texts_have(self->settings->exclude, name);
}

/* An excluded field that the table cannot do without is chosen like any other, and refused once the contract is whole.
 */
static odp_status mark_named(chooser *self, const char *record_mode, odp_error *err)
{
    odp_texts named = self->settings->fields;
    for (int i = 0; i < self->all.count; i++) {
        bool is_no_use = is_unsummed_amount(self, i) || (self->apply == ODP_SUM && self->all.fields[i].generated);
        self->is_chosen[i] =
            (self->is_chosen[i] || (!named.count && !is_excluded(self, self->all.fields[i].name))) && !is_no_use;
    }
    for (int i = 0; i < named.count; i++) {
        int at = -1;
        if (!is_excluded(self, named.items[i])) ODP_TRY(find(self, named.items[i], NULL, &at, err));
        if (at >= 0) self->is_chosen[at] = true;
    }
    if (record_mode) ODP_TRY(find(self, record_mode, "the record mode", &self->record_mode, err));
    if (self->record_mode >= 0) self->is_chosen[self->record_mode] = true;
    ODP_TRY(mark_filtered(self, self->settings->filter, self->has_delta, err));
    return mark_filtered(self, self->settings->load_filter, false, err);
}

static void mark_units(chooser *self)
{
    for (int i = 0; i < self->all.count; i++) {
        const odp_field *field = &self->all.fields[i];
        int unit = self->is_chosen[i] && *field->unit ? odp_schema_find(&self->all, field->unit) : -1;
        if (unit >= 0) self->is_chosen[unit] = true;
    }
}

static odp_status mark_named_key(chooser *self, odp_error *err)
{
    for (int i = 0; i < self->all.count; i++) self->all.fields[i].key = 0;
    for (int i = 0; i < self->settings->key.count; i++) {
        int at;
        ODP_TRY(find(self, self->settings->key.items[i], "part of the key", &at, err));
        self->all.fields[at].key = i + 1;
    }
    return ODP_OK;
}

static odp_status mark_key(chooser *self, odp_error *err)
{
    if (self->apply == ODP_APPEND) return ODP_OK;
    if (self->settings->key.count) return mark_named_key(self, err);
    if (self->source->key_form == ODP_KEY_TRUE) return ODP_OK;
    if (self->apply == ODP_UPSERT)
        return odp_fail_remedy(err, self->stored ? ODP_DECISION : ODP_USAGE, ODP_REMEDY_KEY_OR_MODE,
                               "SAP gives this source no real key: %s",
                               self->source->key_form == ODP_KEY_GENERATED ? "its key is a generated number"
                                                                           : "its declared key is every column");
    for (int i = 0; i < self->all.count; i++) {
        odp_field *field = &self->all.fields[i];
        bool is_dimension =
            !field->measure && !self->source->schema.fields[i].measure && i != self->record_mode && !field->generated;
        field->key = self->is_chosen[i] && field->role == ODP_ROLE_DATA && is_dimension ? i + 1 : 0;
    }
    return ODP_OK;
}

/* Amounts in different currencies must never be added up, so in a sum table the currency is part of the key. */
static odp_status finish_key(chooser *self, odp_error *err)
{
    bool has_key = self->apply == ODP_APPEND;
    bool has_measure = self->apply != ODP_SUM || self->settings->sum.count;
    for (int i = 0; i < self->all.count; i++) {
        odp_field *field = &self->all.fields[i];
        self->is_chosen[i] |= field->key > 0;
        has_key |= field->key > 0;
        if (self->apply != ODP_SUM || !field->measure || !self->is_chosen[i]) continue;
        has_measure = true;
        if (field->key)
            return odp_fail_hint(err, ODP_USAGE, "take it out of one of the two",
                                 "%s is both summed and part of the key", field->name);
        int unit = odp_schema_find(&self->all, field->unit);
        if (unit >= 0 && !self->all.fields[unit].key) self->all.fields[unit].key = self->all.count + unit;
    }
    if (!has_measure)
        return odp_fail_remedy(err, ODP_USAGE, ODP_REMEDY_NAME_MEASURES, "none of the chosen fields is a measure");
    if (has_key) return ODP_OK;
    return odp_fail_remedy(err, ODP_USAGE, ODP_REMEDY_MORE_DIMENSIONS, "no field is left to sum by");
}

/* Reversals negate amounts and change the record mode, and differences replace amounts. */
static odp_status check_reversals(const chooser *self, odp_error *err)
{
    for (int i = 0; self->has_delta && self->apply != ODP_APPEND && i < self->all.count; i++) {
        const odp_field *field = &self->all.fields[i];
        if (self->is_chosen[i] && is_unsummed_amount(self, i))
            return odp_fail_remedy(err, ODP_USAGE, ODP_REMEDY_SUM_OR_LEAVE_OUT,
                                   "%s may be an amount, so unless it is summed it would hold the last difference or "
                                   "split the totals",
                                   field->name);
        if (field->key && self->record_mode >= 0 && !self->keeps_stored &&
            (i == self->record_mode || odp_is_amount(self->source, i)))
            return odp_fail_remedy(
                err, ODP_USAGE, ODP_REMEDY_KEY_WITHOUT_IT,
                "%s cannot be part of the key: SAP changes it in reversals, which would miss their rows", field->name);
    }
    return ODP_OK;
}

static odp_status add_field(const chooser *self, odp_field field, odp_schema *chosen, odp_error *err)
{
    if (self->apply == ODP_APPEND) field.key = field.role == ODP_ROLE_ARRIVAL;
    bool is_date = field.edm == ODP_EDM_DATETIME || field.edm == ODP_EDM_DATETIMEOFFSET;
    /* SAP's key keeps the type of a key, in which long numbers stay apart. */
    if (field.role == ODP_ROLE_DATA && !(self->holds_sap_key && odp_source_key_has(self->source, field.name)))
        field.type = odp_field_default_type(&field);
    if (field.role == ODP_ROLE_DATA && is_date && self->settings->dates_as_text) field.type = ODP_TYPE_TEXT;
    field.masked = field.role == ODP_ROLE_DATA && odp_texts_have(self->settings->mask, field.name);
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

static odp_status choose(chooser *self, const char *record_mode, odp_schema *chosen, odp_error *err)
{
    ODP_TRY(odp_schema_copy(&self->all, &self->source->schema, err));
    for (int i = 0; i < self->all.count; i++)
        self->is_chosen[i] = self->keeps_stored ? odp_schema_find(self->stored, self->all.fields[i].name) >= 0
                                                : self->all.fields[i].key && self->holds_sap_key;
    ODP_TRY(mark_measures(self, err));
    ODP_TRY(mark_named(self, record_mode, err));
    mark_units(self);
    ODP_TRY(mark_key(self, err));
    ODP_TRY(finish_key(self, err));
    mark_units(self); /* a named key may have brought an amount */
    ODP_TRY(check_reversals(self, err));
    for (int i = 0; i < self->all.count; i++)
        if (self->is_chosen[i] && self->all.fields[i].role == ODP_ROLE_DATA)
            ODP_TRY(add_field(self, self->all.fields[i], chosen, err));
    if (self->apply == ODP_APPEND) ODP_TRY(add_record_fields(self, chosen, err));
    return odp_schema_index_keys(chosen, err);
}

odp_status odp_fields_choose(const odp_contract *contract, const odp_source *source, const odp_schema *stored,
                             bool keeps_stored, odp_schema *chosen, odp_error *err)
{
    chooser self = {.source = source,
                    .settings = &contract->settings,
                    .stored = stored,
                    .apply = contract->apply,
                    .has_delta = source->links_set != NULL,
                    .holds_sap_key = contract->apply != ODP_SUM && contract->sap_key_is != ODP_NOT_STORED,
                    .keeps_stored = keeps_stored,
                    .record_mode = -1,
                    .is_chosen = odp_alloc((size_t)source->schema.count)};
    odp_status rc = self.is_chosen ? choose(&self, contract->record_mode, chosen, err) : odp_fail_memory(err);
    odp_schema_free(&self.all);
    odp_free(self.is_chosen);
    return rc;
}
