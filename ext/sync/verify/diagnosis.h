/* diagnosis.h - what a comparison of a table with its source has found. */
#pragma once

#include "sync/verify/totals.h"

enum { ODP_EXAMPLES = 20, ODP_EXAMPLE_FIELDS = 8 };

typedef enum odp_finding { ODP_ONLY_IN_SAP, ODP_ONLY_IN_MIRROR, ODP_CHANGED, ODP_DUPLICATE, ODP_FINDINGS } odp_finding;

/* One key that differs. Keys and values are spelled for a message. */
typedef struct odp_example {
    odp_finding finding;
    const char *key;
    int field_count; /* that differ; the first of them follow */
    struct {
        const char *name;
        const char *values[ODP_SIDES];
    } fields[ODP_EXAMPLE_FIELDS];
} odp_example;

/* Why rows that SAP sent were not looked for in the table. */
typedef enum odp_left_out { ODP_BY_FILTER, ODP_BY_LOAD_FILTER, ODP_BY_RECORD_MODE, ODP_LEFT_OUT_CAUSES } odp_left_out;

typedef struct odp_note {
    const char *text;
    odp_remedy remedy;
} odp_note;

/* Starts zeroed. */
typedef struct odp_diagnosis {
    const char *compared; /* what was, in words; NULL if the table no longer fits SAP's structure */
    int64_t rows[ODP_SIDES];
    int64_t received; /* all rows that SAP sent */
    int64_t left_out[ODP_LEFT_OUT_CAUSES];
    int64_t unfilled; /* values that SAP has, and that are NULL in rows that are older than their field */
    int64_t findings[ODP_FINDINGS];
    odp_example examples[ODP_EXAMPLES];
    int example_count;
    odp_totals totals;
    bool differs;
    bool deltas_may_explain;
    odp_note *notes;
    size_t note_count, note_capacity;
    odp_arena arena;
} odp_diagnosis;

void odp_diagnosis_free(odp_diagnosis *diagnosis);
