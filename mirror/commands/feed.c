#include "commands/shared/feeding.h"
#include "commands/shared/mirror.h"
#include "feed/position.h"
#include "store/history/erase.h"
#include "ui/human.h"
#include "ui/print.h"

static odp_status list(const odp_mirror *mirror, const odp_table *table, odp_error *err)
{
    odp_names lines = {0};
    odp_status rc = odp_names_select(
        mirror->db, &lines, err,
        "SELECT format('feed %%d: %%s to %%s %%.8s%%s, %%s%%s', f.id, t.name, f.kind, f.target,"
        "  iif(sends = 'all', '', ', only ' || sends),"
        "  CASE WHEN passed = %d THEN 'stopped by masking'"
        "  WHEN stage = %d THEN 'finished' WHEN passed THEN 'passed by prune' WHEN stage = %d THEN 'loading'"
        "  ELSE (SELECT iif(count(*), 'behind from sync ' || min(s.sync), 'up to date') FROM odp_steps AS s"
        "        WHERE s.table_id = t.id AND s.id > f.step) END,"
        "  ', last sent ' || sent_at || 'Z') "
        "FROM odp_feeds AS f JOIN odp_tables AS t ON t.id = f.table_id WHERE %lld IN (0, t.id) ORDER BY f.id",
        ODP_PASSED_BY_ERASURE, FEED_FINISHED, FEED_LOAD, (long long)(table ? table->id : 0));
    for (int i = 0; rc == ODP_OK && i < lines.count; i++) cli_print("%s", lines.items[i]);
    if (rc == ODP_OK && !lines.count) cli_note("there are no feeds");
    odp_names_free(&lines);
    return rc;
}

static odp_status forget(odp_mirror *mirror, int64_t id, odp_error *err)
{
    ODP_TRY(odp_mirror_begin(mirror, true, err));
    ODP_TRY(odp_mirror_end(mirror, feed_position_forget(mirror->db, id, err), err));
    cli_print("feed %lld is forgotten; its target is untouched", (long long)id);
    return ODP_OK;
}

static odp_status send(const cli_call *call, odp_mirror *mirror, const odp_table *table, odp_error *err)
{
    const char *target = cli_text(call, "to");
    cli_fed fed;
    ODP_TRY(odp_table_require_rows(table, err));
    odp_status rc = cli_feed_table(call, mirror, table->name, target, &fed, err);
    /* A command has our standard output for its own. */
    void (*say)(const char *, ...) = sqlite3_strlike("exec:%", target, 0) == 0 ? cli_note : cli_print;
    if (fed.batches)
        say("%s: sent %s in %lld batch%s", table->name, cli_counted(fed.records, "record").text, (long long)fed.batches,
            fed.batches == 1 ? "" : "es");
    else if (rc == ODP_OK)
        say("%s: nothing to send", table->name);
    return rc == ODP_OK ? ODP_OK : odp_context(err, "%s", table->name);
}

static odp_status check_usage(const cli_call *call, odp_error *err)
{
    bool sends = cli_given(call, "to");
    if (sends + cli_given(call, "list") + cli_given(call, "forget") != 1)
        return odp_fail(err, ODP_USAGE, "feed needs one of --to TARGET, --list and --forget N");
    if (sends && !call->arguments[1])
        return odp_fail_hint(err, ODP_USAGE, "name it after the file; sync --feed sends all tables",
                             "feed needs a table");
    if (cli_given(call, "forget") && call->arguments[1])
        return odp_fail(err, ODP_USAGE, "--forget takes a feed's number, and no table");
    if (!sends && cli_given(call, "restart")) return odp_fail(err, ODP_USAGE, "--restart needs --to TARGET");
    return cli_feed_check(call, cli_text(call, "to"), err);
}

static odp_status run(const cli_call *call, odp_error *err)
{
    odp_mirror *mirror;
    odp_table *table = NULL;
    bool lists = cli_given(call, "list");
    ODP_TRY(check_usage(call, err));
    ODP_TRY(cli_mirror_open(call, lists ? ODP_ACCESS_READ : ODP_ACCESS_WRITE, &mirror, err));
    odp_status rc = call->arguments[1] ? odp_table_load(mirror->db, "main", call->arguments[1], &table, err) : ODP_OK;
    if (rc == ODP_OK)
        rc = lists   ? list(mirror, table, err)
             : table ? send(call, mirror, table, err)
                     : forget(mirror, cli_number(call, "forget", 0), err);
    odp_table_free(table);
    odp_mirror_close(mirror);
    return rc;
}

static const cli_option options[] = {
    {.name = "to",
     .kind = CLI_TEXT,
     .placeholder = "TARGET",
     .help = "A folder, s3://BUCKET/PREFIX, kinesis://STREAM or exec:COMMAND"},
    {.name = "restart", .kind = CLI_FLAG, .help = "Start over with the current rows; no file is overwritten"},
    {.name = "list", .kind = CLI_FLAG, .help = "Show the feeds, and how far each has come"},
    {.name = "forget",
     .kind = CLI_COUNT,
     .placeholder = "N",
     .help = "Drop a feed, so that prune does not wait for it"},
    {0},
};

const cli_command cli_feed = {
    .name = "feed",
    .synopsis = "FILE [TABLE]",
    .summary = "Send a table's rows, then its changes, to a folder, S3, Kinesis or a command",
    .description = "The first run sends the current rows, and each later one what has changed since, without "
                   "contacting SAP. A record has the row's fields, _op (L for a loaded row, I, U or D), _sync and "
                   "_seq. A batch that was interrupted is sent again with the same rows and name.\n\n"
                   "S3 and Kinesis take their settings from AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, "
                   "AWS_SESSION_TOKEN, AWS_REGION "
                   "and AWS_ENDPOINT_URL. A command gets each batch on standard input; ODP_FEED_KIND is data, except "
                   "for the notices of a change of structure.",
    .example = "odp-mirror feed sap.db orders --to lake --format parquet\n"
               "odp-mirror feed sap.db orders --to s3://lake/sap --compress gz\n"
               "odp-mirror feed sap.db orders --to kinesis://sap-changes\n"
               "odp-mirror feed sap.db --list",
    .min_arguments = 1,
    .max_arguments = 2,
    .options = {options, cli_feed_options},
    .run = run,
};
