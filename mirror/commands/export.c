#include "commands/shared/as_of.h"
#include "commands/shared/mirror.h"
#include "commands/shared/parts.h"
#include "ui/print.h"

static odp_status check_count(const cli_call *call, const cli_output *output, odp_error *err)
{
    if (call->argument_count == 2 && !cli_given(call, "views")) return ODP_OK;
    if (!output->is_folder && output->format != export_sqlite && output->format != export_xlsx)
        return odp_fail_hint(err, ODP_USAGE,
                             "for example: odp-mirror export sap.db orders; several or all go to -o NAME.xlsx, "
                             "NAME.db or FOLDER/",
                             "export needs FILE TABLE: this format holds exactly one TABLE");
    if (!output->rows_per_file) return ODP_OK;
    return odp_fail_hint(err, ODP_USAGE, "name one table", "--rows-per-file splits exactly one TABLE");
}

static odp_status write_chosen(cli_parts *parts, const cli_output *output, odp_error *err)
{
    const cli_call *call = parts->call;
    bool has_views = cli_given(call, "views");
    int left_out = 0;
    for (int i = 1; i < call->argument_count; i++) ODP_TRY(cli_parts_add_named(parts, call->arguments[i], err));
    if (call->argument_count == 1) ODP_TRY(cli_parts_add_tables(parts, err));
    if (has_views) ODP_TRY(cli_parts_add_views(parts, &left_out, err));
    if (!has_views && call->argument_count == 1) ODP_TRY(cli_parts_count_views(parts, &left_out, err));
    if (cli_parts_have_sql(parts)) ODP_TRY(cli_as_of_connection(call, parts->mirror, err));
    ODP_TRY(cli_parts_write(parts, output, err));
    if (left_out)
        cli_note(has_views ? "left out %s of tables that were not named" : "left out %s; --views brings them along",
                 cli_counted(left_out, "view").text);
    return ODP_OK;
}

static odp_status run(const cli_call *call, odp_error *err)
{
    cli_output output;
    cli_parts parts = {.call = call};
    ODP_TRY(cli_output_choose(call, export_csv, &output, err));
    ODP_TRY(check_count(call, &output, err));
    ODP_TRY(cli_mirror_open(call, ODP_ACCESS_READ, &parts.mirror, err));
    odp_status rc = write_chosen(&parts, &output, err);
    cli_parts_free(&parts);
    odp_mirror_close(parts.mirror);
    return rc;
}

static const cli_option options[] = {
    {.name = "views", .kind = CLI_FLAG, .help = "Also write each of your views that reads no other mirrored tables"},
    {0},
};

const cli_command cli_export = {
    .name = "export",
    .synopsis = "FILE [TABLE_OR_VIEW...]",
    .summary = "Write tables and views as CSV, XLSX, JSON or Parquet, or a copy to share",
    .description =
        "Writes all rows of a mirrored table in key order, with exact values, without contacting SAP. It takes your "
        "views and your own tables too. The format is CSV, unless --format or the ending of --output says otherwise. A "
        "file gets its name only once it is whole. In CSV, text that a spreadsheet would run as a formula gets an "
        "apostrophe before it.\n\n"
        "A workbook, a SQLite database and a folder take any number of names, and all mirrored tables if none is "
        "given. A workbook has a sheet for each, and a last one that says where they came from. A database holds rows "
        "and labels as plain tables, and no history, position, address or user. A folder keeps one current file for "
        "each, which is replaced only when it has changed.",
    .example = "odp-mirror export sap.db orders -o orders.xlsx --labels\n"
               "odp-mirror export sap.db balances open_items -o close.xlsx --as-of june\n"
               "odp-mirror export sap.db orders -o orders.csv.gz --rows-per-file 1000000\n"
               "odp-mirror export sap.db --format parquet -o tables/\n"
               "odp-mirror export sap.db -o share.db --views",
    .min_arguments = 1,
    .max_arguments = CLI_UNLIMITED,
    .options = {options, cli_as_of_options, cli_output_options},
    .run = run,
};
