#include "commands/shared/explore.h"

#include "commands/shared/systems.h"

const cli_option cli_explore_options[] = {
    {.name = "system", .kind = CLI_TEXT, .placeholder = "NAME", .help = "The SAP system, if not the one named default"},
    {.name = "json", .kind = CLI_FLAG, .help = "Print JSON"},
    {0},
};

odp_status cli_explore_client(const cli_call *call, odp_client **client, odp_error *err)
{
    return cli_client_open(call, cli_given(call, "system") ? cli_text(call, "system") : "default", client, err);
}

odp_status cli_explore_source(const cli_call *call, cli_source_viewer *show, odp_error *err)
{
    odp_client *client = NULL;
    odp_source *source = NULL;
    odp_status rc = cli_explore_client(call, &client, err);
    if (rc == ODP_OK) rc = odp_source_open(client, call->arguments[0], &source, err);
    if (rc == ODP_OK) rc = show(call, client, source, err);
    odp_source_free(source);
    odp_client_close(client);
    return rc;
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
