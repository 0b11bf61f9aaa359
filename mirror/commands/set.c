#include "commands/shared/mirror.h"
#include "commands/shared/systems.h"
#include "commands/shared/table_options.h"
#include "commands/shared/work.h"
#include "core/nearest.h"
#include "store/tables/naming.h"
#include "store/tables/reshape.h"
#include "sync/contract/compatibility.h"
#include "sync/reconfigure.h"
#include "ui/print.h"

static odp_status unset(const cli_call *call, json_t *settings, odp_error *err)
{
    const char *name;
    for (int i = 0; (name = cli_text_at(call, "unset", i)); i++) {
        odp_nearest nearest = {.typed = name + strspn(name, "-")};
        for (const cli_option *option = cli_table_options; option->name; option++)
            odp_nearest_offer(&nearest, option->name);
        if (!nearest.best[0] || nearest.distance) {
            odp_error_set(err, ODP_USAGE, "there is no setting %s", name);
            return odp_nearest_hint(&nearest, "odp-mirror set --help lists them", err);
        }
        json_object_del(settings, nearest.best);
    }
    return ODP_OK;
}

static odp_status explain(const sync_job *job, odp_error *err)
{
    const odp_table *table = job->table;
    sync_plan plan = {0};
    odp_status rc = sync_plan_make(&plan, job->source, table->settings, table->first_sync ? &table->schema : NULL,
                                   SYNC_FOR_DELTA, err);
    if (rc == ODP_OK) cli_table_options_explain(table->name, &plan);
    sync_plan_free(&plan);
    return rc;
}

static odp_status set_name_and_storage(const cli_call *call, sync_job *job, odp_error *err)
{
    ODP_TRY(odp_mirror_begin(job->mirror, true, err));
    odp_status rc =
        cli_given(call, "storage") ? odp_reshape_storage(job->table, cli_text(call, "storage"), err) : ODP_OK;
    if (rc == ODP_OK && cli_given(call, "as")) rc = odp_table_rename(job->table, cli_text(call, "as"), err);
    ODP_TRY(odp_mirror_end(job->mirror, rc, err));
    odp_mirror_shrink(job->mirror);
    return ODP_OK;
}

static bool has_saved(const sync_job *job, const json_t *settings)
{
    odp_error ignored;
    odp_table *stored = NULL;
    json_t *saved = NULL;
    bool is_saved = odp_table_load(job->mirror->db, "main", job->table->name, &stored, &ignored) == ODP_OK &&
                    sync_amend_base(stored, &saved, &ignored) == ODP_OK && json_equal(saved, settings) &&
                    strcmp(stored->system, job->table->system) == 0;
    json_decref(saved);
    odp_table_free(stored);
    return is_saved;
}

/* A hint that names sync would otherwise lead to a load under the old settings. */
static odp_status correct_hint(const sync_job *job, const json_t *settings, odp_error *err)
{
    if (!strstr(err->hint, "odp-mirror sync --") || has_saved(job, settings)) return err->status;
    return odp_hint(err, "%s; the new settings were not saved, so give that option to this set command instead",
                    err->hint);
}

static odp_status change(const cli_call *call, cli_work *work, const json_t *old, json_t *settings, odp_error *err)
{
    sync_job *job = &work->job;
    if (cli_given(call, "as")) { /* now, so that a refused name leaves the other settings as they were */
        ODP_TRY(odp_table_check_name(cli_text(call, "as"), err));
        ODP_TRY(odp_table_check_name_free(job->mirror->db, cli_text(call, "as"), err));
    }
    ODP_TRY(unset(call, settings, err));
    ODP_TRY(cli_table_options_apply(call, settings, err));
    cli_work_take_reload_options(work, call);
    if (cli_given(call, "system")) job->table->system = cli_text(call, "system");
    if (job->options.reload || cli_given(call, "system") || sync_settings_touch_rows(old, settings))
        ODP_TRY(cli_client_open(call, job->table->system, &job->client, err));
    if (sync_amend(job, old, settings, err) != ODP_OK) return correct_hint(job, settings, err);
    if ((cli_given(call, "storage") || cli_given(call, "as")) && set_name_and_storage(call, job, err) != ODP_OK)
        return json_equal(old, settings) ? err->status
                                         : odp_context(err, "the other settings were saved, but not name or storage");
    if (job->source && strcmp(job->table->state, "reloading") != 0) ODP_TRY(explain(job, err));
    if (job->has_loaded || job->table->last_sync == job->sync) cli_work_report(work);
    cli_print("%s: settings saved", job->table->name);
    return ODP_OK;
}

static odp_status run(const cli_call *call, odp_error *err)
{
    odp_mirror *mirror;
    cli_work work;
    json_t *old = NULL;
    json_t *settings = NULL;
    if (call->setting_count == 0)
        return odp_fail_hint(err, ODP_USAGE, "odp-mirror set --help lists them", "no setting was given");
    int decisions = cli_given(call, "take-over") + cli_given(call, "discard") + cli_given(call, "allow-empty") +
                    cli_given(call, "new-host");
    if (decisions && call->setting_count == decisions + cli_given(call, "trace"))
        return odp_fail_hint(err, ODP_USAGE, "by itself, that option belongs to odp-mirror sync",
                             "no setting was given");
    ODP_TRY(cli_mirror_open(call, ODP_ACCESS_WRITE, &mirror, err));
    odp_status rc = cli_work_open(&work, mirror, call->arguments[1], err);
    if (rc == ODP_OK) rc = sync_amend_base(work.job.table, &old, err);
    if (rc == ODP_OK)
        rc = (settings = json_deep_copy(old)) ? change(call, &work, old, settings, err) : odp_fail_memory(err);
    json_decref(old);
    json_decref(settings);
    odp_client_close(work.job.client);
    rc = cli_work_close(&work, rc, err);
    odp_mirror_close(mirror);
    return rc;
}

static const cli_option options[] = {
    {.name = "as", .kind = CLI_TEXT, .placeholder = "TABLE", .help = "Rename the table. Your views follow it"},
    {.name = "unset",
     .kind = CLI_REPEATED,
     .placeholder = "OPTION",
     .help = "Put a setting back to its default, such as filter or fields"},
    {.name = "system",
     .kind = CLI_TEXT,
     .placeholder = "NAME",
     .help = "The name that the table's SAP system has on this computer"},
    {.name = "storage",
     .kind = CLI_CHOICE,
     .placeholder = "KIND",
     .choices = cli_storage_names,
     .help = "Convert the table"},
    {0},
};

const cli_command cli_set = {
    .name = "set",
    .synopsis = "FILE TABLE",
    .summary = "Change a table's fields, filters, key or apply mode",
    .description = "Each option replaces that setting, and the others stay. The delta position is kept wherever the "
                   "stored rows allow it: a new field is filled from a snapshot, and rows are sorted by a new key. "
                   "Where that would be wrong, nothing changes unless --reload is given.",
    .example = "odp-mirror set sap.db ledger --fields HKONT,DMBTR,SGTXT\n"
               "odp-mirror set sap.db ledger --filter GJAHR=2026 --reload",
    .min_arguments = 2,
    .max_arguments = 2,
    .options = {cli_table_options, options, cli_reload_options},
    .run = run,
};
