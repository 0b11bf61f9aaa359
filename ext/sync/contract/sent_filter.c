#include "sync/contract/sent_filter.h"

#include "odata/read/literal.h"

typedef struct writer {
    odp_contract *contract;
    const odp_source *source;
    odp_buf *filter;
} writer;

/* SAP compares amounts in the form that it sends, and a filter's are true ones. */
static bool may_be_shifted(const odp_contract *contract, const odp_field *field)
{
    bool is_wide = contract->amounts.is_wide;
    return odp_form_may_shift(odp_form_from_name(contract->settings.amounts), is_wide) &&
           odp_amount_currency(&contract->schema, (int)(field - contract->schema.fields), is_wide) >= 0;
}

/* SAP may never report a row that stops matching, and a key is the one thing about a row that cannot change. */
static bool may_send(const writer *self, const odp_field *field)
{
    const odp_contract *contract = self->contract;
    if (field->masked || may_be_shifted(contract, field)) return false;
    if (!self->source->links_set || contract->settings.filter_in_sap) return true;
    /* What totals are grouped by can change, which only a source of differences is sure to report. */
    if (contract->apply == ODP_SUM && !contract->sap_key.count && !contract->settings.differences) return false;
    return odp_contract_identifies(contract, field);
}

/* The $filter of an init holds for its deltas too. */
static int sendable_count(const writer *self)
{
    return self->source->links_set ? self->contract->filter_count : self->contract->load_filter_end;
}

static bool send_term(const writer *self, int column)
{
    const odp_field *field = &self->contract->schema.fields[column];
    size_t size = self->filter->size;
    if (may_send(self, field))
        odp_row_filters_send(self->contract->filters, sendable_count(self), column, field, self->filter);
    return self->filter->size > size;
}

/* For a value that is not worth the doubt where a filter only saves work, such as an empty text or a GUID. */
static bool send_one_value(const writer *self, int column)
{
    const odp_field *field = &self->contract->schema.fields[column];
    for (int i = 0; may_send(self, field) && i < sendable_count(self); i++) {
        odp_row_filter *filter = &self->contract->filters[i];
        const odp_range *range = filter->ranges;
        if (filter->column != column || filter->excludes || filter->range_count != 1 || !range->has_low ||
            !range->has_high || !odp_value_equal(&range->low, &range->high))
            continue;
        filter->is_sent = odp_literal_add_equality(self->filter, field, &range->low);
        if (filter->is_sent) return true;
    }
    return false;
}

static bool is_filtered(const writer *self, int column)
{
    for (int i = 0; i < self->contract->load_filter_end; i++)
        if (self->contract->filters[i].column == column) return true;
    return false;
}

static odp_status fail_unsent(const writer *self, const odp_field *field, odp_error *err)
{
    if (field->masked)
        return odp_fail_hint(err, ODP_USAGE, "do not mask it", "SAP requires a filter on %s, and knows no pseudonyms",
                             field->name);
    if (may_be_shifted(self->contract, field))
        return odp_fail_hint(err, ODP_USAGE, "it can be sent only for a table whose amounts are taken as sent",
                             "SAP requires a filter on the amount %s, and may compare it in its internal form",
                             field->name);
    if (!may_send(self, field))
        return odp_fail_remedy(err, ODP_USAGE, ODP_REMEDY_FILTER_IN_SAP,
                               "SAP requires a filter on %s, but its deltas may not report a row that stops matching",
                               field->name);
    odp_error_set(err, ODP_USAGE, "SAP requires a filter on %s, and the one given cannot be sent to it%s", field->name,
                  field->restriction == ODP_FILTER_SINGLE_VALUE ? ": it takes one value" : "");
    return odp_set_remedy_for(err, ODP_REMEDY_GIVE_FILTER, field->name, NULL);
}

static odp_status send_required(const writer *self, bool insists, odp_error *err)
{
    const odp_schema *declared = &self->source->schema;
    const odp_schema *schema = &self->contract->schema;
    odp_texts missing = {0};
    for (const odp_field *field = declared->fields; field < declared->fields + declared->count; field++) {
        if (!field->required_in_filter) continue;
        int column = odp_schema_find(schema, field->name);
        if (column < 0 || !is_filtered(self, column))
            odp_texts_add(&missing, field->name, &self->contract->arena);
        else if (!send_term(self, column) && !send_one_value(self, column) && insists)
            return fail_unsent(self, &schema->fields[column], err);
    }
    if (self->contract->arena.failed) return odp_fail_memory(err);
    return insists && missing.count ? odp_source_fail_unfiltered(self->source, missing, err) : ODP_OK;
}

odp_status odp_contract_write_filter(odp_contract *contract, const odp_source *source, bool insists, odp_buf *filter,
                                     size_t *required_bytes, odp_error *err)
{
    const writer self = {contract, source, filter};
    ODP_TRY(send_required(&self, insists, err));
    *required_bytes = filter->size;
    for (int column = 0; contract->load_filter_end && column < contract->schema.count; column++) {
        int declared = odp_schema_find(&source->schema, contract->schema.fields[column].name);
        if (declared < 0 || !source->schema.fields[declared].required_in_filter) send_term(&self, column);
    }
    ODP_TRY(odp_buf_check(filter, err));
    if (!source->requires_filter || *required_bytes) return ODP_OK;
    /* The service does not say which filter it wants, so none can be spared. */
    *required_bytes = filter->size;
    return insists && !filter->size ? odp_source_fail_unfiltered(source, (odp_texts){0}, err) : ODP_OK;
}
