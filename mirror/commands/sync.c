#include "commands/shared/feeding.h"
#include "commands/shared/mirror.h"
#include "schedule/syncing.h"

static odp_status run(const cli_call *call, odp_error *err)
{
    cli_schedule schedule;
    odp_mirror *mirror;
    ODP_TRY(cli_syncing_check(call, &schedule, err));
    ODP_TRY(cli_mirror_open(call, ODP_ACCESS_WRITE, &mirror, err));
    odp_status rc = cli_syncing_run(call, &schedule, mirror, NULL, err);
    odp_mirror_close(mirror);
    return rc;
}

const cli_command cli_sync = {
    .name = "sync",
    .synopsis = "FILE [TABLE...]",
    .summary = "Load tables, or bring them up to date",
    .description = "The first sync of a table loads it, and later ones apply what has changed in SAP. Whatever stops a "
                   "sync, each table stays whole, and the next sync goes on from there.\n\n"
                   "With --every or --cron it keeps running until Ctrl-C or SIGTERM. A table that fails is tried "
                   "again, one that needs a decision is set aside, and a refused logon ends the run.",
    .example = "odp-mirror sync sap.db\n"
               "odp-mirror sync sap.db orders --reload\n"
               "odp-mirror sync sap.db --every 15m --jobs 2\n"
               "odp-mirror sync sap.db --cron \"0 2 * * *\" --window 2h",
    .min_arguments = 1,
    .max_arguments = CLI_UNLIMITED,
    .options = {cli_sync_options, cli_schedule_options, cli_reload_options, cli_feed_options},
    .run = run,
};
