#include "commands/shared/mirror.h"
#include "commands/shared/systems.h"
#include "commands/shared/work.h"
#include "sync/extract/load_checkpoint.h"
#include "sync/sync.h"
#include "ui/print.h"

static odp_status end_subscription(const cli_call *call, sync_job *job, const char **outcome, odp_error *err)
{
    sync_pending pending;
    sync_ending ending;
    ODP_TRY(sync_pending_read(job->table, &pending, err));
    if (!job->table->init_token && !pending.asked_at) return ODP_OK;
    *outcome = "; its subscription stays in SAP";
    if (cli_given(call, "keep-subscription")) return ODP_OK;
    odp_status rc = cli_client_open(call, job->table->system, &job->client, err);
    if (rc == ODP_OK) rc = sync_end_subscription(job, &ending, err);
    odp_client_close(job->client);
    if (rc != ODP_OK) {
        if (rc != ODP_AUTH) odp_hint(err, "nothing was removed; with --keep-subscription, remove works without SAP");
        return rc;
    }
    *outcome = ending == SYNC_ENDED        ? ", and its subscription ended"
               : ending == SYNC_LEFT_ALONE ? "; the subscription is someone else's by now, and stays"
                                           : "; SAP had no subscription for it any more";
    return ODP_OK;
}

static odp_status remove_table(const sync_job *job, odp_error *err)
{
    ODP_TRY(odp_mirror_begin(job->mirror, true, err));
    odp_status rc = job->table->first_sync
                        ? odp_db_exec(job->mirror->db, err, "DROP TABLE IF EXISTS \"%w\"", job->table->name)
                        : ODP_OK;
    if (rc == ODP_OK) rc = odp_table_forget(job->table, err);
    ODP_TRY(odp_mirror_end(job->mirror, rc, err));
    odp_mirror_shrink(job->mirror);
    return ODP_OK;
}

static odp_status run(const cli_call *call, odp_error *err)
{
    odp_mirror *mirror;
    cli_work work;
    const char *outcome = "";
    ODP_TRY(cli_mirror_open(call, ODP_ACCESS_WRITE, &mirror, err));
    odp_status rc = cli_work_open(&work, mirror, call->arguments[1], err);
    if (rc == ODP_OK) rc = end_subscription(call, &work.job, &outcome, err);
    if (rc == ODP_OK) rc = remove_table(&work.job, err);
    if (rc == ODP_OK) cli_print("%s: removed%s", work.job.table->name, outcome);
    rc = cli_work_close(&work, rc, err);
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
