/* top.h - keeps only the rows that can still be among the first of an ORDER BY with a LIMIT. */
#pragma once

#include "query/run/evaluate.h"

/* Sorts and cuts a result that has grown well past the limit. Unless it is NULL, `last` then gets the last row kept. */
odp_status odp_top_prune(const odp_plan *plan, odp_rows *result, odp_rows *last, odp_error *err);
/* Drops the rows that do not come before the one in `last`, if it has one. */
void odp_top_filter(odp_evaluator *evaluator, odp_chunk *chunk, const odp_rows *last);
