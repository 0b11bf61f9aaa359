/* replay.h - reads an append table's records as those of an upsert or a sum, so that they can be compared. */
#pragma once

#include "sync/job.h"

typedef enum odp_replay_way {
    ODP_REPLAY_IMAGES, /* by SAP's key */
    ODP_REPLAY_TOTALS, /* by SAP's key, or without one by all fields that are no amounts */
    ODP_REPLAY_VALUES, /* with neither key nor amounts: as images whose key is every field */
} odp_replay_way;

/* Start with the first members set and the rest zeroed. */
typedef struct odp_replay {
    const odp_job *job;
    const odp_plan *table_plan;
    odp_trust trust;

    odp_replay_way way;
    bool has_removals;      /* some record is a delete or a before-image */
    bool copies_may_add_up; /* a row that is created again with the same amounts may be a difference */
    int64_t removed;        /* rows of the latest sort that their marks took out */
    odp_plan plan;          /* borrows all but its contract's schema from the table's */
} odp_replay;

/* Reads the table's records, with its plan's fields, to choose the way. odp_replay_close is due even if this fails. */
odp_status odp_replay_choose(odp_replay *replay, odp_stream *records, odp_error *err);
/* Sorts records by the replay's key. The caller closes *sorter, which owns *sorted, even on failure. */
odp_status odp_replay_sort(odp_replay *replay, odp_stream *records, odp_sorter **sorter, odp_stream **sorted,
                           odp_error *err);
void odp_replay_close(odp_replay *replay);
