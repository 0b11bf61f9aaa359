#include "sql/live/sources.h"
#include "commands/shared/explore.h"
#include "ui/human.h"
#include "ui/output.h"
#include "ui/print.h"

static void add_row(odp_row row, cli_listing *listing)
{
    const odp_value *delta = odp_row_cell(row, ODP_SOURCES_DELTA);
    cli_explore_add_text(row, ODP_SOURCES_SOURCE, listing);
    cli_listing_add(listing, "%s", delta->kind == ODP_NULL ? "?" : delta->integer ? "yes" : "no");
    cli_explore_add_text(row, ODP_SOURCES_DESCRIPTION, listing);
}

static odp_status print_table(odp_stream *rows, odp_error *err)
{
    static const cli_heading headings[] = {{"source", false}, {"delta", false}, {"description", false}};
    cli_listing listing = {.headings = headings, .column_count = ODP_COUNT(headings)};
    return cli_explore_list(rows, add_row, &listing, err);
}

static void explain(const odp_search *search, bool has_words)
{
    if (search->found == 0)
        cli_note("%s", has_words ? "no source matches; try a shorter word, or none"
                                 : "the catalog lists no ODP source: an SAP administrator has to generate a service");
    if (search->other_sets && (has_words || search->found == 0))
        cli_note("--all also lists %s outside ODP", cli_counted(search->other_sets, "entity set").text);
    if (search->unknown_services)
        cli_note("SAP did not list the sets of %s, so only their names and descriptions count; narrow the search, or "
                 "run odp-mirror describe SERVICE",
                 cli_counted(search->unknown_services, "service").text);
}

static odp_status run(const cli_call *call, odp_error *err)
{
    odp_buf words = {0};
    for (int i = 0; i < call->argument_count; i++) odp_buf_printf(&words, "%s%s", i ? " " : "", call->arguments[i]);
    odp_search search = {.words = odp_buf_text(&words), .all_sets = cli_given(call, "all")};
    odp_client *client = NULL;
    odp_stream *rows = NULL;
    odp_status rc = odp_buf_check(&words, err);
    if (rc == ODP_OK) rc = cli_explore_client(call, &client, err);
    if (rc == ODP_OK) rc = odp_sources_open(client, &search, &rows, err);
    if (rc == ODP_OK && cli_given(call, "json"))
        rc = cli_output_show(export_json, &(export_job){.rows = rows}, err);
    else if (rc == ODP_OK && search.found)
        rc = print_table(rows, err);
    if (rc == ODP_OK) explain(&search, words.size > 0);
    odp_stream_close(rows);
    odp_client_close(client);
    odp_buf_free(&words);
    return rc;
}

static const cli_option options[] = {
    {.name = "all", .kind = CLI_FLAG, .help = "Also list entity sets that are no ODP sources"},
    {0},
};

const cli_command cli_sources = {
    .name = "sources",
    .synopsis = "[WORD...]",
    .summary = "Search SAP's catalog for sources",
    .description = "Lists the ODP sources that have every word in their name or description, in any letter case, and "
                   "shows which have delta. A question mark means that the catalog does not say; describe does.\n\n"
                   "Where the catalog is closed, give the full name of a service.",
    .example = "odp-mirror sources\nodp-mirror sources sales order --system prd",
    .max_arguments = CLI_UNLIMITED,
    .options = {options, cli_explore_options},
    .run = run,
};
