#include "query/query.h"
#include "commands/shared/as_of.h"
#include "commands/shared/mirror.h"
#include "export/query/result.h"
#include "export/query/statement.h"
#include "ui/human.h"
#include "ui/output.h"
#include "ui/print.h"
#include "ui/progress.h"

enum { MOST_DECIMALS = 15 };

static void show_progress(void *context, const char *table, int64_t rows_read)
{
    cli_progress *progress = context;
    progress->label = table;
    cli_progress_update(progress, rows_read);
}

static odp_status speed_up(const cli_call *call, sqlite3 *db, odp_query **query, odp_error *err)
{
    cli_progress progress;
    cli_progress_start(&progress, "query");
    odp_query_options options = {.cancel = *call->cancel, .progress = show_progress, .context = &progress};
    odp_status rc = odp_query_open(db, call->arguments[1], &options, query, err);
    cli_progress_clear();
    return rc;
}

static void explain(odp_query *query)
{
    for (const char *line = odp_query_explanation(query), *end; (end = strchr(line, '\n')); line = end + 1)
        cli_print("%.*s", (int)(end - line), line);
}

static odp_status write_rows(const cli_output *output, sqlite3_stmt *statement, odp_query *query, int decimals,
                             odp_error *err)
{
    odp_stream *rows;
    ODP_TRY(export_result_open(statement, query, decimals, &rows, err));
    odp_status rc = cli_output_write(output, sqlite3_db_handle(statement), rows, err);
    if (rc == ODP_OK && output->path && export_result_rounded(rows))
        cli_note("SQL may have rounded %s past 15 digits; odp-mirror export writes every digit",
                 cli_counted(export_result_rounded(rows), "amount").text);
    odp_stream_close(rows);
    return rc;
}

static odp_status run(const cli_call *call, odp_error *err)
{
    cli_output output;
    odp_mirror *mirror;
    sqlite3_stmt *statement = NULL;
    odp_query *query = NULL;
    int64_t decimals = cli_number(call, "decimals", -1);
    if (decimals > MOST_DECIMALS)
        return odp_fail(err, ODP_USAGE, "--decimals takes at most %d, which is all that SQL keeps", MOST_DECIMALS);
    ODP_TRY(cli_output_choose(call, export_aligned, &output, err));
    output.job.part.sql = call->arguments[1];
    ODP_TRY(cli_mirror_open(call, ODP_ACCESS_READ, &mirror, err));
    odp_status rc = cli_as_of_connection(call, mirror, err);
    if (rc == ODP_OK) rc = export_statement_prepare(mirror->db, call->arguments[1], &statement, err);
    if (rc == ODP_OK) rc = speed_up(call, mirror->db, &query, err);
    if (rc == ODP_OK && cli_given(call, "explain"))
        explain(query);
    else if (rc == ODP_OK)
        rc = write_rows(&output, statement, query, (int)decimals, err);
    odp_query_close(query);
    sqlite3_finalize(statement);
    odp_mirror_close(mirror);
    return rc;
}

static const cli_option options[] = {
    {.name = "decimals",
     .kind = CLI_COUNT,
     .placeholder = "N",
     .help = "Show computed amounts with at least N decimals, as in 36.00; nothing is rounded"},
    {.name = "explain", .help = "In place of the rows, say which parts were sped up, or what stood in the way"},
    {0},
};

const cli_command cli_query = {
    .name = "query",
    .synopsis = "FILE SQL",
    .summary = "Run a SELECT on a mirror, offline",
    .description = "Runs one statement that only reads, in SQLite's dialect, without contacting SAP. The result is an "
                   "aligned table on a terminal and CSV anywhere else, unless --format or the ending of --output says "
                   "otherwise.\n\n"
                   "A column that is directly a field of a mirrored table is written with that field's type and "
                   "decimals.",
    .example = "odp-mirror query sap.db \"SELECT WAERK, count(*) FROM orders GROUP BY WAERK\"\n"
               "odp-mirror query sap.db \"SELECT * FROM orders WHERE NETWR > 1000\" -o large.xlsx",
    .min_arguments = 2,
    .max_arguments = 2,
    .options = {options, cli_as_of_options, cli_output_options},
    .run = run,
};
