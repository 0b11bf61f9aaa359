#include "commands/shared/as_of.h"
#include "commands/shared/mirror.h"
#include "export/query/result.h"
#include "export/query/statement.h"
#include "ui/human.h"
#include "ui/output.h"
#include "ui/print.h"

enum { MOST_DECIMALS = 15 };

static odp_status run(const cli_call *call, odp_error *err)
{
    cli_output output;
    odp_mirror *mirror;
    sqlite3_stmt *statement = NULL;
    odp_stream *rows = NULL;
    int64_t decimals = cli_number(call, "decimals", -1);
    if (decimals > MOST_DECIMALS)
        return odp_fail(err, ODP_USAGE, "--decimals takes at most %d, which is all that SQL keeps", MOST_DECIMALS);
    ODP_TRY(cli_output_choose(call, export_aligned, &output, err));
    ODP_TRY(cli_mirror_open(call, ODP_ACCESS_READ, &mirror, err));
    odp_status rc = cli_as_of_connection(call, mirror, err);
    if (rc == ODP_OK) rc = export_statement_prepare(mirror->db, call->arguments[1], &statement, err);
    if (rc == ODP_OK) rc = export_result_open(statement, (int)decimals, &rows, err);
    if (rc == ODP_OK) rc = cli_output_write(&output, sqlite3_db_filename(mirror->db, "main"), rows, err);
    if (rc == ODP_OK && output.path && export_result_rounded(rows))
        cli_note("SQL may have rounded %s past 15 digits; odp-mirror export writes every digit",
                 cli_counted(export_result_rounded(rows), "amount").text);
    odp_stream_close(rows);
    sqlite3_finalize(statement);
    odp_mirror_close(mirror);
    return rc;
}

static const cli_option options[] = {
    {.name = "decimals",
     .kind = CLI_COUNT,
     .placeholder = "N",
     .help = "Show computed amounts with at least N decimals, as in 36.00; nothing is rounded"},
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
