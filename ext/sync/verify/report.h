/* report.h - verifies one table of a run, against SAP or offline, and gives what was found as JSON. */
#pragma once

#include "sync/engine.h"

/* What was found in one table. Starts zeroed. */
typedef struct odp_verified {
    bool is_compared; /* with SAP; if not, only `damage` tells */
    odp_diagnosis diagnosis;
    odp_buf damage; /* texts that each end with a NUL */
} odp_verified;

typedef struct odp_verify_options {
    bool is_offline;
    bool is_file_damaged;      /* as odp_check_file has found */
    const char *offline_check; /* how this front end asks for one */
} odp_verify_options;

/* Differences and damage are no failure. Free *found whatever the result. */
odp_status odp_verify_table(const odp_engine *engine, const char *table, odp_verify_options options,
                            odp_outcome *outcome, odp_verified *found, odp_error *err);
bool odp_verified_differs(const odp_verified *found);
void odp_verified_free(odp_verified *found);

/* These give NULL if out of memory. */
json_t *odp_verified_json(const char *table, const odp_verified *found, odp_wording *wording);
json_t *odp_unverified_json(const char *table, const odp_error *err);

/* The parts of a diagnosis that read the same in JSON and on a terminal. */
typedef struct odp_spelled_total {
    char sums[ODP_SIDES][ODP_DECIMAL_TEXT_BYTES];
    bool is_equal;
} odp_spelled_total;

odp_spelled_total odp_total_spell(const odp_amount *amount, const odp_total *total);
void odp_total_spell_unit(const odp_total *total, odp_buf *out);
int odp_example_shown_fields(const odp_example *example);
/* Each ends with a NUL. */
void odp_diagnosis_spell_notes(const odp_diagnosis *diagnosis, odp_wording *wording, odp_buf *notes);
