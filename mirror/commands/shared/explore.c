#include "commands/shared/explore.h"

#include "commands/shared/systems.h"
#include "commands/shared/table_options.h"

const cli_option cli_explore_options[] = {
    {.name = "system", .kind = CLI_TEXT, .placeholder = "NAME", .help = "The SAP system, if not the one named default"},
    {.name = "json", .kind = CLI_FLAG, .help = "Print JSON"},
    {0},
};

const cli_option cli_source_options[] = {
    {.name = "filter", .kind = CLI_REPEATED, .placeholder = "EXPR", .help = "Only the rows that match, as for add"},
    {.name = "parameter",
     .kind = CLI_REPEATED,
     .placeholder = "NAME=VALUE",
     .help = "A value for a parameter of a view or a query"},
    {.name = "option",
     .kind = CLI_REPEATED,
     .placeholder = "NAME=VALUE",
     .help = "A query option of the service's own, such as fromDate"},
    {0},
};

odp_status cli_explore_client(const cli_call *call, odp_client **client, odp_error *err)
{
    return cli_client_open(call, cli_given(call, "system") ? cli_text(call, "system") : "default", client, err);
}

odp_status cli_explore_source(const cli_call *call, bool reads_rows, cli_source_viewer *show, odp_error *err)
{
    odp_client *client = NULL;
    odp_source *source = NULL;
    odp_arena arena = {0};
    odp_table_settings given = {0};
    odp_status rc = cli_table_option_read_named(call, "parameter", &arena, &given, err);
    if (rc == ODP_OK) rc = cli_table_option_read_named(call, "option", &arena, &given, err);
    if (rc == ODP_OK) rc = cli_explore_client(call, &client, err);
    if (rc == ODP_OK)
        rc = (reads_rows ? odp_source_open : odp_source_describe)(
            client, call->arguments[0], (odp_inputs){given.parameter, given.option}, &source, err);
    if (rc == ODP_OK) rc = show(call, client, source, err);
    odp_source_free(source);
    odp_client_close(client);
    odp_arena_free(&arena);
    return rc;
}

odp_status cli_explore_plan(const cli_call *call, odp_source *source, odp_plan *plan, odp_error *err)
{
    odp_table_settings settings = {.apply = source->key_form == ODP_KEY_TRUE ? NULL : "append"};
    ODP_TRY(cli_table_option_read_named(call, "filter", &source->arena, &settings, err));
    if (cli_given(call, "amounts"))
        ODP_TRY(cli_table_option_read_named(call, "amounts", &source->arena, &settings, err));
    return odp_plan_make(plan, source, &settings, NULL, true, err);
}

odp_status cli_explore_list(odp_stream *rows, void (*add_row)(odp_row row, cli_listing *listing), cli_listing *listing,
                            odp_error *err)
{
    odp_row row = {0};
    odp_status rc;
    while ((rc = odp_stream_step(rows, &row, err)) == ODP_OK && row.batch) add_row(row, listing);
    if (rc == ODP_OK) rc = cli_listing_print(listing, err);
    cli_listing_free(listing);
    return rc;
}

void cli_explore_add_text(odp_row row, int column, cli_listing *listing)
{
    const odp_value *cell = odp_row_cell(row, column);
    cli_listing_add(listing, "%.*s", (int)cell->size, cell->kind == ODP_TEXT ? cell->bytes : "");
}
