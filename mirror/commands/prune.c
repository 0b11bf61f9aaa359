#include "store/history/prune.h"
#include "commands/command.h"
#include "commands/shared/mirror.h"
#include "feed/position.h"
#include "store/checksum.h"
#include "store/history/sync_ref.h"
#include "store/mirror.h"
#include "ui/human.h"
#include "ui/print.h"

static odp_status refuse_to_pass_labels(sqlite3 *db, int64_t sync, odp_error *err)
{
    odp_names labels = {0};
    odp_status rc = odp_names_select(db, &labels, err, "SELECT label FROM odp_labels WHERE sync < %lld ORDER BY sync",
                                     (long long)sync);
    if (rc == ODP_OK && labels.count) {
        rc = odp_fail(err, ODP_DECISION, "this would prune the state labelled %s", labels.items[0]);
        odp_hint(err, "use --before %s, or add --past-labels to lose %s", labels.items[0],
                 cli_counted(labels.count, "label").text);
    }
    odp_names_free(&labels);
    return rc;
}

static odp_status repack_tables(sqlite3 *db, odp_error *err)
{
    odp_names names = {0};
    odp_status rc = odp_table_names(db, "main", &names, err);
    for (int i = 0; rc == ODP_OK && i < names.count; i++) {
        odp_table *table;
        rc = odp_table_load(db, "main", names.items[i], &table, err);
        if (rc == ODP_OK) rc = odp_prune_repack(table, err);
        odp_table_free(table);
    }
    odp_names_free(&names);
    return rc;
}

static odp_status prune(const cli_call *call, sqlite3 *db, int64_t *oldest, odp_error *err)
{
    int64_t sync;
    ODP_TRY(odp_checksum_check_all(db, err)); /* before any is updated */
    ODP_TRY(odp_sync_ref_resolve(db, "main", cli_text(call, "before"), ODP_DAY_START, &sync, err));
    if (!cli_given(call, "past-labels")) ODP_TRY(refuse_to_pass_labels(db, sync, err));
    ODP_TRY(feed_positions_pass(db, sync, cli_given(call, "past-feeds"), err));
    ODP_TRY(odp_prune_history(db, sync, err));
    ODP_TRY(repack_tables(db, err));
    return odp_db_int(db, oldest, err, "SELECT min(sync) FROM odp_syncs");
}

static odp_status run(const cli_call *call, odp_error *err)
{
    odp_mirror *mirror;
    int64_t oldest = 0;
    if (!cli_given(call, "before"))
        return odp_fail_hint(err, ODP_USAGE, "add --before WHEN; --before now keeps only the present",
                             "prune needs to know how far to go");
    int64_t bytes = odp_file_size(call->arguments[0]);
    ODP_TRY(cli_mirror_open(call, ODP_ACCESS_WRITE, &mirror, err));
    odp_status rc = odp_mirror_begin(mirror, true, err);
    if (rc == ODP_OK) rc = odp_mirror_end(mirror, prune(call, mirror->db, &oldest, err), err);
    odp_mirror_shrink(mirror);
    odp_mirror_close(mirror);
    if (rc == ODP_OK)
        cli_print("the history now starts with sync %lld; %s went from %s to %s", (long long)oldest, call->arguments[0],
                  cli_size(bytes).text, cli_size(odp_file_size(call->arguments[0])).text);
    return rc;
}

static const cli_option options[] = {
    {.name = "before",
     .kind = CLI_TEXT,
     .placeholder = "WHEN",
     .help = "The oldest state to keep: a sync's number or label, a date or time, or now"},
    {.name = "past-labels", .kind = CLI_FLAG, .help = "Prune labelled states too"},
    {.name = "past-feeds", .kind = CLI_FLAG, .help = "Prune changes that a feed has not sent; it must then start over"},
    {0},
};

const cli_command cli_prune = {
    .name = "prune",
    .synopsis = "FILE",
    .summary = "Drop old history and give its space back",
    .description = "History is kept until it is pruned. The rows of today are never touched.",
    .example = "odp-mirror prune sap.db --before 2026-01-01",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = {options},
    .run = run,
};
