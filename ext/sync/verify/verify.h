/* verify.h - compares a table with a snapshot of its source, changing neither the mirror nor the subscription. */
#pragma once

#include "sync/job.h"
#include "sync/verify/totals.h"

enum { SYNC_EXAMPLES = 20, SYNC_EXAMPLE_FIELDS = 8 };

typedef enum sync_finding {
    SYNC_ONLY_IN_SAP,
    SYNC_ONLY_IN_MIRROR,
    SYNC_CHANGED,
    SYNC_DUPLICATE,
    SYNC_FINDINGS
} sync_finding;

/* One key that differs. Keys and values are spelled for a message. */
typedef struct sync_example {
    sync_finding finding;
    const char *key;
    int field_count; /* that differ; the first of them follow */
    struct {
        const char *name;
        const char *values[SYNC_SIDES];
    } fields[SYNC_EXAMPLE_FIELDS];
} sync_example;

/* Starts zeroed. */
typedef struct sync_diagnosis {
    const char *compared; /* what was, in words; NULL if the table no longer fits SAP's structure */
    int64_t rows[SYNC_SIDES];
    int64_t findings[SYNC_FINDINGS];
    sync_example examples[SYNC_EXAMPLES];
    int example_count;
    sync_totals totals;
    bool differs;
    bool deltas_may_explain;
    odp_buf notes; /* each ends with a NUL */
    odp_arena arena;
} sync_diagnosis;

/* Differences are no failure. Free the diagnosis whatever the result. */
odp_status sync_verify(sync_job *job, sync_diagnosis *diagnosis, odp_error *err);
void sync_diagnosis_free(sync_diagnosis *diagnosis);
