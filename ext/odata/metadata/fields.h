/* fields.h - the columns and the key that an entity set's type calls for. */
#pragma once

#include "odata/metadata/metadata.h"
#include "odata/metadata/source.h"

/* Fills the source's `schema`, `omitted` and `key_form`, which start zeroed. Free the schema also after a failure. */
odp_status odp_fields_describe(const odp_metadata *metadata, const odp_entity_set *set, odp_source *source,
                               odp_error *err);
/* Moves a field that is not in the key from the schema to the omitted ones. `reason` is static. */
odp_status odp_fields_omit(odp_source *source, int index, const char *reason, odp_error *err);
