#include "sync/contract/compatibility.h"

#include "store/tables/reshape.h"
#include "sync/contract/personal_fields.h"
#include "sync/contract/structure.h"

typedef enum difference {
    WIDENED,
    REMOVED, /* by the user, or dropped by SAP */
    ADDED_BY_SAP,
    ADDED_BY_CHOICE, /* or padded anew: either way its values have to be read */
    MASKED,
    OTHER_TYPE,
    OTHER_MEASURES,
    OTHER_KEY_OR_MODE,
    OTHER_SAP_KEY,
    OTHER_FILTERS,
    OTHER_RECORD_MODE,
    OTHER_FORM,    /* of amounts */
    OTHER_AMOUNTS, /* SAP declares another currency field or scale, so that the form applies to other fields */
    OTHER_REQUEST, /* parameters, options, or whether deltas are read */
} difference;

typedef struct comparer {
    const odp_contract *stored, *wanted;
    odp_row_facts facts;
    odp_comparison *found;
} comparer;

static bool is_summed(const odp_contract *contract, const odp_field *field)
{
    return contract->apply == ODP_SUM && field->measure && !field->dropped;
}

/* Whether the field has a say in which rows there are. */
static bool selects_rows(const odp_contract *contract, const odp_field *field)
{
    for (int i = 0; i < contract->load_filter_end; i++)
        if (&contract->schema.fields[contract->filters[i].column] == field) return true;
    return field->key || sqlite3_stricmp(contract->record_mode, field->name) == 0;
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static const char *why_not_fill(const comparer *self, const odp_field *field)
{
    if (selects_rows(self->wanted, field) || self->found->rekeys) return "the stored rows lack values that they need";
    if (self->wanted->apply != ODP_UPSERT) return "a snapshot cannot supply values for totals or for past records";
    return self->facts.can_be_filled ? NULL : "a snapshot of a 2LIS source reads setup tables, which may be stale";
}

static const char *why_not_rekey(const comparer *self)
{
    const odp_contract *stored = self->stored;
    const odp_contract *wanted = self->wanted;
    if (stored->apply == ODP_SUM) return "the stored totals cannot be taken apart";
    if (stored->apply == ODP_APPEND) return "the stored records do not show which of them were the load";
    if (self->facts.are_overwritten) return "deltas under the old setting may have overwritten rows";
    if (self->facts.are_mixed) return "a field that was filled from a snapshot is newer than the rest of its rows";
    if (stored->lacks_marked_rows && wanted->apply != ODP_UPSERT) return "the record mode has left out rows";
    if (stored->filter && wanted->apply == ODP_UPSERT && !same_text(stored->filter, wanted->filter))
        return "SAP filters the deltas by the old key, and would not report a row that stops matching";
    for (int i = 0; i < wanted->schema.count; i++) {
        const odp_field *field = &wanted->schema.fields[i];
        if (field->added_after_load && (field->key || is_summed(wanted, field)))
            return "some rows are older than a field of the key or the totals, and lack its value";
    }
    return NULL;
}

static const char *why_not_other_record_mode(const comparer *self)
{
    const odp_contract *wanted = self->wanted;
    if (self->stored->apply != ODP_UPSERT) return NULL;
    if (!wanted->record_mode && !wanted->settings.record_mode) return "reversals could be taken for rows";
    if (self->stored->lacks_marked_rows) return "the old one has decided which rows are stored";
    int at = wanted->record_mode ? odp_schema_find(&wanted->schema, wanted->record_mode) : -1;
    return at >= 0 && wanted->schema.fields[at].added_after_load ? "some rows are older than that field" : NULL;
}

static bool filters_amounts(const odp_contract *contract)
{
    for (int i = 0; i < contract->load_filter_end; i++)
        if (odp_amount_currency(&contract->schema, contract->filters[i].column, contract->amounts.is_wide) >= 0)
            return true;
    return false;
}

static const char *why_not_other_amounts(const comparer *self)
{
    const odp_amount_terms *stored = &self->stored->amounts;
    bool may_differ = stored->rule.form == ODP_FORM_SHIFT || self->wanted->amounts.rule.form == ODP_FORM_SHIFT ||
                      (stored->rule.form == ODP_FORM_AS_SENT && stored->is_wide && !self->wanted->amounts.is_wide) ||
                      filters_amounts(self->wanted);
    return may_differ ? "SAP may now send its amounts in another form" : NULL;
}

/* The allow-list. NULL where the rows can stay, each time with the reason why they then equal a fresh load. */
static const char *why_not(const comparer *self, difference kind, const odp_field *field)
{
    switch (kind) {
    /* Every stored value is a value of the wider field too. A key's type is compared with the key. */
    case WIDENED:
    /* The other fields do not depend on it. If they did, the key or the filters differ too. */
    case REMOVED: return NULL;
    /* Older rows hold NULL, which says that they are older, and verify counts those. */
    case ADDED_BY_SAP: return selects_rows(self->wanted, field) ? "the stored rows lack values that they need" : NULL;
    /* A snapshot has its values. Rows that it shows ahead of the position come again, whole, with the next delta. */
    case ADDED_BY_CHOICE:
        return why_not_fill(self, field);
        /* A pseudonym depends on its value alone, so the stored values are masked where they are. */
    case MASKED:
        return odp_filters_need_clear(self->stored, field) ? "a filter has chosen the rows by its clear values" : NULL;
        /* An upsert table whose rows no delta has touched holds just the records that a load would read. */
    case OTHER_KEY_OR_MODE: return why_not_rekey(self);
    /* Totals and records do not depend on it. In an upsert table, one that was only found by its name has removed
     * nothing but proven reversals, and a new one removes nothing if it marks no stored row. */
    case OTHER_RECORD_MODE: return why_not_other_record_mode(self);
    /* The point is moved in the stored rows, exactly. */
    case OTHER_FORM:
        return odp_amount_terms_obstacle(&self->stored->amounts, &self->wanted->amounts, filters_amounts(self->stored));
    /* Amounts that are as sent stay so. Under an open form, the rows are checked to have none that it matters for. */
    case OTHER_AMOUNTS: return why_not_other_amounts(self);
    default: return "";
    }
}

static void list(odp_buf *items, const char *name, const char *what)
{
    odp_buf_printf(items, "%s%s %s", items->size ? ", " : "", name, what);
}

static void judge(const comparer *self, difference kind, const odp_field *field, const char *name, const char *what)
{
    const char *obstacle = why_not(self, kind, field);
    if (!obstacle) return;
    list(&self->found->obstacles, name, what);
    if (*obstacle) odp_buf_printf(&self->found->obstacles, " (%s)", obstacle);
}

static void judge_field(const comparer *self, difference kind, const odp_field *field, const char *what)
{
    list(&self->found->changes, field->name, what);
    judge(self, kind, field, field->name, what);
    self->found->changes_values |= kind != REMOVED || field->dropped;
    self->found->changes_shape |= kind == OTHER_TYPE;
    self->found->adds_fields |= kind == ADDED_BY_SAP;
    self->found->fills |= kind == ADDED_BY_CHOICE;
}

/* Of the field that holds an amount's currency; NULL where the form does not apply. */
static const char *currency_name(const odp_contract *contract, const odp_field *field)
{
    int column = (int)(field - contract->schema.fields);
    return odp_amount_currency(&contract->schema, column, contract->amounts.is_wide) < 0 ? NULL : field->unit;
}

static void compare_currencies(const comparer *self, const odp_field *old, const odp_field *field)
{
    const char *currency = currency_name(self->wanted, field);
    const char *old_currency = currency_name(self->stored, old);
    if (sqlite3_stricmp(old_currency, currency) == 0 &&
        (!currency || self->stored->amounts.is_wide == self->wanted->amounts.is_wide))
        return;
    size_t obstacles = self->found->obstacles.size;
    judge(self, OTHER_AMOUNTS, field, field->name, "has another currency field or scale");
    self->found->changes_values = true;
    self->found->changes_shape |= self->found->obstacles.size > obstacles;
    self->found->checks_amounts |= currency && self->stored->amounts.rule.form == ODP_FORM_OPEN;
}

static void compare_forms(const comparer *self)
{
    const odp_amount_rule *stored = &self->stored->amounts.rule;
    const odp_amount_rule *wanted = &self->wanted->amounts.rule;
    self->found->restates =
        stored->form != wanted->form || !odp_currencies_equal(&stored->currencies, &wanted->currencies);
    if (self->found->restates) judge(self, OTHER_FORM, NULL, "the form or the decimals of amounts", "have changed");
}

static void compare_field(const comparer *self, int column)
{
    const odp_field *field = &self->wanted->schema.fields[column];
    int at = odp_schema_find(&self->stored->schema, field->name);
    const odp_field *old = at < 0 || self->stored->schema.fields[at].dropped ? NULL : &self->stored->schema.fields[at];
    if (field->dropped) {
        if (old) judge_field(self, REMOVED, field, "dropped by SAP");
        return;
    }
    odp_fit fit = old ? odp_field_fit(old, field) : ODP_OTHER_TYPE;
    self->found->is_new[column] = fit != ODP_FITS;
    if (!old) {
        if (field->role == ODP_ROLE_DATA)
            judge_field(self, field->added_after_load ? ADDED_BY_SAP : ADDED_BY_CHOICE, field, "added");
        return;
    }
    bool identifies = field->key || (self->wanted->apply != ODP_SUM && odp_contract_identifies(self->wanted, field));
    if (fit == ODP_OTHER_TYPE || (fit == ODP_PADDED_ANEW && identifies))
        judge_field(self, OTHER_TYPE, field,
                    old->masked && !field->masked ? "is no longer masked" : "has another type");
    else if (fit == ODP_PADDED_ANEW)
        judge_field(self, ADDED_BY_CHOICE, field, "has other leading zeros");
    else if (!odp_field_same_size(old, field))
        judge_field(self, WIDENED, field, "widened");
    if (field->masked && !old->masked) judge_field(self, MASKED, old, "masked");
    if (fit == ODP_FITS) compare_currencies(self, old, field);
    if (self->found->rekeys || is_summed(self->stored, old) == is_summed(self->wanted, field)) return;
    judge(self, OTHER_MEASURES, field, field->name, field->measure ? "is now summed" : "is no longer summed");
    self->found->changes_shape = true;
}

static bool same_filters(const odp_contract *a, const odp_contract *b)
{
    if (a->filter_count != b->filter_count || a->load_filter_end != b->load_filter_end) return false;
    for (int i = 0; i < a->load_filter_end; i++) {
        const char *name = a->schema.fields[a->filters[i].column].name;
        if (odp_schema_find(&b->schema, name) != b->filters[i].column ||
            !odp_row_filter_equal(&a->filters[i], &b->filters[i]))
            return false;
    }
    /* A filter that was sent at the user's own risk may have left rows behind. */
    return !a->filter || !a->settings.filter_in_sap || b->settings.filter_in_sap;
}

static void compare_record_modes(const comparer *self)
{
    const odp_contract *stored = self->stored;
    const odp_contract *wanted = self->wanted;
    bool was_named = odp_named_record_mode(&stored->settings);
    bool is_named = odp_named_record_mode(&wanted->settings);
    bool is_same_field = sqlite3_stricmp(stored->record_mode, wanted->record_mode) == 0;
    if (is_same_field && (was_named == is_named || (is_named && stored->lacks_marked_rows))) return;
    char name[300];
    sqlite3_snprintf(sizeof name, name, "the record mode %s",
                     stored->record_mode ? stored->record_mode : wanted->record_mode);
    judge(self, OTHER_RECORD_MODE, NULL, name, "has changed");
    self->found->checks_marks = stored->apply == ODP_UPSERT && wanted->apply == ODP_UPSERT && wanted->record_mode;
}

static void compare_requests(const comparer *self)
{
    const odp_table_settings *stored = &self->stored->settings;
    const odp_table_settings *wanted = &self->wanted->settings;
    if (!odp_texts_equal(stored->parameter, wanted->parameter))
        judge(self, OTHER_REQUEST, NULL, "the parameters", "have changed");
    if (!odp_texts_equal(stored->option, wanted->option))
        judge(self, OTHER_REQUEST, NULL, "the options", "have changed");
    if (stored->no_delta != wanted->no_delta)
        judge(self, OTHER_REQUEST, NULL, "the source",
              wanted->no_delta ? "is to be read whole" : "is to be read by delta");
}

odp_status odp_contracts_compare(const odp_contract *stored, const odp_contract *wanted, odp_row_facts facts,
                                 odp_comparison *found, odp_error *err)
{
    const comparer self = {stored, wanted, facts, found};
    if (!(found->is_new = odp_alloc((size_t)wanted->schema.count))) return odp_fail_memory(err);
    bool is_same_mode = stored->apply == wanted->apply;
    found->rekeys = found->changes_shape = !is_same_mode || !odp_schema_same_key(&stored->schema, &wanted->schema);
    if (found->rekeys)
        judge(&self, OTHER_KEY_OR_MODE, NULL, is_same_mode ? "the key" : "the apply mode", "has changed");
    if (!odp_texts_same_names(stored->sap_key, wanted->sap_key))
        judge(&self, OTHER_SAP_KEY, NULL, "in SAP, the key", "has changed");
    if (!same_filters(stored, wanted)) judge(&self, OTHER_FILTERS, NULL, "the filters", "have changed");
    compare_requests(&self);
    compare_record_modes(&self);
    compare_forms(&self);
    for (int column = 0; column < wanted->schema.count; column++) compare_field(&self, column);
    for (const odp_field *old = stored->schema.fields; old < stored->schema.fields + stored->schema.count; old++)
        if (old->role == ODP_ROLE_DATA && odp_schema_find(&wanted->schema, old->name) < 0)
            judge_field(&self, REMOVED, old, "removed");
    return found->obstacles.failed || found->changes.failed ? odp_fail_memory(err) : ODP_OK;
}

void odp_comparison_free(odp_comparison *found)
{
    odp_buf_free(&found->obstacles);
    odp_buf_free(&found->changes);
    odp_free(found->is_new);
    *found = (odp_comparison){0};
}
