#include "sync/contract/compatibility.h"

#include "store/history/history.h"
#include "store/tables/reshape.h"

typedef struct change {
    const json_t *old;
    const sync_plan *plan;
    const odp_table *table;
} change;

/* Rows that were read under other values of these are no use. */
static const char *const row_settings[] = {"filter", "load-filter", "filter-in-sap", "dates-as-text", NULL};
static const char *const shape_settings[] = {"fields", "key", "apply", "sum", "record-mode", NULL};

static const char *first_difference(const json_t *old, const json_t *settings, const char *const *names)
{
    while (*names && !sync_setting_differs(old, settings, *names)) names++;
    return *names;
}

bool sync_settings_touch_rows(const json_t *old, const json_t *settings)
{
    return first_difference(old, settings, row_settings) || first_difference(old, settings, shape_settings);
}

bool sync_has_new_fields(const odp_schema *schema, const odp_schema *old)
{
    for (int i = 0; i < schema->count; i++) {
        int at = odp_schema_find(old, schema->fields[i].name);
        if (schema->fields[i].role == ODP_ROLE_DATA && (at < 0 || old->fields[at].slot != schema->fields[i].slot))
            return true;
    }
    return false;
}

/* Staged rows were parsed for the fields as SAP declared them then. */
static bool has_redeclared_fields(const odp_schema *schema, const odp_schema *old)
{
    for (const odp_field *field = schema->fields; field < schema->fields + schema->count; field++) {
        int at = odp_schema_find(old, field->name);
        if (at >= 0 && (old->fields[at].edm != field->edm || old->fields[at].length != field->length ||
                        old->fields[at].scale != field->scale))
            return true;
    }
    return false;
}

bool sync_staged_rows_fit(const json_t *old, const sync_plan *plan, const sync_pending *pending,
                          const odp_schema *staged)
{
    return sync_apply_of(old) == SYNC_UPSERT && plan->apply != SYNC_APPEND && !pending->sent_filter &&
           !first_difference(old, plan->settings, row_settings) &&
           !sync_setting_differs(old, plan->settings, "record-mode") && !sync_has_new_fields(&plan->schema, staged) &&
           staged->count == plan->schema.count && !has_redeclared_fields(&plan->schema, staged);
}

static odp_status needs_reload(const char *why, odp_error *err)
{
    return odp_fail_hint(err, ODP_DECISION, "nothing was changed; run the same command with --reload",
                         "a reload is needed: %s", why);
}

/* With no record mode to tell, or under --apply upsert, what an upsert took for a new total may have been a difference.
 * A history that no longer reaches back to the load cannot rule that out. */
static odp_status find_doubtful_totals(const change *self, int64_t *found, odp_error *err)
{
    *found = 0;
    if (!self->table->patched || sync_apply_of(self->old) != SYNC_UPSERT || self->plan->apply != SYNC_SUM ||
        (self->plan->record_mode_column >= 0 && !sync_setting_text(self->old, "apply")))
        return ODP_OK;
    return odp_db_int(self->table->db, found, err,
                      "SELECT total(kind = %Q AND updated + deleted > 0) > 0 OR total(kind = %Q) = 0 "
                      "FROM odp_steps WHERE table_id = %lld",
                      ODP_STEP_CHANGE, ODP_STEP_LOAD, (long long)self->table->id);
}

static bool folds_by_late_field(const sync_plan *plan)
{
    for (const odp_field *field = plan->schema.fields; field < plan->schema.fields + plan->schema.count; field++)
        if (field->added_after_load && !field->dropped && (field->key || (plan->apply == SYNC_SUM && field->measure)))
            return true;
    return false;
}

/* A record mode removes rows as early as the load, so another one would have left other rows. */
static odp_status find_misread_rows(const change *self, int64_t *found, odp_error *err)
{
    const char *was = sync_record_mode_of(self->plan->source, self->old);
    const char *name = sync_record_mode_of(self->plan->source, self->plan->settings);
    *found = 0;
    if (sync_apply_of(self->old) != SYNC_UPSERT || sqlite3_stricmp(was, name) == 0) return ODP_OK;
    *found = was || odp_schema_find(&self->table->schema, name) < 0;
    if (*found) return ODP_OK;
    return odp_db_int(self->table->db, found, err, "SELECT 1 FROM \"%w\" WHERE \"%w\" IN ('X', 'D', 'R')",
                      self->table->name, name);
}

