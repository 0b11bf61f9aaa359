#include "sync/job.h"

#include "core/os/clock.h"
#include "store/tables/reshape.h"

odp_status sync_job_open_source(sync_job *job, odp_error *err)
{
    return odp_source_open(job->client, job->table->source, &job->source, err);
}

odp_identity sync_identity_of(const odp_table *table)
{
    return (odp_identity){table->origin ? table->origin : "", table->client ? table->client : "",
                          table->user ? table->user : ""};
}

odp_status sync_job_check_identity(const sync_job *job, const odp_identity *recorded, odp_error *err)
{
    const odp_identity *now = odp_client_identity(job->client);
    const char *way_out =
        "put the settings back, or run odp-mirror sync --reload to replace the rows with what you see now";
    if (strcmp(recorded->client, now->client) != 0)
        return odp_fail_hint(err, ODP_DECISION, way_out,
                             "the rows came from client '%s', but the settings now say '%s'", recorded->client,
                             now->client);
    if (sqlite3_stricmp(recorded->user, now->user) != 0)
        return odp_fail_hint(err, ODP_DECISION, way_out,
                             "the rows were read as user '%s', but the settings now say '%s'", recorded->user,
                             now->user);
    if (strcmp(recorded->origin, now->origin) == 0 || job->options.new_host) return ODP_OK;
    return odp_fail_hint(err, ODP_DECISION,
                         "if it is the same system under a new name, odp-mirror sync --new-host keeps the position; if "
                         "not, --reload replaces the rows",
                         "the rows came from %s, but the settings now say %s", recorded->origin, now->origin);
}

void sync_table_set_identity(odp_table *table, const odp_identity *identity)
{
    table->origin = odp_arena_text(&table->arena, identity->origin);
    table->client = odp_arena_text(&table->arena, identity->client);
    table->user = odp_arena_text(&table->arena, identity->user);
}

void sync_table_set_settings(odp_table *table, const json_t *settings)
{
    odp_buf filter = {0};
    const char *expression;
    for (size_t i = 0; (expression = sync_setting_item(settings, "filter", i)); i++)
        odp_buf_printf(&filter, "%s%s", i ? " AND " : "", expression);
    table->filter = filter.size ? odp_arena_text(&table->arena, odp_buf_text(&filter)) : NULL;
    table->arena.failed |= filter.failed;
    odp_buf_free(&filter);
    table->apply = sync_apply_names[sync_apply_of(settings)];
    table->settings = sync_settings_text(settings, &table->arena);
}

void sync_table_set_synced(odp_table *table)
{
    char text[ODP_TIME_TEXT_BYTES];
    odp_civil now = odp_civil_from_ms(odp_clock_now_ms() / 1000 * 1000);
    table->synced_at = odp_arena_copy(&table->arena, text, odp_civil_format(&now, text));
    table->state = "ready";
    table->error = NULL;
}

odp_status sync_job_apply(sync_job *job, const sync_plan *plan, sync_folding how, odp_sorter *records, odp_error *err)
{
    odp_table *table = job->table;
    sync_application application = {table,         plan,        how, 0, job->sync, &job->mirror->host.cancel,
                                    &job->watcher, &job->counts};
    for (int i = 0; i < table->schema.count; i++)
        if (table->schema.fields[i].slot >= application.first_new_slot)
            application.first_new_slot = table->schema.fields[i].slot + 1;
    if (table->first_sync) {
        int64_t rows = table->rows;
        ODP_TRY(odp_reshape_fields(table, &plan->schema, job->sync, err));
        job->counts.deleted += rows - table->rows;
    }
    return records ? sync_apply_records(&application, records, err) : ODP_OK;
}
