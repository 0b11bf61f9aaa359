/* parameters.h - the parameters of a view or a query: which it declares, and their values. */
#pragma once

#include "odata/metadata/metadata.h"
#include "odata/metadata/source.h"

/* Where the parameters begin in a source's name, as in Balance(P='x')/Results; or its end if it has none. */
const char *odp_parameters_start(const char *name);
/* Takes such an ending apart. *navigation is NULL unless it names one. */
odp_status odp_parameters_split(const char *ending, odp_arena *arena, odp_texts *values, const char **navigation,
                                odp_error *err);

odp_status odp_parameters_describe(const odp_metadata *metadata, const odp_entity_set *view, odp_source *source,
                                   odp_error *err);
/* Gives values to the source's parameters. With `is_in_name` they come from odp_parameters_split. */
odp_status odp_parameters_take(odp_source *source, odp_texts values, bool is_in_name, odp_error *err);
/* Completes the source's binding. Fails with ODP_USAGE, and names them, if parameters lack a value. */
odp_status odp_parameters_bind(odp_source *source, odp_error *err);
