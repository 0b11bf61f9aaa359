#include "commands/shared/mirror.h"
#include "commands/shared/work.h"
#include "ui/print.h"

static const char *words_for(odp_subscription_state subscription)
{
    switch (subscription) {
    case ODP_SUBSCRIPTION_NOT_ASKED: return "; its subscription stays in SAP";
    case ODP_SUBSCRIPTION_ENDED: return ", and its subscription ended";
    case ODP_SUBSCRIPTION_FOREIGN: return "; the subscription is someone else's by now, and stays";
    case ODP_SUBSCRIPTION_MISSING: return "; SAP had no subscription for it any more";
    default: return "";
    }
}

static odp_status run(const cli_call *call, odp_error *err)
{
    odp_mirror *mirror;
    cli_systems systems = {.call = call};
    cli_work work;
    ODP_TRY(cli_mirror_open(call, ODP_ACCESS_WRITE, &mirror, err));
    cli_work_open(&work, mirror, &systems);
    odp_status rc =
        odp_engine_remove(&work.engine, call->arguments[1], cli_given(call, "keep-subscription"), &work.outcome, err);
    if (rc == ODP_OK) cli_print("%s: removed%s", work.outcome.table, words_for(work.outcome.subscription));
    rc = cli_work_close(&work, rc, err);
    cli_systems_close(&systems);
    odp_mirror_close(mirror);
    return rc;
}

static const cli_option options[] = {
    {.name = "keep-subscription", .kind = CLI_FLAG, .help = "Do not contact SAP, which then goes on queueing changes"},
    {0},
};

const cli_command cli_remove = {
    .name = "remove",
    .synopsis = "FILE TABLE",
    .summary = "Remove a table and end its subscription",
    .description = "Deletes the table and its history from the mirror. Its subscription in SAP is ended first, unless "
                   "someone else has taken it over.",
    .example = "odp-mirror remove sap.db orders",
    .min_arguments = 2,
    .max_arguments = 2,
    .options = {options},
    .run = run,
};
