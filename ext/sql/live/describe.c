#include "sql/live/describe.h"

const odp_listed_column odp_describe_columns[ODP_DESCRIBE_COLUMNS] = {
    {"field", ODP_TYPE_TEXT},  {"label", ODP_TYPE_TEXT}, {"type", ODP_TYPE_TEXT},       {"key", ODP_TYPE_INTEGER},
    {"filter", ODP_TYPE_TEXT}, {"unit", ODP_TYPE_TEXT},  {"measure", ODP_TYPE_BOOLEAN}, {"sap_type", ODP_TYPE_TEXT}};

static const char *const filters[] = {[ODP_FILTER_ANY] = "any",
                                      [ODP_FILTER_NEVER] = "no",
                                      [ODP_FILTER_SINGLE_VALUE] = "one value",
                                      [ODP_FILTER_MULTI_VALUE] = "values",
                                      [ODP_FILTER_INTERVAL] = "range"};

static void add_sap_type(const odp_field *field, odp_buf *out)
{
    odp_buf_puts(out, odp_edm_name(field->edm));
    if (field->edm != ODP_EDM_DECIMAL || !field->precision) {
        if (field->length) odp_buf_printf(out, "(%d)", field->length);
    } else if (field->scale < 0) {
        odp_buf_printf(out, "(%d)", field->precision);
    } else {
        odp_buf_printf(out, "(%d,%d)", field->precision, field->scale);
    }
}

static void set_spelled(odp_batch *batch, int column, void (*spell)(const odp_field *, odp_buf *),
                        const odp_field *field)
{
    odp_buf text = {0};
    spell(field, &text);
    odp_list_set_text(batch, column, odp_buf_text(&text));
    batch->arena.failed |= text.failed;
    odp_buf_free(&text);
}

static bool fill(void *items, int index, odp_batch *batch)
{
    const odp_field *field = (const odp_field *)items + index;
    odp_list_set_text(batch, ODP_DESCRIBE_FIELD, field->name);
    odp_list_set_text(batch, ODP_DESCRIBE_LABEL, field->label);
    set_spelled(batch, ODP_DESCRIBE_TYPE, odp_field_declare, field);
    odp_list_set(batch, ODP_DESCRIBE_KEY, field->key ? odp_int(field->key) : (odp_value){0});
    odp_list_set_text(batch, ODP_DESCRIBE_FILTER, filters[field->restriction]);
    odp_list_set_text(batch, ODP_DESCRIBE_UNIT, field->unit);
    odp_list_set(batch, ODP_DESCRIBE_MEASURE, odp_int(field->measure));
    set_spelled(batch, ODP_DESCRIBE_SAP_TYPE, add_sap_type, field);
    return true;
}

static bool fill_data(void *items, int index, odp_batch *batch)
{
    return ((const odp_field *)items)[index].role == ODP_ROLE_DATA && fill(items, index, batch);
}

odp_status odp_describe_fields_open(const odp_schema *fields, odp_stream **stream, odp_error *err)
{
    return odp_list_open(
        &(odp_list){odp_describe_columns, ODP_DESCRIBE_COLUMNS, fields->count, fields->fields, fill, NULL}, stream,
        err);
}

odp_status odp_describe_open(odp_source *source, odp_stream **stream, odp_error *err)
{
    odp_list list = {
        odp_describe_columns, ODP_DESCRIBE_COLUMNS, source->schema.count, source->schema.fields, fill_data, NULL};
    return odp_list_open(&list, stream, err);
}
