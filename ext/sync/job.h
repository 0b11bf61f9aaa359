/* job.h - what all work on one table needs: the mirror, the table, its source and the way to SAP. */
#pragma once

#include "odata/metadata/source.h"
#include "store/mirror.h"
#include "sync/apply/apply.h"

/* What the person allowed for this run. None of it is ever stored. */
typedef struct sync_options {
    int64_t max_rows; /* or 0 */
    bool reload, take_over, discard, allow_empty, new_host;
} sync_options;

/* Start with the first members set and the rest zeroed. */
typedef struct sync_job {
    odp_mirror *mirror;
    odp_client *client;
    odp_table *table;
    sync_options options;
    sync_watcher watcher;
    int64_t sync; /* the number that this run has if it changes anything */

    odp_source *source;
    sync_counts counts;
    bool has_loaded;
    int64_t paused_at; /* rows staged, if --max-rows paused a load; else -1 */
} sync_job;

/* Reads $metadata. The caller frees `source`. */
odp_status sync_job_open_source(sync_job *job, odp_error *err);
/* Fails unless the client is the one that the rows came from, or the person said that the host has a new name. */
odp_status sync_job_check_identity(const sync_job *job, const odp_identity *recorded, odp_error *err);
odp_identity sync_identity_of(const odp_table *table);

/* These change the table in memory only. */
void sync_table_set_identity(odp_table *table, const odp_identity *identity);
void sync_table_set_settings(odp_table *table, const json_t *settings);
void sync_table_set_synced(odp_table *table);

/* Within the caller's transaction: gives the table the plan's fields if it has rows, and applies the records. */
odp_status sync_job_apply(sync_job *job, const sync_plan *plan, sync_folding how, odp_sorter *records, odp_error *err);
