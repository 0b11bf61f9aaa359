#include "commands/shared/mirror.h"
#include "commands/shared/systems.h"
#include "commands/shared/table_options.h"
#include "odata/metadata/metadata.h"
#include "store/mirror.h"
#include "store/tables/naming.h"
#include "sync/job.h"
#include "ui/print.h"

static odp_status refuse_clashes(const odp_table *table, bool has_delta, odp_error *err)
{
    odp_names found = {0};
    odp_status rc = odp_table_check_name_free(table->db, table->name, err);
    if (rc == ODP_OK && has_delta)
        rc = odp_names_select(
            table->db, &found, err,
            "SELECT name FROM odp_tables WHERE path = %Q COLLATE NOCASE "
            "AND (system = %Q COLLATE NOCASE OR (origin = %Q AND client = %Q AND user = %Q COLLATE NOCASE))",
            table->path, table->system, table->origin, table->client, table->user);
    if (rc == ODP_OK && found.count)
        rc = odp_fail_hint(
            err, ODP_USAGE, "make a view of that table, or add the source from a system with another SAP user",
            "%s already mirrors this source, and each one's load would end the other's subscription", found.items[0]);
    odp_names_free(&found);
    return rc;
}

static odp_status store(const cli_call *call, odp_table *table, const sync_plan *plan, odp_error *err)
{
    odp_mirror *mirror;
    ODP_TRY(cli_mirror_open(call, ODP_ACCESS_CREATE, &mirror, err));
    table->db = mirror->db;
    odp_status rc = odp_mirror_begin(mirror, true, err);
    if (rc == ODP_OK) rc = refuse_clashes(table, plan->source->links_set != NULL, err);
    if (rc == ODP_OK) rc = odp_table_set_fields(table, &plan->schema, err);
    rc = odp_mirror_end(mirror, rc, err);
    odp_mirror_close(mirror);
    return rc;
}

static odp_status add_source(const cli_call *call, odp_table *table, const odp_source *source, odp_error *err)
{
    odp_buf path = {0};
    sync_plan plan = {0};
    odp_buf_printf(&path, "%s/%s", source->root, source->set);
    table->path = odp_buf_text(&path);
    table->source = source->name;
    if (!table->name) table->name = odp_default_table_name(source->set);
    odp_status rc = path.failed || table->arena.failed ? odp_fail_memory(err) : odp_table_check_name(table->name, err);
    if (rc == ODP_OK) rc = sync_plan_make(&plan, source, table->settings, NULL, SYNC_FOR_LOAD, err);
    if (rc == ODP_OK) rc = store(call, table, &plan, err);
    if (rc == ODP_OK) {
        cli_table_options_explain(table->name, &plan);
        cli_print("%s: added; odp-mirror sync loads it", table->name);
    }
    sync_plan_free(&plan);
    odp_buf_free(&path);
    return rc;
}

static odp_status run(const cli_call *call, odp_error *err)
{
    odp_client *client = NULL;
    odp_source *source = NULL;
    json_t *settings = json_object();
    odp_table table = {.database = "main",
                       .name = cli_text(call, "as"),
                       .system = cli_given(call, "system") ? cli_text(call, "system") : "default",
                       .storage = cli_storage_names[cli_number(call, "storage", 0)],
                       .state = "new"};
    odp_status rc = settings ? cli_table_options_apply(call, settings, err) : odp_fail_memory(err);
    if (rc == ODP_OK) rc = cli_client_open(call, table.system, &client, err);
    if (rc == ODP_OK) rc = odp_source_open(client, call->arguments[1], &source, err);
    if (rc == ODP_OK) {
        sync_table_set_settings(&table, settings);
        sync_table_set_identity(&table, odp_client_identity(client));
        rc = add_source(call, &table, source, err);
    }
    odp_schema_free(&table.schema);
    odp_arena_free(&table.arena);
    json_decref(settings);
    odp_source_free(source);
    odp_client_close(client);
    return rc;
}

static const cli_option options[] = {
    {.name = "as", .kind = CLI_TEXT, .placeholder = "TABLE", .help = "The table's name (default: from the source's)"},
    {.name = "system", .kind = CLI_TEXT, .placeholder = "NAME", .help = "The SAP system, if not the one named default"},
    {.name = "storage",
     .kind = CLI_CHOICE,
     .placeholder = "KIND",
     .choices = cli_storage_names,
     .help = "Compressed (the default) needs the extension to be read; plain opens in any SQLite program"},
    {0},
};

const cli_command cli_add = {
    .name = "add",
    .synopsis = "FILE SOURCE",
    .summary = "Add a source to a mirror",
    .description = "Reads the source's fields from SAP, but no rows, and creates the mirror file if there is none. The "
                   "next sync loads the table. SOURCE is SERVICE/SET, or SERVICE alone if it has one data set, or a "
                   "path that starts with a slash.",
    .example = "odp-mirror add sap.db ZSD_SRV/EntityOf2LIS_11_VAITM --as orders\n"
               "odp-mirror add sap.db ZFI_SRV --as ledger --fields HKONT,DMBTR --filter GJAHR=2025..2026",
    .min_arguments = 2,
    .max_arguments = 2,
    .options = {options, cli_table_options},
    .run = run,
};
