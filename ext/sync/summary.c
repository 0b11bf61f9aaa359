#include "sync/summary.h"

#include "store/checksum.h"
#include "store/currencies.h"
#include "store/scrub.h"
#include "store/tables/raw.h"
#include "sync/contract/amount_terms.h"

enum { MOST_FIELDS = 200 }; /* well within SQLite's limits on a compound and on the depth of an expression */

typedef struct finder {
    const odp_table *table;
    odp_amount_terms terms;
    odp_currencies now;
    odp_arena arena;
} finder;

static bool is_unlinked_amount(const odp_field *field)
{
    return field->type == ODP_TYPE_DECIMAL && field->scale == ODP_USUAL_DECIMALS && !*field->unit;
}

static bool holds_currency(const odp_field *field)
{
    return field->type == ODP_TYPE_TEXT &&
           (strcmp(field->semantics, "currency-code") == 0 || sqlite3_strlike("%WAER%", field->name, 0) == 0);
}

/* Appends "A <> 0 OR B <> 0" for the amounts that may be in the currency of this column. */
static void add_amounts(const finder *self, int currency, bool linked, odp_buf *test)
{
    const odp_schema *schema = &self->table->schema;
    for (int i = 0, count = 0; i < schema->count && count < MOST_FIELDS; i++) {
        const odp_field *field = &schema->fields[i];
        bool is_in_it = linked ? odp_field_is_numeric(field) && strcmp(field->unit, schema->fields[currency].name) == 0
                               : is_unlinked_amount(field);
        if (is_in_it) odp_buf_sql(test, "%s\"%w\" <> 0", count++ ? " OR " : "", field->name);
    }
}

static bool may_be_currency(const odp_field *field, bool linked)
{
    return linked ? field->type == ODP_TYPE_TEXT && strcmp(field->semantics, "unit-of-measure") != 0
                  : holds_currency(field);
}

/* Those of the table's list or of today's, in which it has amounts other than zero. */
static odp_status find_currencies(const finder *self, bool linked, odp_names *found, odp_error *err)
{
    const odp_schema *schema = &self->table->schema;
    const odp_currencies *lists[] = {&self->terms.rule.currencies, &self->now};
    odp_buf codes = {0};
    odp_buf test = {0};
    odp_buf sql = {0};
    for (int list = 0; list < ODP_COUNT(lists); list++)
        for (int i = 0; i < lists[list]->count; i++)
            odp_buf_sql(&codes, "%s%Q", codes.size ? ", " : "", lists[list]->items[i].code);
    for (int i = 0, count = 0; i < schema->count && count < MOST_FIELDS; i++) {
        const char *name = schema->fields[i].name;
        test.size = 0;
        if (may_be_currency(&schema->fields[i], linked)) add_amounts(self, i, linked, &test);
        if (test.size)
            odp_buf_sql(&sql, "%s SELECT DISTINCT \"%w\" FROM \"%w\".\"%w\" WHERE \"%w\" IN (%s) AND (%s)",
                        count++ ? " UNION" : "", name, self->table->database, self->table->name, name,
                        odp_buf_text(&codes), odp_buf_text(&test));
    }
    odp_status rc = codes.failed || test.failed ? odp_fail_memory(err) : odp_buf_check(&sql, err);
    if (rc == ODP_OK && sql.size)
        rc = odp_names_select(self->table->db, found, err, "%s ORDER BY 1", odp_buf_text(&sql));
    odp_buf_free(&codes);
    odp_buf_free(&test);
    odp_buf_free(&sql);
    return rc;
}

static odp_status look_at_amounts(finder *self, sync_summary *summary, odp_error *err)
{
    const odp_table *table = self->table;
    const odp_amount_rule *rule = &self->terms.rule;
    ODP_TRY(odp_amount_terms_read(table->contract, &table->schema, &self->arena, &self->terms, err));
    /* What is wrong with the table of currencies shows under its own name. */
    odp_status rc = odp_currencies_read(table->db, table->database, ODP_CURRENCIES_NOW, table, &self->now, err);
    if (rc == ODP_NOMEM || rc == ODP_INTERRUPTED) return rc;
    if (rc != ODP_OK || !self->now.is_own) odp_currencies_free(&self->now);
    ODP_TRY(find_currencies(self, true, &summary->currencies, err));
    ODP_TRY(find_currencies(self, false, &summary->unlinked_currencies, err));
    summary->form = rule->form;
    summary->is_unanswered = self->terms.is_unsurveyed && !self->terms.is_wide && summary->currencies.count;
    for (int i = 0; self->now.is_own && rule->form != ODP_FORM_AS_SENT && i < summary->currencies.count; i++) {
        const char *code = summary->currencies.items[i];
        summary->has_old_decimals |= odp_currencies_decimals(&rule->currencies, code, strlen(code)) !=
                                     odp_currencies_decimals(&self->now, code, strlen(code));
    }
    return ODP_OK;
}

odp_status sync_summary_make(const odp_table *table, sync_summary *summary, odp_error *err)
{
    summary->form = ODP_FORM_OPEN;
    ODP_TRY(odp_checksum_select(table->db, "rows", &summary->staged_rows, err,
                                "SELECT * FROM odp_loads WHERE table_id = %lld", (long long)table->id));
    ODP_TRY(odp_raw_count(table, &summary->raw_values, err));
    ODP_TRY(odp_scrub_is_due(table->db, &summary->is_scrub_due, err));
    if (!table->first_sync) return ODP_OK;
    ODP_TRY(odp_table_require_rows(table, err));
    summary->bytes = odp_table_bytes(table);
    finder self = {.table = table};
    odp_status rc = look_at_amounts(&self, summary, err);
    odp_currencies_free(&self.now);
    odp_arena_free(&self.arena);
    return rc;
}

void sync_summary_free(sync_summary *summary)
{
    odp_names_free(&summary->currencies);
    odp_names_free(&summary->unlinked_currencies);
}
