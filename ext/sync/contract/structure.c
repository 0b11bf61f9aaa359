#include "sync/contract/structure.h"

#include "store/tables/reshape.h"

static void list(odp_buf *items, const char *what, const char *name)
{
    odp_buf_printf(items, "%s%s %s", items->size ? ", " : "", name, what);
}

static void conflict(sync_structure *found, const char *what, const char *name)
{
    list(&found->conflicts, what, name);
    found->conflict_count++;
}

static bool holds_numbers(const odp_field *field)
{
    return field->type == ODP_TYPE_INTEGER || field->type == ODP_TYPE_DECIMAL;
}

/* Beside a --key, SAP's own key tells apart the rows that share it. An append table looks up no rows. */
static bool finds_rows(const sync_merging *merging, const odp_field *old)
{
    if (old->key) return true;
    if (merging->is_summed || odp_schema_find_role(merging->stored, ODP_ROLE_ARRIVAL) >= 0) return false;
    return odp_source_key_has(merging->source, old->name);
}

static bool is_compatible(const sync_merging *merging, const odp_field *old, const odp_field *field)
{
    /* SAP pads digits to their field's length, so a delta would no longer find the stored rows. */
    if (old->digits_only && field->digits_only && old->length != field->length && finds_rows(merging, old))
        return false;
    if (old->type == field->type)
        return old->type == ODP_TYPE_DIGITS ? old->scale == field->scale
                                            : old->type != ODP_TYPE_TEXT || old->edm == field->edm;
    /* A long decimal is text as a key and a number otherwise. */
    if (old->edm == ODP_EDM_DECIMAL && field->edm == ODP_EDM_DECIMAL && !old->key != !field->key) return true;
    return holds_numbers(old) && holds_numbers(field);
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

/* A column never narrows, since its old rows may fill it. Returns whether it has grown. */
static bool widen(const odp_field *old, odp_field *field)
{
    if (old->type == ODP_TYPE_DECIMAL && field->type == ODP_TYPE_INTEGER) field->type = ODP_TYPE_DECIMAL;
    field->length = wider(old->length, field->length);
    if (old->edm == ODP_EDM_DECIMAL && field->edm == ODP_EDM_DECIMAL) {
        int scale = old->scale < 0 || field->scale < 0 ? -1 : old->scale > field->scale ? old->scale : field->scale;
        field->precision = wider(precision_at(old, scale), precision_at(field, scale));
        field->scale = scale;
    }
    return field->length != old->length || field->precision != old->precision || field->scale != old->scale ||
           field->edm != old->edm;
}

static odp_field merge_field(const sync_merging *merging, odp_field field, int *unused_slot, sync_structure *found)
{
    int at = odp_schema_find(merging->stored, field.name);
    const odp_field *old = at >= 0 && !merging->stored->fields[at].dropped ? &merging->stored->fields[at] : NULL;
    if (!old || !is_compatible(merging, old, &field)) {
        if (old) conflict(found, "has another type", field.name);
        if (!old && field.role == ODP_ROLE_DATA) list(&found->changes, "added", field.name);
        field.slot = (*unused_slot)++;
        field.added_after_load = !merging->is_load && !merging->is_chosen;
        return field;
    }
    field.slot = old->slot;
    field.added_after_load = old->added_after_load && !merging->is_load;
    if (*old->label && !merging->is_load) field.label = old->label; /* another logon language is no change */
    if (widen(old, &field)) list(&found->changes, "widened", field.name);
    found->key_differs |= merging->is_summed && old->measure != field.measure;
    return field;
}

/* Puts the stored field back behind the one that it followed. */
static odp_status keep_dropped(const odp_schema *stored, int index, odp_schema *merged, odp_error *err)
{
    odp_field field = stored->fields[index];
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

odp_status sync_structure_merge(const sync_merging *merging, const odp_schema *wanted, odp_schema *merged,
                                sync_structure *found, odp_error *err)
{
    const odp_schema *stored = merging->stored;
    int unused_slot = 0;
    for (int i = 0; i < stored->count; i++)
        if (stored->fields[i].slot >= unused_slot) unused_slot = stored->fields[i].slot + 1;
    for (int i = 0; i < wanted->count; i++) {
        odp_field field = merge_field(merging, wanted->fields[i], &unused_slot, found);
        ODP_TRY(odp_schema_add(merged, &field, err));
    }
    for (int i = 0; i < stored->count; i++) {
        const odp_field *old = &stored->fields[i];
        if (odp_schema_find(wanted, old->name) >= 0 || old->role != ODP_ROLE_DATA) continue;
        if (odp_schema_find(&merging->source->schema, old->name) >= 0) {
            list(&found->changes, "removed", old->name);
            continue;
        }
        if (!old->dropped) list(&found->changes, "dropped by SAP", old->name);
        ODP_TRY(keep_dropped(stored, i, merged, err));
    }
    ODP_TRY(odp_schema_index_keys(merged, err));
    if (merged->count > ODP_MAX_FIELDS + 3)
        return odp_fail_hint(err, ODP_DECISION, "choose fewer with --fields", "the table would have too many fields");
    bool same_key = odp_schema_same_key(stored, merged);
    if (!same_key || found->key_differs) conflict(found, "has changed", same_key ? "the set of measures" : "the key");
    found->key_differs |= !same_key;
    return found->changes.failed || found->conflicts.failed ? odp_fail_memory(err) : ODP_OK;
}

void sync_structure_free(sync_structure *found)
{
    odp_buf_free(&found->changes);
    odp_buf_free(&found->conflicts);
}
