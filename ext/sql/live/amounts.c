#include "sql/live/amounts.h"

#include "store/currencies.h"

bool odp_live_is_wide(const odp_live_table *table)
{
    return odp_amounts_are_wide(table->source ? &table->source->schema : &table->schema);
}

bool odp_live_may_shift(const odp_live_table *table, const odp_schema *schema, int column)
{
    if (!*schema->fields[column].unit) return false;
    bool is_wide = odp_live_is_wide(table);
    return odp_form_may_shift(table->arguments.amounts, is_wide) && odp_amount_currency(schema, column, is_wide) >= 0;
}

odp_status odp_live_amounts_open(odp_live_amounts *self, const odp_live_table *table, const odp_schema *schema,
                                 const char *origin, odp_error *err)
{
    const odp_table user = {.system = table->arguments.system, .origin = origin};
    self->answer = table->arguments.amounts;
    self->is_wide = odp_live_is_wide(table);
    ODP_TRY(odp_amount_columns_find(&self->columns, schema, self->is_wide, &self->arena, err));
    if (!self->columns.count) return ODP_OK;
    ODP_TRY(odp_currencies_read(table->db, table->database, ODP_CURRENCIES_NOW, &user, &self->currencies, err));
    if (self->currencies.is_own || strcmp(table->database, "main") == 0) return ODP_OK;
    return odp_currencies_read(table->db, "main", ODP_CURRENCIES_NOW, &user, &self->currencies, err);
}

void odp_live_amounts_close(odp_live_amounts *self)
{
    odp_currencies_free(&self->currencies);
    odp_arena_free(&self->arena);
}

void odp_live_amounts_survey(odp_live_amounts *self, const odp_batch *rows)
{
    odp_amounts_survey(&self->columns, rows, &odp_as_sent, &self->currencies, ~0U, &self->evidence);
}

odp_status odp_live_amount_places(const odp_live_amounts *self, const odp_value *currency, int *places, odp_error *err)
{
    odp_amount_rule rule = {ODP_FORM_SHIFT, self->currencies};
    *places = odp_amount_places(&odp_as_sent, &rule, currency);
    if (!*places) return ODP_OK;
    ODP_TRY(odp_amounts_decide(&self->evidence, self->is_wide, self->answer, odp_answer_overrules(self->answer),
                               &rule.form, err));
    *places = odp_amount_places(&odp_as_sent, &rule, currency);
    return ODP_OK;
}
