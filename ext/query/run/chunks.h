/* chunks.h - fills and narrows the rows in hand. */
#pragma once

#include "query/run/evaluate.h"

/* Gives a zeroed chunk room for any rows of the plan. */
odp_status odp_chunk_open(odp_evaluator *evaluator, odp_chunk *chunk, odp_error *err);
/* Makes it `count` rows of one source, from number `first` on. */
void odp_chunk_fill(odp_evaluator *evaluator, odp_chunk *chunk, int source, uint32_t first, int count);
/* Makes `to` the rows at some places of `from`. They may be one chunk, if the places rise. */
void odp_chunk_pick(odp_evaluator *evaluator, odp_chunk *to, const odp_chunk *from, const uint32_t *places, int count);
/* Drops the rows for which a condition is not true. `companions`, unless NULL, has a number for each row. */
void odp_chunk_filter(odp_evaluator *evaluator, odp_chunk *chunk, const odp_list *conditions, uint32_t *companions);
