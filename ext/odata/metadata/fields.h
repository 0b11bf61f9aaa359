/* fields.h - the columns and the key that an entity set's type calls for. */
#pragma once

#include "odata/metadata/metadata.h"
#include "odata/metadata/source.h"

/* Fills `schema`, which starts zeroed and must be freed also after a failure. */
odp_status odp_fields_describe(const odp_metadata *metadata, const odp_entity_set *set, odp_schema *schema,
                               odp_key_form *key_form, odp_error *err);
