/* listing.h - prints a command's own rows, such as those of `status`, as an aligned table on standard output. */
#pragma once

#include "core/buf.h"

typedef struct cli_heading {
    const char *title;
    bool right_aligned;
} cli_heading;

/* Start with the first two members set and the rest zeroed. */
typedef struct cli_listing {
    const cli_heading *headings;
    int column_count;
    odp_buf cells;
} cli_listing;

/* Adds the next cell, row by row. Running out of memory is remembered. */
void cli_listing_add(cli_listing *listing, const char *format, ...) ODP_PRINTF(2, 3);
/* On a terminal, cells are cut to fit. */
odp_status cli_listing_print(const cli_listing *listing, odp_error *err);
void cli_listing_free(cli_listing *listing);
