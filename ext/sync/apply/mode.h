/* mode.h - what each apply mode provides. */
#pragma once

#include "sync/apply/apply.h"
#include "sync/apply/fold.h"

typedef struct odp_apply_mode {
    /* Sets the op of one record as it arrives. */
    odp_status (*classify)(odp_classifier *classifier, odp_row row, uint8_t *op, odp_error *err);
    /* Does what odp_fold_take says. */
    odp_status (*take)(odp_fold *fold, odp_row stored, odp_row *row, odp_error *err);
    /* These two may be NULL. The first may set *prepared to a stream that takes the place of the sorted records, and
     * that the caller closes even on failure. The second looks at the table once they are in it. */
    odp_status (*prepare)(const odp_application *application, odp_stream *records, odp_stream **prepared,
                          odp_error *err);
    odp_status (*check)(const odp_application *application, const odp_fold *fold, odp_error *err);
} odp_apply_mode;

extern const odp_apply_mode odp_upsert_mode, odp_sum_mode, odp_append_mode;

static inline const odp_apply_mode *odp_apply_mode_of(const odp_plan *plan)
{
    odp_apply apply = plan->contract.apply;
    return apply == ODP_UPSERT ? &odp_upsert_mode : apply == ODP_SUM ? &odp_sum_mode : &odp_append_mode;
}
