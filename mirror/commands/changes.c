#include "store/history/changes.h"
#include "commands/shared/mirror.h"
#include "export/spell.h"
#include "store/history/sync_ref.h"
#include "store/mirror.h"
#include "ui/output.h"

/* People say "since the last sync" for what it brought, and would take an empty list for no changes. */
static odp_status resolve_since(sqlite3 *db, const char *when, int64_t *since, odp_error *err)
{
    if (odp_sync_ref_means_newest(when))
        return odp_fail_hint(err, ODP_USAGE, "--sync last shows what the newest sync changed",
                             "--since %s would list nothing: it starts after the newest sync", when);
    return odp_sync_ref_resolve(db, "main", when, ODP_DAY_START, since, err);
}

static odp_status choose_syncs(const cli_call *call, sqlite3 *db, int64_t *since, int64_t *until, odp_error *err)
{
    *since = -1;
    *until = INT64_MAX;
    if (cli_given(call, "since") && cli_given(call, "sync"))
        return odp_fail_hint(err, ODP_USAGE, "give one of them", "--since and --sync exclude each other");
    if (cli_given(call, "since")) return resolve_since(db, cli_text(call, "since"), since, err);
    if (!cli_given(call, "sync")) return ODP_OK;
    ODP_TRY(odp_sync_ref_resolve(db, "main", cli_text(call, "sync"), ODP_DAY_END, until, err));
    *since = *until > 0 ? *until - 1 : 0;
    return ODP_OK;
}

static odp_status run(const cli_call *call, odp_error *err)
{
    cli_output output;
    odp_mirror *mirror;
    odp_table *table = NULL;
    odp_stream *lines = NULL;
    int64_t since;
    int64_t until;
    ODP_TRY(cli_output_choose(call, export_aligned, &output, err));
    ODP_TRY(cli_mirror_open(call, ODP_ACCESS_READ, &mirror, err));
    odp_status rc = odp_table_load(mirror->db, "main", call->arguments[1], &table, err);
    if (rc == ODP_OK) rc = choose_syncs(call, mirror->db, &since, &until, err);
    odp_number_speller *spell = output.format == export_sqlite ? NULL : export_spell_number;
    if (rc == ODP_OK) rc = odp_changes_open(table, since, until, spell, &lines, err);
    if (rc == ODP_OK) rc = cli_output_write(&output, sqlite3_db_filename(mirror->db, "main"), lines, err);
    odp_stream_close(lines);
    odp_table_free(table);
    odp_mirror_close(mirror);
    return rc;
}

static const cli_option options[] = {
    {.name = "since",
     .kind = CLI_TEXT,
     .placeholder = "WHEN",
     .help = "Only what came after this sync or label, or from this date or time on"},
    {.name = "sync", .kind = CLI_TEXT, .placeholder = "WHEN", .help = "Only what this one sync did, such as last"},
    {0},
};

const cli_command cli_changes = {
    .name = "changes",
    .synopsis = "FILE TABLE",
    .summary = "List what each sync did, field by field",
    .description = "Works offline. An update has a line for each field that changed, with its old and new value. An "
                   "insert or a delete has a line for each field that is not empty.",
    .example = "odp-mirror changes sap.db orders --since yesterday\n"
               "odp-mirror changes sap.db orders --sync last -o changes.csv",
    .min_arguments = 2,
    .max_arguments = 2,
    .options = {options, cli_output_options},
    .run = run,
};
