/* catalog.h - the services that a Gateway lists. Many systems keep the catalog closed. */
#pragma once

#include "core/memory.h"
#include "odata/http/client.h"

typedef enum odp_delta { ODP_DELTA_UNKNOWN, ODP_DELTA_NO, ODP_DELTA_YES } odp_delta;

typedef struct odp_listed_set {
    const char *name;
    bool is_odp;
    odp_delta delta;
} odp_listed_set;

/* No text is NULL. */
typedef struct odp_service {
    const char *name; /* as in its URL, without a version */
    const char *title;
    const char *technical_name;
    const char *description;
    const char *root; /* its path, as plain text */
    int version;
    odp_listed_set *sets; /* those that hold data; NULL while they are not known */
    int set_count;
    bool is_settled; /* its $metadata is not needed, or has been asked for */
} odp_service;

/* Starts zeroed. */
typedef struct odp_catalog {
    odp_service *services;
    int count;
    size_t capacity;
    odp_arena arena;
} odp_catalog;

/* Free the catalog also after a failure. */
odp_status odp_catalog_read(odp_client *client, odp_catalog *catalog, odp_error *err);
/* The same with each service's sets, judged by their names, if the catalog gives them in the same requests. */
odp_status odp_catalog_read_sets(odp_client *client, odp_catalog *catalog, odp_error *err);
/* Adds a service that may exist at the usual path. */
odp_status odp_catalog_assume(odp_catalog *catalog, const char *name, odp_error *err);
/* Takes a service's sets from its $metadata. One that cannot be read stays as it was, which is no failure. */
odp_status odp_catalog_settle(odp_client *client, odp_catalog *catalog, odp_service *service, odp_error *err);

/* By any of its three names, in any letter case; the first version of several. NULL if there is none. */
const odp_service *odp_catalog_find(const odp_catalog *catalog, const char *name);
/* The name if that alone leads to the service, and else its path. */
const char *odp_service_spelling(const odp_service *service);
void odp_catalog_free(odp_catalog *catalog);
