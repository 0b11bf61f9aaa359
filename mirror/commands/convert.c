#include "commands/shared/mirror.h"
#include "commands/shared/table_options.h"
#include "commands/shared/work.h"
#include "ui/human.h"
#include "ui/print.h"

static odp_status convert_table(odp_mirror *mirror, const char *name, const char *storage, odp_error *err)
{
    odp_status rc = odp_engine_convert(&(odp_engine){.mirror = mirror}, name, storage, err);
    return rc == ODP_OK ? ODP_OK : odp_context(err, "%s", name);
}

static odp_status run(const cli_call *call, odp_error *err)
{
    odp_mirror *mirror;
    odp_names names = {0};
    const char *storage = cli_text(call, "storage");
    if (!storage)
        return odp_fail_hint(err, ODP_USAGE, "add --storage plain or --storage compressed",
                             "convert needs the storage to convert to");
    int64_t bytes = odp_file_size(call->arguments[0]);
    ODP_TRY(cli_mirror_open(call, ODP_ACCESS_WRITE, &mirror, err));
    odp_status rc = cli_chosen_tables(call, mirror, &names, err);
    if (rc == ODP_OK) rc = odp_mirror_begin(mirror, true, err);
    for (int i = 0; rc == ODP_OK && i < names.count; i++) rc = convert_table(mirror, names.items[i], storage, err);
    rc = odp_mirror_end(mirror, rc, err);
    odp_mirror_shrink(mirror);
    odp_mirror_close(mirror);
    if (rc == ODP_OK)
        cli_print("%s now %s; %s went from %s to %s", cli_counted(names.count, "table").text, storage,
                  call->arguments[0], cli_size(bytes).text, cli_size(odp_file_size(call->arguments[0])).text);
    odp_names_free(&names);
    return rc;
}

static const cli_option options[] = {
    {.name = "storage",
     .kind = CLI_CHOICE,
     .placeholder = "KIND",
     .choices = odp_storage_names,
     .help = "What the tables become"},
    {0},
};

const cli_command cli_convert = {
    .name = "convert",
    .synopsis = "FILE [TABLE...]",
    .summary = "Move tables between compressed and plain storage",
    .description =
        "Works in place and offline, on all the tables or on none. Positions, history and your views stay. A "
        "compressed table can have no index or trigger, so convert names any of yours and stops.",
    .example = "odp-mirror convert sap.db --storage plain",
    .min_arguments = 1,
    .max_arguments = CLI_UNLIMITED,
    .options = {options},
    .run = run,
};
