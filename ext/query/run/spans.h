/* spans.h - which blocks of a compressed table can hold a row: by its keys, or by the ranges of values in its head. */
#pragma once

#include "query/run/plan.h"
#include "store/codec/block.h"

/* Its ends are included. An end that is NULL is open. */
typedef struct odp_span {
    odp_value low, high;
    odp_value low_key, high_key; /* as keys encode them, or NULL where that would not compare rightly */
} odp_span;

/* A row can only be wanted if the column lies in one of the spans. */
typedef struct odp_spans {
    int column;
    int key_place; /* in odp_stored's keys, or -1 */
    int count;
    odp_span items[];
} odp_spans;

bool odp_spans_admit_keys(const odp_source *source, size_t block);
bool odp_spans_admit_head(const odp_source *source, const odp_block *block);

/* The first `prefix` values of the key that ends a block, or for `block` 0 and is_start, of the table's first. No row
 * of the block lies before its start. */
odp_value odp_block_bound(const odp_stored *stored, size_t block, bool is_start, int prefix);

/* Blocks from `first` to `last`, both included. */
typedef struct odp_stretch {
    size_t first, last;
} odp_stretch;

/* The blocks of the task that starts at block `first`. The next task starts at *next; past the end if there is none. */
odp_stretch odp_task_stretch(const odp_plan *plan, size_t first, size_t *next);
/* The blocks of a join's source that can match those. */
odp_stretch odp_join_stretch(const odp_plan *plan, const odp_join *join, odp_stretch scanned);
