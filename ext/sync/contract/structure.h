/* structure.h - reconciles the fields that a table has with those that it should have now. */
#pragma once

#include "odata/metadata/source.h"

/* Starts zeroed. Each is a list for the person, empty if there is nothing to say. */
typedef struct sync_structure {
    odp_buf changes;   /* what is taken over without a reload */
    odp_buf conflicts; /* what only a reload can mend */
    bool key_differs;  /* or what is summed; among the conflicts too */
    int conflict_count;
} sync_structure;

typedef struct sync_merging {
    const odp_source *source;
    const odp_schema *stored;
    bool is_summed;
    bool is_load;   /* all rows are about to be read afresh */
    bool is_chosen; /* new fields are the user's choice, not news from SAP */
} sync_merging;

/* Fills a zeroed schema. A field keeps its slot for as long as its stored values stay right. */
odp_status sync_structure_merge(const sync_merging *merging, const odp_schema *wanted, odp_schema *merged,
                                sync_structure *found, odp_error *err);
void sync_structure_free(sync_structure *found);
