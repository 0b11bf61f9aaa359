/* survey.h - shows a visitor some of a table's columns, block by block, as distinct values and their codes.
 *
 * Threads share out the fields and not the blocks. So what a visitor keeps for a field needs no lock and no merging,
 * and does not depend on the number of threads. */
#pragma once

#include "core/batch.h"
#include "store/tables/table.h"

typedef struct odp_survey {
    const odp_table *table;
    const int *fields; /* indexes into its schema, each once */
    int count;
    bool needs_codes; /* otherwise a column may come without them */
    const odp_cancel *cancel;

    /* Both return false if out of memory. The first runs on any thread; `place` is the field's in `fields`. */
    bool (*visit)(void *context, int place, const odp_column *column, int row_count);
    /* Runs while no visit does, after each million cells or so. May be NULL. */
    bool (*pause)(void *context);
    void *context;
} odp_survey;

odp_status odp_survey_run(const odp_survey *survey, odp_error *err);
