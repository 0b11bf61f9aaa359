#include "sync/contract/structure.h"

static bool holds_numbers(const odp_field *field)
{
    return field->type == ODP_TYPE_INTEGER || field->type == ODP_TYPE_DECIMAL;
}

static bool has_same_form(const odp_field *old, const odp_field *field)
{
    if (old->type == field->type)
        return old->type == ODP_TYPE_DIGITS ? old->scale - old->added_decimals == field->scale - field->added_decimals
                                            : old->type != ODP_TYPE_TEXT || old->edm == field->edm;
    /* A long decimal is text as a key and a number otherwise. */
    if (old->edm == ODP_EDM_DECIMAL && field->edm == ODP_EDM_DECIMAL && !(old->key && field->key)) return true;
    return holds_numbers(old) && holds_numbers(field);
}

odp_fit odp_field_fit(const odp_field *stored, const odp_field *declared)
{
    if (!has_same_form(stored, declared) || (stored->masked && !declared->masked)) return ODP_OTHER_TYPE;
    bool is_padded = declared->type == ODP_TYPE_TEXT && declared->digits_only;
    return is_padded && (!stored->digits_only || stored->length != declared->length) ? ODP_PADDED_ANEW : ODP_FITS;
}

bool odp_field_same_size(const odp_field *a, const odp_field *b)
{
    return a->length == b->length && a->precision == b->precision && a->scale == b->scale && a->edm == b->edm;
}

/* 0 stands for no limit. */
static int wider(int a, int b)
{
    return a == 0 || b == 0 ? 0 : a > b ? a : b;
}

/* The precision that keeps room for the field's digits before the point. */
static int precision_at(const odp_field *field, int scale)
{
    return field->precision && scale >= 0 ? field->precision - field->scale + scale : field->precision;
}

/* A column never narrows, since its old rows may fill it. */
static void widen(const odp_field *old, odp_field *field)
{
    if (old->type == ODP_TYPE_DECIMAL && field->type == ODP_TYPE_INTEGER) field->type = ODP_TYPE_DECIMAL;
    field->length = wider(old->length, field->length);
    if (old->edm == ODP_EDM_DECIMAL && field->edm == ODP_EDM_DECIMAL) {
        int scale = old->scale < 0 || field->scale < 0 ? -1 : old->scale > field->scale ? old->scale : field->scale;
        field->precision = wider(precision_at(old, scale), precision_at(field, scale));
        field->added_decimals = *field->unit && scale >= 0 ? scale - field->scale : 0;
        field->scale = scale;
    }
}

static odp_field merge_field(const odp_merging *merging, odp_field field, int *unused_slot)
{
    const odp_schema *stored = &merging->stored->schema;
    int at = odp_schema_find(stored, field.name);
    const odp_field *old = at >= 0 && !stored->fields[at].dropped ? &stored->fields[at] : NULL;
    odp_fit fit = old ? odp_field_fit(old, &field) : ODP_OTHER_TYPE;
    if (fit == ODP_OTHER_TYPE) {
        field.slot = (*unused_slot)++;
        field.added_after_load = !merging->is_load && !merging->is_chosen;
        return field;
    }
    field.slot = old->slot;
    if (*old->label && !merging->is_load) field.label = old->label; /* another logon language is no change */
    field.in_utc &= old->in_utc || merging->is_load; /* the decoder keeps converted times away from local ones */
    if (fit == ODP_PADDED_ANEW) return field;
    field.added_after_load = old->added_after_load && !merging->is_load;
    widen(old, &field);
    return field;
}

/* A field that SAP has dropped keeps its data until the user chooses other fields, or its rows become totals. */
static bool stays_dropped(const odp_merging *merging, const odp_contract *wanted, const odp_field *old)
{
    odp_texts named = wanted->settings.fields;
    if (old->role != ODP_ROLE_DATA || odp_schema_find(&merging->source->schema, old->name) >= 0) return false;
    if (odp_texts_have(wanted->settings.exclude, old->name)) return false;
    if (wanted->apply == ODP_SUM && merging->stored->apply != ODP_SUM) return false;
    return !named.count || odp_texts_have(named, old->name) ||
           odp_texts_same_names(named, merging->stored->settings.fields);
}

/* Puts the stored field back behind the one that it followed. */
static odp_status keep_dropped(const odp_schema *stored, int index, odp_contract *wanted, odp_error *err)
{
    odp_schema *merged = &wanted->schema;
    odp_field field = stored->fields[index];
    field.masked |= odp_texts_have(wanted->settings.mask, field.name);
    field.dropped = true;
    field.key = 0;
    int place = 0;
    for (int before = index - 1; before >= 0 && place == 0; before--)
        place = odp_schema_find(merged, stored->fields[before].name) + 1;
    ODP_TRY(odp_schema_add(merged, &field, err));
    field = merged->fields[merged->count - 1];
    memmove(merged->fields + place + 1, merged->fields + place, (size_t)(merged->count - 1 - place) * sizeof field);
    merged->fields[place] = field;
    return ODP_OK;
}

odp_status odp_structure_merge(const odp_merging *merging, const odp_schema *chosen, odp_contract *wanted,
                               odp_error *err)
{
    const odp_schema *stored = &merging->stored->schema;
    odp_schema *merged = &wanted->schema;
    int unused_slot = 0;
    for (int i = 0; i < stored->count; i++)
        if (stored->fields[i].slot >= unused_slot) unused_slot = stored->fields[i].slot + 1;
    for (int i = 0; i < chosen->count; i++) {
        odp_field field = merge_field(merging, chosen->fields[i], &unused_slot);
        ODP_TRY(odp_schema_add(merged, &field, err));
    }
    for (int i = 0; i < stored->count; i++)
        if (stays_dropped(merging, wanted, &stored->fields[i])) ODP_TRY(keep_dropped(stored, i, wanted, err));
    if (merged->count > ODP_MAX_FIELDS + 3)
        return odp_fail_remedy(err, ODP_DECISION, ODP_REMEDY_FEWER_FIELDS, "the table would have too many fields");
    return odp_schema_index_keys(merged, err);
}
