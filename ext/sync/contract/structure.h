/* structure.h - joins the fields that a table should have now with those that it has, so that stored values keep their
 * places. It does not judge whether the stored rows can stay: see compatibility.h. */
#pragma once

#include "sync/contract/contract.h"

/* How the values that are stored for a field compare with those that SAP now sends for it. */
typedef enum odp_fit {
    ODP_FITS,
    ODP_PADDED_ANEW, /* SAP pads digits to their field's length, and changes its own rows without a delta */
    ODP_OTHER_TYPE,
} odp_fit;

odp_fit odp_field_fit(const odp_field *stored, const odp_field *declared);
bool odp_field_same_size(const odp_field *a, const odp_field *b);

typedef struct odp_merging {
    const odp_source *source;
    const odp_contract *stored;
    bool is_load;   /* all rows are about to be read afresh */
    bool is_chosen; /* the settings have changed, so new fields are the user's choice and not news from SAP */
} odp_merging;

/* Fills the schema of `wanted` from the chosen fields. A field keeps its slot unless it has another type. */
odp_status odp_structure_merge(const odp_merging *merging, const odp_schema *chosen, odp_contract *wanted,
                               odp_error *err);
