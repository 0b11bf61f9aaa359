/* history.h - the steps that a table went through, and the rows that each one changed. */
#pragma once

#include "core/batch.h"
#include "store/tables/table.h"

/* A step is what one transaction did to one table; a sync may take several. */
#define ODP_STEP_LOAD "load"       /* the first load: no rows are recorded */
#define ODP_STEP_CHANGE "change"   /* rows in key order: INSERT, DELETE, or BEFORE followed by UPDATE */
#define ODP_STEP_LAYOUT "layout"   /* fields were added, widened or marked as dropped: no rows */
#define ODP_STEP_ARCHIVE "archive" /* fields were removed or changed type: all rows as they were, which live on */
#define ODP_STEP_CLEAR "clear"     /* the key changed: all rows as they were, which are now deleted */

typedef struct odp_step {
    int64_t id;
    int64_t table_id;
    int64_t sync;
    const char *kind;
    int64_t layout_before; /* which its rows are in */
    int64_t layout_after;
    int64_t first_block;
    int64_t last_block;
    int64_t previous; /* the table's step before it; 0 if none is kept, and in format 1 */
    int64_t inserted, updated, deleted;
} odp_step;

/* Records one step within the caller's transaction. */
typedef struct odp_recorder {
    odp_table *table;
    odp_step step;
    odp_batch *batch;
    struct odp_encoder *encoder;
    sqlite3_stmt *insert;
} odp_recorder;

void odp_recorder_open(odp_recorder *recorder, odp_table *table, int64_t sync, const char *kind);
/* An insert has no `before`, a delete no `after`. */
odp_status odp_recorder_change(odp_recorder *recorder, odp_row before, odp_row after, odp_error *err);
/* Records all rows that the table has. */
odp_status odp_recorder_keep_table(odp_recorder *recorder, odp_error *err);
/* If `rc` is ODP_OK, saves the step, unless it is a change of nothing, and sets the table's last_sync. */
odp_status odp_recorder_close(odp_recorder *recorder, odp_status rc, odp_error *err);

/* The table's first step with an id above `after`; its id is 0 if there is none. */
odp_status odp_history_next_step(const odp_table *table, int64_t after, odp_step *step, odp_error *err);
/* The id of the table's last step in or before a sync, or 0. */
odp_status odp_history_step_at(const odp_table *table, int64_t sync, int64_t *id, odp_error *err);
/* The step's rows, with their ops. Borrows `schema`, which picks the fields by slot. */
odp_status odp_history_rows(const odp_table *table, const odp_step *step, const odp_schema *schema, odp_stream **stream,
                            odp_error *err);
/* Within the caller's transaction: gives a step that has just been read these rows in place of its own. */
odp_status odp_history_replace_rows(const odp_table *table, const odp_step *step, odp_stream *rows, odp_error *err);
bool odp_step_is(const odp_step *step, const char *kind);
