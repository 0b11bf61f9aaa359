/* functions.h - finds a set's subscription functions, whose names SAP shortens in ways that are not documented. */
#pragma once

#include "odata/metadata/metadata.h"
#include "odata/metadata/source.h"

/* The one function that returns that complex type and belongs to the set. The texts live as long as the metadata. */
odp_function odp_function_find(const odp_metadata *metadata, const odp_entity_set *set, const char *return_type);
