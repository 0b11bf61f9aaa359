#include "sync/verify/totals.h"

enum { LONGEST_UNIT_BYTES = 64 };

odp_status odp_totals_include(odp_totals *totals, const odp_schema *schema, int column, odp_error *err)
{
    const odp_field *field = &schema->fields[column];
    int unit = odp_schema_find(schema, field->unit);
    /* Only one side would know the currency, and a total across currencies means nothing. */
    if (unit >= 0 && (schema->fields[unit].dropped || schema->fields[unit].added_after_load)) return ODP_OK;
    const char *name = odp_arena_text(&totals->arena, field->name);
    if (!name || !odp_grow(&totals->amounts, &totals->capacity, totals->count + 1, sizeof *totals->amounts))
        return odp_fail_memory(err);
    totals->amounts[totals->count++] =
        (odp_amount){.name = name, .scale = field->scale < 0 ? 0 : field->scale, .column = column, .unit_column = unit};
    return ODP_OK;
}

/* NULL if out of memory. */
static odp_total *find_total(odp_totals *totals, odp_amount *amount, odp_value unit)
{
    odp_total *rest = NULL;
    for (size_t i = 0; i < amount->count; i++) {
        odp_total *total = &amount->totals[i];
        if (total->is_rest)
            rest = total;
        else if (odp_value_equal(&total->unit, &unit))
            return total;
    }
    bool is_rest = amount->count - (rest != NULL) >= ODP_MOST_UNITS || unit.size > LONGEST_UNIT_BYTES;
    if (is_rest && rest) return rest;
    if (is_rest) unit = (odp_value){0};
    if (odp_value_has_bytes(&unit)) unit.bytes = odp_arena_copy(&totals->arena, unit.bytes, unit.size);
    if (totals->arena.failed ||
        !odp_grow(&amount->totals, &amount->capacity, amount->count + 1, sizeof *amount->totals))
        return NULL;
    amount->totals[amount->count] = (odp_total){.unit = unit, .is_rest = is_rest};
    return &amount->totals[amount->count++];
}

odp_status odp_totals_add(odp_totals *totals, odp_amount *amount, odp_side side, odp_row row, odp_error *err)
{
    const odp_value *value = odp_row_cell(row, amount->column);
    odp_decimal addend;
    if (odp_value_is_initial(value) || !odp_decimal_from_value(value, &addend)) return ODP_OK;
    odp_value unit = amount->unit_column < 0 ? (odp_value){0} : odp_value_shown(odp_row_cell(row, amount->unit_column));
    odp_total *total = find_total(totals, amount, unit);
    if (!total) return odp_fail_memory(err);
    if (odp_decimal_add(&total->sums[side], &addend)) return ODP_OK;
    return odp_fail(err, ODP_ERROR, "the total of %s has too many digits", amount->name);
}

void odp_totals_free(odp_totals *totals)
{
    for (size_t i = 0; i < totals->count; i++) odp_free(totals->amounts[i].totals);
    odp_free(totals->amounts);
    odp_arena_free(&totals->arena);
}
