/* sources.h - searches a system's catalog, for odp_sources and for the tool. */
#pragma once

#include "odata/http/client.h"
#include "sql/live/listed.h"

/* A service whose sets are not known is one row, with NULL for its set and its delta. */
enum { ODP_SOURCES_SOURCE, ODP_SOURCES_DELTA, ODP_SOURCES_DESCRIPTION, ODP_SOURCES_SERVICE, ODP_SOURCES_SET };
enum { ODP_SOURCES_COLUMNS = ODP_SOURCES_SET + 1 };
extern const odp_listed_column odp_sources_columns[ODP_SOURCES_COLUMNS];

typedef struct odp_search {
    const char *words; /* parted by blanks or stars; each must occur in a name or the description. May be NULL. */
    bool all_sets;     /* also those that are no ODP sources */

    /* Results, which start at zero. */
    int found;
    int other_sets;       /* that match, and were left out for being no ODP sources */
    int unknown_services; /* whose sets are not known, whether they match or not */
} odp_search;

/* Makes all its requests before it returns. The rows are sorted by source. */
odp_status odp_sources_open(odp_client *client, odp_search *search, odp_stream **stream, odp_error *err);
