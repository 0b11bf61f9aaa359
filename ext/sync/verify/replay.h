/* replay.h - reads an append table's records as those of an upsert or a sum, so that they can be compared. */
#pragma once

#include "sync/job.h"

typedef enum sync_replay_way {
    SYNC_REPLAY_IMAGES, /* by SAP's key */
    SYNC_REPLAY_TOTALS, /* by SAP's key, or without one by all fields that are no amounts */
    SYNC_REPLAY_VALUES, /* with neither key nor amounts: as images whose key is every field */
} sync_replay_way;

/* Start with the first members set and the rest zeroed. */
typedef struct sync_replay {
    const sync_job *job;
    const sync_plan *table_plan;

    sync_replay_way way;
    bool has_removals; /* some record is a delete or a before-image */
    sync_plan plan;    /* borrows all but its schema from the table's */
} sync_replay;

/* Reads the table's records, with its plan's fields, to choose the way. sync_replay_close is due even if this fails. */
odp_status sync_replay_choose(sync_replay *replay, odp_stream *records, odp_error *err);
/* Sorts records by the replay's key. The caller closes *sorter, which owns *sorted, even on failure. */
odp_status sync_replay_sort(const sync_replay *replay, odp_stream *records, odp_sorter **sorter, odp_stream **sorted,
                            odp_error *err);
void sync_replay_close(sync_replay *replay);
