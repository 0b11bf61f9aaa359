#include "export/spell.h"
#include "ui/json.h"
#include "ui/profile.h"

/* Amounts are strings, since many readers of JSON would round a long one. */
static json_t *json_value(const odp_field *field, const odp_value *value)
{
    if (value->kind == ODP_NULL) return json_null();
    if (value->kind == ODP_INT && field->type == ODP_TYPE_BOOLEAN) return json_boolean(value->integer);
    if (value->kind == ODP_INT && field->type == ODP_TYPE_INTEGER) return json_integer(value->integer);
    if (value->kind == ODP_TEXT) return cli_json_bytes(value->bytes, value->size);
    odp_buf text = {0};
    export_spell_printable(field, value, &text);
    json_t *spelled = text.failed ? NULL : cli_json_bytes(text.data, text.size);
    odp_buf_free(&text);
    return spelled;
}

static json_t *json_commonest(const odp_field_profile *profile)
{
    json_t *list = json_array();
    for (const odp_common_value *at = profile->commonest; at < profile->commonest + profile->commonest_count; at++)
        cli_json_append(&list, json_pack("{so sI sb}", "value", json_value(profile->field, &at->value), "rows",
                                         (json_int_t)at->rows, "rows_is_lower_bound", at->may_have_more));
    return list;
}

static json_t *json_joins(const odp_field_profile *profile)
{
    json_t *list = json_array();
    for (const odp_join *join = profile->joins; join; join = join->next)
        cli_json_append(&list, json_pack("{so so sb sb si si}", "table", cli_json_text(join->table), "field",
                                         cli_json_text(join->field), "is_key", join->is_key, "is_named_alike",
                                         join->is_named_alike, "values_found", join->found, "values_tried",
                                         profile->sample_count));
    return list;
}

static json_t *json_field(const odp_field_profile *profile)
{
    const odp_field *field = profile->field;
    const char *kind = !profile->filled ? "empty" : odp_field_is_constant(profile) ? "constant" : "varied";
    return json_pack("{ss ss ss so ss sI sI sI sI sI sb so so so sb so}", "field", field->name, "label", field->label,
                     "type", odp_type_name(field->type), "key", field->key ? json_integer(field->key) : json_null(),
                     "kind", kind, "filled", (json_int_t)profile->filled, "nulls", (json_int_t)profile->nulls, "blanks",
                     (json_int_t)profile->blanks, "zeros", (json_int_t)profile->zeros, "distinct",
                     (json_int_t)profile->distinct, "distinct_is_estimate", profile->is_distinct_estimated, "min",
                     json_value(field, &profile->lowest), "max", json_value(field, &profile->highest), "commonest",
                     json_commonest(profile), "commonest_is_estimate", profile->may_lack_common_values, "joins",
                     json_joins(profile));
}

odp_status cli_profile_print_json(const odp_table *table, const odp_table_profile *profile, odp_error *err)
{
    json_t *fields = json_array();
    for (int i = 0; i < profile->count; i++) cli_json_append(&fields, json_field(&profile->fields[i]));
    return cli_print_json(
        json_pack("{so sI so}", "table", cli_json_text(table->name), "rows", (json_int_t)table->rows, "fields", fields),
        err);
}