/* Rows from before SAP lengthened a field of digits keep the shorter spelling, which no delta would find. */
static odp_status refuse_short_digits(const change *self, odp_error *err)
{
    const odp_schema *schema = &self->plan->schema;
    int64_t found = 0;
    for (const odp_field *field = schema->fields; !found && field < schema->fields + schema->count; field++)
        if (field->key && field->digits_only && field->type == ODP_TYPE_TEXT && field->length)
            ODP_TRY(odp_db_int(self->table->db, &found, err, "SELECT 1 FROM \"%w\" WHERE length(\"%w\") NOT IN (0, %d)",
                               self->table->name, field->name, field->length));
    return found ? needs_reload("a field of the new key lacks leading zeros in some rows", err) : ODP_OK;
}

static const char *why_rows_cannot_stay(const change *self, bool adds_fields, bool rekeys, bool has_doubtful_totals)
{
    const odp_table *table = self->table;
    const sync_structure *structure = &self->plan->structure;
    sync_apply was = sync_apply_of(self->old);
    bool names_record_mode =
        sync_setting_differs(self->old, self->plan->settings, "record-mode") && self->plan->record_mode_column >= 0;
    if (first_difference(self->old, self->plan->settings, row_settings))
        return "the stored rows were read with other filters, or another form of dates";
    if (structure->conflict_count > structure->key_differs) return "a field has another type now";
    if (was != SYNC_UPSERT && (was != self->plan->apply || structure->key_differs))
        return was == SYNC_SUM ? "the stored totals cannot be taken apart"
                               : "the stored records do not show which of them were the load";
    if (table->patched &&
        (has_doubtful_totals || names_record_mode || (rekeys && sync_setting_item(self->old, "key", 0))))
        return "deltas have been applied under the old setting, and may have overwritten rows";
    if (rekeys && folds_by_late_field(self->plan))
        return "some rows are older than a field of the key or the totals, and lack its value";
    if (rekeys && self->plan->apply == SYNC_UPSERT && table->init_filter &&
        (!self->plan->filter || strcmp(table->init_filter, self->plan->filter) != 0))
        return "SAP filters the deltas by the old key, and would not report a row that stops matching";
    if (!adds_fields) return NULL;
    if (self->plan->apply != SYNC_UPSERT) return "a snapshot cannot supply a new field for totals or for past records";
    if (sync_reads_setup_tables(self->plan->source))
        return "a snapshot of a 2LIS source reads setup tables, which may be stale";
    return rekeys ? "the new key needs a field that the stored rows lack" : NULL;
}

odp_status sync_stored_rows_must_fit(const json_t *old, const sync_plan *plan, const odp_table *table, odp_error *err)
{
    const change self = {old, plan, table};
    bool rekeys = !odp_schema_same_key(&plan->schema, &table->schema);
    int64_t found;
    ODP_TRY(find_doubtful_totals(&self, &found, err));
    const char *obstacle =
        why_rows_cannot_stay(&self, sync_has_new_fields(&plan->schema, &table->schema), rekeys, found);
    if (obstacle) return needs_reload(obstacle, err);
    ODP_TRY(find_misread_rows(&self, &found, err));
    if (found) return needs_reload("the old record mode has decided which rows are stored", err);
    /* Such a field is NULL in rows that SAP has deleted, and holds amounts that the next delta will bring again. */
    if (table->filled && (rekeys || plan->apply != sync_apply_of(old)))
        return odp_fail_hint(err, ODP_DECISION,
                             "nothing was changed; sync first and run the same command again, or run it with --reload",
                             "a field that was filled from a snapshot is newer than the other values of its rows");
    return rekeys ? refuse_short_digits(&self, err) : ODP_OK;
}
