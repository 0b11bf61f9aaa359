/* properties.h - finds the column of a row's member by its name. */
#pragma once

#include "core/schema.h"
#include "odata/read/json_scan.h"

/* A field, or a complex property that holds fields. Properties refer to each other by index; 0 is the row. */
typedef struct odp_property {
    odp_slice name;
    int column; /* -1 if it is complex */
    int parent;
    int first_child;  /* or 0 */
    int next_sibling; /* or 0 */
    int follower;     /* the property that came after it when last seen */
    uint64_t visit;   /* the last reading of a row that had it */
} odp_property;

/* Starts zeroed. */
typedef struct odp_properties {
    odp_property *items;
    int count;
    int *table;
    size_t mask;
} odp_properties;

/* Borrows the schema's paths. Free the properties also after a failure. */
odp_status odp_properties_build(odp_properties *properties, const odp_schema *schema, odp_error *err);
/* 0 if `parent` has no such member. It tries the follower of `previous` first, and updates that. */
int odp_properties_find(odp_properties *properties, int parent, int previous, odp_slice name);
void odp_properties_free(odp_properties *properties);
