#include "store/history/common_fields.h"

#include "store/codec/block.h"

static bool holds_numbers(const odp_field *field)
{
    return odp_field_is_numeric(field) || field->type == ODP_TYPE_DIGITS;
}

static void set_type(odp_field *field, odp_type type, odp_edm edm)
{
    if (field->type == type) return;
    field->type = type;
    field->edm = edm;
    field->length = field->precision = 0;
}

static int decimals_of(const odp_field *field)
{
    return field->type == ODP_TYPE_DECIMAL || field->type == ODP_TYPE_DIGITS ? field->scale : 0;
}

static void make_room_for(const odp_field *old, odp_field *field)
{
    int old_scale = decimals_of(old);
    int scale = decimals_of(field);
    if (old->type == field->type && old_scale == scale) return;
    if (!holds_numbers(old) || !holds_numbers(field)) {
        set_type(field, ODP_TYPE_TEXT, ODP_EDM_STRING);
    } else if (old->type == ODP_TYPE_FLOAT || field->type == ODP_TYPE_FLOAT) {
        set_type(field, ODP_TYPE_FLOAT, ODP_EDM_DOUBLE);
    } else {
        set_type(field, ODP_TYPE_DECIMAL, ODP_EDM_DECIMAL);
        field->scale = old_scale < 0 || scale < 0 ? -1 : old_scale > scale ? old_scale : scale;
        if (field->scale != scale) field->precision = 0;
    }
}

static odp_status add(odp_schema *common, odp_field field, const odp_schema *earlier, odp_error *err)
{
    if (odp_schema_find(common, field.name) >= 0) return ODP_OK;
    int old = odp_schema_find(earlier, field.name);
    if (old >= 0) make_room_for(&earlier->fields[old], &field);
    field.slot = common->count;
    return odp_schema_add(common, &field, err);
}

odp_status odp_common_fields_choose(const odp_schema *earlier, const odp_schema *later, odp_texts chosen,
                                    odp_common_fields *common, odp_error *err)
{
    odp_schema *schema = &common->schema;
    for (int i = 0; i < later->count; i++)
        if (!chosen.count || later->fields[i].key) ODP_TRY(add(schema, later->fields[i], earlier, err));
    for (int i = 0, at; i < chosen.count; i++) {
        ODP_TRY(odp_schema_require(later, chosen.items[i], &at, err));
        ODP_TRY(add(schema, later->fields[at], earlier, err));
    }
    common->compared_count = schema->count;
    for (int i = 0; i < earlier->key_count; i++) {
        odp_field field = earlier->fields[earlier->keys[i]];
        int kept = odp_schema_find(later, field.name);
        field.key = 0;
        ODP_TRY(add(schema, kept < 0 ? field : later->fields[kept], earlier, err));
    }
    return odp_schema_index_keys(schema, err);
}

odp_status odp_common_fields_locate(const odp_common_fields *common, const odp_schema *layout, odp_schema *located,
                                    odp_error *err)
{
    ODP_TRY(odp_schema_copy(located, &common->schema, err));
    for (odp_field *field = located->fields; field < located->fields + located->count; field++) {
        int at = odp_schema_find(layout, field->name);
        field->slot = at < 0 ? ODP_BLOCK_MOST_SLOTS : layout->fields[at].slot;
    }
    return ODP_OK;
}
