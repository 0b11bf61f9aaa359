/* common_fields.h - one list of fields in which two states of a table can be compared, whatever came between them.
 *
 * Fields are matched by name, since a slot does not outlive a change of type, and may be used again. */
#pragma once

#include "core/schema.h"
#include "core/texts.h"

/* Starts zeroed. */
typedef struct odp_common_fields {
    odp_schema schema;  /* keyed as the later state is; a field's slot is its index */
    int compared_count; /* the fields from here on only identify the earlier rows */
} odp_common_fields;

/* The later fields, or their key and the `chosen` ones if there are any; then the rest of the earlier key. A field that
 * has changed its type gets one that holds the values of both. Free the schema also after a failure. */
odp_status odp_common_fields_choose(const odp_schema *earlier, const odp_schema *later, odp_texts chosen,
                                    odp_common_fields *common, odp_error *err);
/* Fills a zeroed schema with the common fields, each in the slot that `layout` has for it, or else in an empty one. */
odp_status odp_common_fields_locate(const odp_common_fields *common, const odp_schema *layout, odp_schema *located,
                                    odp_error *err);
