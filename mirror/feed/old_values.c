#include "feed/old_values.h"

#include "export/clean_names.h"
#include "store/tables/projection.h"

/* The fields under the names that the records have. */
static odp_status read_sent_fields(const odp_table *table, int64_t layout, bool clean_names, odp_schema *fields,
                                   odp_error *err)
{
    if (!clean_names) return odp_table_read_layout(table, layout, fields, err);
    odp_schema stored = {0};
    odp_status rc = odp_table_read_layout(table, layout, &stored, err);
    if (rc == ODP_OK) rc = export_clean_schema(&stored, fields, err);
    odp_schema_free(&stored);
    return rc;
}

/* Clean names that collide are numbered, so one field's coming or going can rename another. */
static odp_status find_renamed(const odp_schema *before, const odp_schema *after, bool *is_renamed, odp_error *err)
{
    for (const odp_field *field = after->fields; field < after->fields + after->count; field++) {
        int old = odp_schema_find_slot(before, field->slot);
        if (old < 0 || sqlite3_stricmp(before->fields[old].name, field->name) == 0) continue;
        if (field->key)
            return odp_fail(err, ODP_DECISION, "the key field that was sent as %s would now be sent as %s",
                            before->fields[old].name, field->name);
        *is_renamed = true;
    }
    return ODP_OK;
}

/* Whether `after` has a new field whose name is in `earlier`, or with NULL any new field. */
static bool adds_field(const odp_schema *before, const odp_schema *after, const odp_schema *earlier)
{
    for (const odp_field *field = after->fields; field < after->fields + after->count; field++)
        if (odp_schema_find_slot(before, field->slot) < 0 && (!earlier || odp_schema_find(earlier, field->name) >= 0))
            return true;
    return false;
}

static odp_status find_reused_name(const feed_step *step, bool clean_names, const odp_schema *before,
                                   const odp_schema *after, bool *is_reused, odp_error *err)
{
    /* What was pruned may have removed a field of any name. */
    ODP_TRY(feed_history_is_pruned(step->table, is_reused, err));
    for (odp_step past = {0}; !*is_reused && past.id < step->step.id;) {
        ODP_TRY(odp_history_next_step(step->table, past.id, &past, err));
        if (!past.id) break;
        if (!odp_step_is(&past, ODP_STEP_ARCHIVE)) continue;
        odp_schema earlier = {0};
        odp_status rc = read_sent_fields(step->table, past.layout_before, clean_names, &earlier, err);
        *is_reused = adds_field(before, after, &earlier);
        odp_schema_free(&earlier);
        ODP_TRY(rc);
    }
    return ODP_OK;
}

odp_status feed_old_values_find(const feed_step *step, bool clean_names, bool *is_stale, odp_error *err)
{
    odp_schema before = {0};
    odp_schema after = {0};
    odp_status rc = read_sent_fields(step->table, step->step.layout_before, clean_names, &before, err);
    if (rc == ODP_OK) rc = read_sent_fields(step->table, step->step.layout_after, clean_names, &after, err);
    if (rc == ODP_OK) rc = find_renamed(&before, &after, is_stale, err);
    if (rc == ODP_OK && !*is_stale && adds_field(&before, &after, NULL))
        rc = find_reused_name(step, clean_names, &before, &after, is_stale, err);
    odp_schema_free(&before);
    odp_schema_free(&after);
    return rc;
}
