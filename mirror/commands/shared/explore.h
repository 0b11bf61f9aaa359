/* explore.h - what sources, describe and preview share. */
#pragma once

#include "commands/command.h"
#include "core/batch.h"
#include "sync/contract/plan.h"
#include "ui/listing.h"

/* --system and --json */
extern const cli_option cli_explore_options[];
/* --filter, --parameter and --option */
extern const cli_option cli_source_options[];

/* Opens the client of the system that --system names. */
odp_status cli_explore_client(const cli_call *call, odp_client **client, odp_error *err);

typedef odp_status cli_source_viewer(const cli_call *call, odp_client *client, odp_source *source, odp_error *err);
/* Opens the source that the first argument names, and shows it. Unless `reads_rows`, parameters may lack values. */
odp_status cli_explore_source(const cli_call *call, bool reads_rows, cli_source_viewer *show, odp_error *err);
/* Makes the plan of a table with the command's --filter. Free it even on failure. */
odp_status cli_explore_plan(const cli_call *call, odp_source *source, odp_plan *plan, odp_error *err);

/* Prints a table to which `add_row` has added each of the rows, and frees the listing. */
odp_status cli_explore_list(odp_stream *rows, void (*add_row)(odp_row row, cli_listing *listing), cli_listing *listing,
                            odp_error *err);
/* Adds a text cell; NULL stays blank. */
void cli_explore_add_text(odp_row row, int column, cli_listing *listing);
